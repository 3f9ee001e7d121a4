import type {Case} from '../core/case.ts';
import {UserError} from '../core/problem.ts';
import {longestDescription, type Skill} from '../core/snapshot.ts';
import {oneLine} from '../core/text.ts';
import {catchAll} from '../diagnose/triage.ts';
import {planRestore} from '../project/edit/restore.ts';
import {scratchOf} from '../project/edit/scratch.ts';
import {describeDrift} from '../store/stored-variant.ts';
import {askToWrite} from './ask-to-write.ts';
import type {Bench} from './state.ts';
import {listRestore, summarizeRestore} from './restore-text.ts';
import {cancelRun, rerun, warmUp} from './runs.ts';
import {takeUp} from './saves.ts';

/** Puts a stored variant on screen. It spends nothing. */
export function showVariant(bench: Bench, id: string): void {
	const {store} = bench.rig;
	const variant = store.variant(id);
	if (!variant || id === bench.shown.snapshot.id) return;
	bench.shown = id === bench.live.snapshot.id ? bench.live : bench.version('shown', store.load(variant));
	const drift = describeDrift(variant.label, bench.shown.snapshot);
	bench.notice = drift === undefined ? undefined : {text: drift, level: 'warning'};
}

export function stepVariant(bench: Bench, step: -1 | 1): void {
	const variants = bench.rig.store.variants();
	const next = variants[variants.findIndex(({id}) => id === bench.shown.snapshot.id) + step];
	if (next) showVariant(bench, next.id);
	else
		bench.tell(
			variants.length === 1
				? 'There is one variant so far. Each save that changes content makes another.'
				: `This is the ${step < 0 ? 'first' : 'last'} variant.`,
		);
}

/** Pins the shown variant, or unpins it, which goes back to the variant at launch. */
export function togglePin(bench: Bench): void {
	const {store} = bench.rig;
	const unpin = store.pinned === bench.shown.snapshot.id;
	bench.baseline = bench.version('baseline', unpin ? bench.launched : bench.shown.snapshot);
	store.pin(unpin ? undefined : bench.shown.snapshot.id);
	bench.tell(
		unpin
			? `Unpinned. The baseline is ${bench.baseline.variant}, the variant at launch.`
			: `${bench.baseline.variant} is pinned as the baseline.`,
	);
}

export function nameVariant(bench: Bench, name: string): void {
	bench.rig.store.name(bench.shown.snapshot.id, name.trim());
}

export function findSkill(bench: Bench, name: string | undefined): Skill {
	const skill = bench.live.snapshot.skills.find((candidate) => candidate.name === name);
	if (!skill) throw new UserError('Move to a skill, or to one of its cases, first.');
	return skill;
}

/** Measures another description, and leaves the file alone. */
export async function tryDescription(
	bench: Bench,
	skill: Skill,
	description: string,
	only?: readonly Case[],
): Promise<void> {
	const {project, live} = bench;
	const scratch = scratchOf(project, skill, description);
	const {snapshot} = scratch;
	if (snapshot.id === live.snapshot.id) {
		bench.shown = live;
		bench.tell('That is the description in the file.');
		return;
	}
	bench.rig.store.record(snapshot, `${description === catchAll ? 'control' : 'typed'}: ${skill.name}`);
	bench.scratch = scratch;
	await takeUp(bench, bench.version('live', snapshot), false, only);
}

export function showsControl({shown}: Bench): boolean {
	return shown.snapshot.skills.some(({description}) => description === catchAll);
}

/** Makes the files hold the shown variant, after a question that names what will change. */
export function writeVariant(bench: Bench): void {
	const {shown, live, scratch, project} = bench;
	if (shown.snapshot.id === live.snapshot.id) {
		bench.tell('The files hold this variant already. Step to another with [ and ].');
		return;
	}
	if (showsControl(bench)) throw new UserError('The catch-all is only a control. Press Esc to go back to your files.');
	if (scratch?.snapshot.id === shown.snapshot.id) {
		const {length} = oneLine(scratch.description);
		const excess =
			length > longestDescription
				? ` It has ${length} characters, and the skill format allows ${longestDescription}.`
				: '';
		askToWrite(bench, scratch.file, (label) => `Write this description to ${label}?${excess}`, scratch.apply);
		return;
	}
	const {store, root} = bench.rig;
	const restore = planRestore(
		project,
		shown.snapshot,
		store.variant(shown.snapshot.id)?.at ?? Date.now(),
		store.secrets,
	);
	const rows = listRestore(restore, root);
	if (restore.steps.length === 0)
		throw new UserError(['There is nothing to restore.', ...rows.map((row) => `It would ${oneLine(row)}.`)].join(' '));
	const asked = `Restore ${shown.variant}? ${summarizeRestore(restore, root)} ${live.variant} stays in the timeline.`;
	bench.question = {text: [asked, ...rows].join('\n'), onYes: restore.apply};
}

/** Measures with another hook from now on. */
export async function chooseHook(bench: Bench, hook: string): Promise<void> {
	const {choice, live, shown, baseline} = bench;
	bench.choice = {...choice, hook};
	try {
		bench.live = bench.version('live', live.snapshot);
	} catch (error) {
		bench.choice = choice;
		throw error;
	}
	cancelRun(bench);
	bench.stale.clear();
	bench.forgetPast();
	bench.shown = bench.live;
	bench.baseline = bench.version('baseline', live.snapshot);
	bench.attempt(() => (bench.baseline = bench.version('baseline', baseline.snapshot)));
	bench.attempt(() => showVariant(bench, shown.snapshot.id));
	bench.tell(`The hook is now ${hook}.${live.arm.offline ? '' : ' Press r to measure it.'}`);
	const {arm} = bench.shown;
	await Promise.all([arm.ready, bench.baseline.arm.ready]);
	if (arm.offline && bench.shown.arm === arm) rerun(bench, bench.cases);
	else warmUp(bench);
}
