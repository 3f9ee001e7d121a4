import {accessSync, constants, mkdirSync, mkdtempSync, rmdirSync, statSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {messageOf, UserError} from '../core/problem.ts';
import {count} from '../core/text.ts';
import {fromWorkingFolder} from '../platform/environment.ts';
import {realPath} from '../platform/folders.ts';
import {readIfThere, replaceFile} from '../project/edit/write-file.ts';
import {importedFolder} from '../project/files/private-files.ts';
import {htmlReport} from '../report/html/report.ts';
import {junitReport} from '../report/junit.ts';
import {markdownReport} from '../report/markdown.ts';
import {documentOf} from '../report/measurement-document.ts';
import {tell, type Flags, type Host} from '../session/host.ts';
import type {Measurement} from '../session/measurement.ts';
import type {EvalResult} from './eval/eval-result.ts';
import {evalDocument} from './eval/print.ts';

const renderers = {junit: junitReport, markdown: markdownReport, html: htmlReport};

/** The real path, once it is known that a file can be renamed into its place. */
function writablePath(flag: string, given: string): string {
	if (given.trim() === '' || given.startsWith('-')) throw new UserError(`--${flag} needs the name of a file.`);
	try {
		const existing = statSync(fromWorkingFolder(given), {throwIfNoEntry: false});
		if (/[/\\]$/.test(given) || (existing && !existing.isFile())) throw new Error('it is not a regular file');
		if (existing) accessSync(fromWorkingFolder(given), constants.W_OK);
		mkdirSync(dirname(fromWorkingFolder(given)), {recursive: true});
		const path = realPath(fromWorkingFolder(given));
		// Permissions alone do not tell of a full disk or a file system that takes no new files.
		rmdirSync(mkdtempSync(join(dirname(path), '.report-')));
		return path;
	} catch (error) {
		const message = `--${flag} ${given} cannot be written: ${messageOf(error)}. Name another file.`;
		throw new UserError(message, {cause: error});
	}
}

/** Refuses a bad path while nothing has been spent, and returns the function that writes the reports. */
export function prepareReports(flags: Flags, host: Host): (result: Measurement | EvalResult) => void {
	const files = Object.entries(renderers).flatMap(([flag, render]) => {
		const given = flags[flag];
		return typeof given === 'string' ? [{flag, given, render, path: writablePath(flag, given)}] : [];
	});
	for (const file of files) {
		const other = files.find(({path}) => path === file.path);
		if (other && other !== file)
			throw new UserError(`--${other.flag} and --${file.flag} both name ${file.given}. Give each its own file.`);
	}
	return (result) => {
		if (files.length === 0) return;
		const cases = 'arms' in result ? (result.arms[0]?.results ?? []) : result.open;
		const imported = cases.filter(({item}) => item.file.startsWith(`${importedFolder}/`)).length;
		const warning = `The reports can show ${count(imported, 'private prompt')} from your sessions, in ${importedFolder}. To leave them out, add --skip-tag mined.`;
		if (imported > 0) tell(host, warning, 'warning');
		const document = 'arms' in result ? documentOf(result) : evalDocument(result);
		for (const {given, render, path} of files) {
			// Shots are redacted as they arrive, but a prompt or a changed hook script may hold a key too.
			replaceFile(path, readIfThere(path), result.redact(render(document)));
			tell(host, `Wrote ${given}${path === fromWorkingFolder(given) ? '' : ` (${path})`}.`, 'status');
		}
	};
}
