import {join} from 'node:path';
import {stringify} from 'yaml';
import {isError, refuse, UserError} from '../core/problem.ts';
import {caseParsers} from './cases/case-file.ts';
import type {Project} from './project.ts';
import {readIfThere, replaceFile} from './write-file.ts';

export const triedFile = 'cases/tried.yaml';

/** Appends a case, leaving every byte before it alone. An empty `expect` is saved as `none`. */
export function saveCase(project: Project, typed: string, expect: readonly string[]): string {
	const prompt = typed.replaceAll(/\r\n?/g, '\n').trim();
	const twin = project.cases.find((item) => item.prompt === prompt);
	if (twin) throw new UserError(`That prompt is already a case, at ${twin.file}:${twin.line}. Edit it there.`);

	const path = join(project.options.root, triedFile);
	const seen = readIfThere(path);
	const before = seen?.toString() ?? '';
	const entry = stringify([{prompt, expect: expect.length > 1 ? expect : (expect[0] ?? 'none')}], {
		lineWidth: 0,
		blockQuote: false,
	});
	const addition = `${before === '' || before.endsWith('\n') ? '' : '\n'}${entry}`.replaceAll(
		'\n',
		before.includes('\r\n') ? '\r\n' : '\n',
	);
	const content = Buffer.concat([seen ?? Buffer.alloc(0), Buffer.from(addition)]);

	const {value, problems} = caseParsers.placed(content, triedFile);
	if (problems.some(isError)) throw refuse(problems.filter(isError));
	if (value.at(-1)?.prompt !== prompt)
		throw new UserError(`${triedFile} is not a plain UTF-8 list, so add the case by hand.`);
	replaceFile(path, seen, content);
	return triedFile;
}
