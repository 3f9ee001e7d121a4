import {resolve} from 'node:path';
import {isSameExpectation} from '../core/case.ts';
import {nameList} from '../core/names.ts';
import {UserError} from '../core/problem.ts';
import {labelAfter, type LabelChoice} from '../diagnose/triage.ts';
import {labelText} from '../project/cases/labels/words.ts';
import {findDestination, replaceFile, requireUnmoved, type PlannedWrite} from '../project/edit/write-file.ts';
import {planLabel, rereadCase} from '../project/edit/write-label.ts';
import type {CaseResult} from '../stats/rates.ts';
import type {WatchLoop} from './loop.ts';

/** Asks before writing one file. `ask` is given the file's name, with its real path if that is outside the project. */
export function askToWrite(loop: WatchLoop, file: string, ask: (label: string) => string, write: () => void): void {
	const destination = findDestination(loop.session.root, file);
	loop.ask({text: ask(destination.label)}, () => {
		requireUnmoved([destination]);
		write();
	});
}

/** Asks, and then writes a case's new label. The watcher reads it back, and the stored shots are classified again. */
export function correctLabel(loop: WatchLoop, result: CaseResult, choice: LabelChoice): void {
	const {project, item} = rereadCase(loop.state.project, result.item);
	const {skills} = project.snapshot;
	const label = labelAfter({...result, item}, choice, skills);
	if ('refusal' in label) throw new UserError(label.refusal);
	const {file, seen, content} = planLabel(project, item, label);
	const expects = `expects ${labelText(label, skills)}`;
	const effect = item.skip ? ' If the case can then be run, it takes its first shots.' : '';
	const question = (name: string): string => `Write to ${name} that ${item.id} ${expects}?${effect}`;
	askToWrite(loop, file, question, () => {
		// The label also depends on the other files, which may have changed while the question was open.
		const now = rereadCase(loop.state.project, item);
		const edit = isSameExpectation(now.item, item) ? planLabel(now.project, now.item, label) : undefined;
		const changed = `${file} or the case has changed since the question, so nothing was written. Try again.`;
		if (edit?.file !== file || !edit.content.equals(content)) throw new UserError(changed, {code: 'INVALID_FILE'});
		replaceFile(resolve(project.options.root, file), seen, content);
		loop.tell(`Wrote ${file}: ${item.id} ${expects}.`);
	});
}

export function askToApply(loop: WatchLoop, what: string, planned: PlannedWrite, then: () => void): void {
	const {destinations, apply, undo} = planned;
	const labels = destinations.map(({label}) => label);
	const rows = labels.length > 2 ? labels : undefined;
	loop.ask({text: `Write ${what}${rows ? '' : ` to ${nameList(labels)}`}? ${undo}`.trim(), rows}, () => {
		requireUnmoved(destinations);
		apply();
		then();
	});
}
