import {count} from '../core/text.ts';
import {isInside, pathFrom} from '../platform/folders.ts';
import type {RestoreStep} from '../project/edit/restore-steps.ts';
import type {Kept, Restore} from '../project/edit/restore.ts';

const reasons: Readonly<Record<Kept['reason'], string>> = {
	private: 'git ignores it, or it holds a credential',
	linked: 'outside the project, behind a link',
	unsaved: 'what is there now is in no variant',
	foreign: 'not part of a restore',
};

function row(verb: string, text: string): string {
	return `${verb.padEnd(8)}${text.replaceAll('\n', String.raw`\n`)}`;
}

function describeStep(step: RestoreStep, root: string): string {
	const name = pathFrom(root, step.path);
	const outside = isInside(step.path, root) ? '' : ' (outside the project)';
	if (step.kind !== 'link') return row(step.kind, name + outside);
	if (step.to === undefined) return row('unlink', `${name} → ${step.from}${outside}`);
	if (step.from === undefined) return row('link', `${name} → ${step.to}${outside}`);
	return row('relink', `${name} → ${step.to} (now ${step.from})${outside}`);
}

/** One line for each file and link that a restore changes or leaves different. */
export function listRestore({steps, kept}: Restore, root: string): string[] {
	return [
		...steps.map((step) => describeStep(step, root)),
		...kept.map(({path, reason}) => row('leave', `${pathFrom(root, path)} (${reasons[reason]})`)),
	];
}

export function summarizeRestore({steps, kept}: Restore, root: string): string {
	const amount = (kind: RestoreStep['kind']): number => steps.filter((step) => step.kind === kind).length;
	const parts = [
		['removes', amount('remove'), 'file'],
		['changes', amount('link'), 'link'],
		['writes', amount('write'), 'file'],
		['leaves', kept.length, 'file'],
	] as const;
	const actions = parts.flatMap(([verb, number, noun]) => (number > 0 ? [`${verb} ${count(number, noun)}`] : []));
	const outside = steps.filter(({path}) => !isInside(path, root)).length;
	const warning = outside > 0 ? ` ${count(outside, 'change is', 'changes are')} outside the project.` : '';
	return `It ${new Intl.ListFormat('en-GB').format(actions)}.${warning}`;
}
