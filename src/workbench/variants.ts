import type {Case} from '../core/case.ts';
import {UserError} from '../core/problem.ts';
import {longestDescription, type Skill} from '../core/snapshot.ts';
import {count, oneLine} from '../core/text.ts';
import {catchAll} from '../diagnose/triage.ts';
import {planRestore} from '../project/restore.ts';
import {scratchOf} from '../project/scratch.ts';
import type {Bench} from './bench.ts';
import {cancelRun, rerun, warmUp} from './runs.ts';
import {takeUp} from './saves.ts';

/** Puts a stored variant on screen. It spends nothing. */
export function showVariant(bench: Bench, id: string): void {
	const {store} = bench.rig;
	const variant = store.variant(id);
	if (!variant || id === bench.shown.snapshot.id) return;
	bench.shown = id === bench.live.snapshot.id ? bench.live : bench.version('shown', store.load(variant));
	bench.notice = undefined;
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
		bench.question = {text: `Write this description to ${scratch.file}?${excess}`, onYes: scratch.apply};
		return;
	}
	const {written, removed, kept, apply} = planRestore(
		project,
		shown.snapshot,
		bench.rig.store.variant(shown.snapshot.id)?.at ?? Date.now(),
	);
	const list = (verb: string, files: readonly string[]): string =>
		files.length === 0
			? ''
			: ` It ${verb} ${files.slice(0, 3).join(', ')}${files.length > 3 ? ` and ${count(files.length - 3, 'other file')}` : ''}.`;
	if (written.length + removed.length === 0)
		throw new UserError(`There is nothing to restore.${list('never touches', kept)}`);
	bench.question = {
		text: `Restore ${shown.variant}?${list('removes', removed)}${list('writes', written)}${list('leaves', kept)} ${live.variant} stays in the timeline.`,
		onYes: apply,
	};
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
