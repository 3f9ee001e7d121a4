import type {Case} from '../core/case.ts';
import {UserError} from '../core/problem.ts';
import {longestDescription, type Skill} from '../core/snapshot.ts';
import {count, oneLine} from '../core/text.ts';
import {catchAll} from '../diagnose/explain-shots.ts';
import {isInside, pathFrom} from '../platform/folders.ts';
import type {RestoreStep} from '../project/edit/restore-steps.ts';
import {planRestore, type Kept, type Restore} from '../project/edit/restore.ts';
import {scratchOf} from '../project/edit/write-description.ts';
import {describeDrift} from '../store/stored-variant.ts';
import {applyVariant} from './apply-variant.ts';
import {armOf} from './arms.ts';
import {askToWrite} from './labels.ts';
import type {WatchLoop} from './loop.ts';
import type {WatchState} from './state.ts';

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

function summarizeRestore({steps, kept}: Restore, root: string): string {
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

/** Puts a stored variant on screen. It spends nothing. */
export function showVariant(loop: WatchLoop, id: string): void {
	const {store} = loop.session;
	const variant = store.variant(id);
	if (!variant || id === loop.state.shown.snapshot.id) return;
	const {live} = loop.state;
	const shown = id === live.snapshot.id ? live : armOf(loop, 'past', store.load(variant));
	const drift = describeDrift(variant.label, shown.snapshot);
	loop.set({shown, showsPast: shown !== live});
	loop.set({notice: drift === undefined ? undefined : {text: drift, level: 'warning'}});
}

export function stepVariant(loop: WatchLoop, step: -1 | 1): void {
	const variants = loop.session.store.variants();
	const next = variants[variants.findIndex(({id}) => id === loop.state.shown.snapshot.id) + step];
	if (next) showVariant(loop, next.id);
	else if (variants.length > 1) loop.tell(`This is the ${step < 0 ? 'first' : 'last'} variant.`);
	else loop.tell('There is one variant so far. Each save that changes content makes another.');
}

export function findSkill(loop: WatchLoop, name: string | undefined): Skill {
	const skill = loop.state.live.snapshot.skills.find((candidate) => candidate.name === name);
	if (!skill) throw new UserError('Move to a skill, or to one of its cases, first.');
	return skill;
}

/** Measures another description, and leaves the file alone. */
export async function tryDescription(
	loop: WatchLoop,
	skill: Skill,
	description: string,
	only?: readonly Case[],
): Promise<void> {
	const {project, live} = loop.state;
	const scratch = scratchOf(project, skill, description);
	const {snapshot} = scratch;
	if (snapshot.id === live.snapshot.id) {
		loop.set({shown: live, showsPast: false});
		loop.tell('That is the description in the file.');
		return;
	}
	const note = `${description === catchAll ? 'control' : 'typed'}: ${skill.name}`;
	loop.session.store.record(snapshot, note, live.snapshot.id);
	loop.set({scratch});
	await applyVariant(loop, armOf(loop, 'live', snapshot), 'scratch', only);
}

export function showsControl({shown}: WatchState): boolean {
	return shown.snapshot.skills.some(({description}) => description === catchAll);
}

/** Makes the files hold the shown variant, after a question that names what will change. */
export function writeVariant(loop: WatchLoop): void {
	const {shown, live, scratch, project} = loop.state;
	if (shown.snapshot.id === live.snapshot.id) {
		loop.tell('The files hold this variant already. Press v for the others.');
		return;
	}
	if (showsControl(loop.state))
		throw new UserError('The catch-all is only a control. Press Esc to go back to your files.');
	if (scratch?.snapshot.id === shown.snapshot.id) {
		const {length} = oneLine(scratch.description);
		const excess =
			length > longestDescription
				? ` It has ${length} characters, and the skill format allows ${longestDescription}.`
				: '';
		askToWrite(loop, scratch.file, (label) => `Write this description to ${label}?${excess}`, scratch.apply);
		return;
	}
	const {store, root} = loop.session;
	const madeAt = store.variant(shown.snapshot.id)?.at ?? Date.now();
	const restore = planRestore(project, shown.snapshot, madeAt, store.secrets);
	const rows = listRestore(restore, root);
	if (restore.steps.length === 0)
		throw new UserError(['There is nothing to restore.', ...rows.map((row) => `It would ${oneLine(row)}.`)].join(' '));
	const asked = `Restore ${shown.variant}? ${summarizeRestore(restore, root)} ${live.variant} stays in the timeline.`;
	loop.ask({text: asked, rows}, restore.apply);
}
