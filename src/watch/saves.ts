import type {Case} from '../core/case.ts';
import {hashOf} from '../core/hash.ts';
import {unique} from '../core/lists.ts';
import {describeProblem, isError} from '../core/problem.ts';
import {count} from '../core/text.ts';
import {listingProblems, listingStatusOf} from '../diagnose/listing-status.ts';
import {scopeOf} from '../engine/scope.ts';
import {changedSkills, describeChange} from '../project/changes.ts';
import {isFolder} from '../project/files/disk.ts';
import {readProject, type Project} from '../project/project.ts';
import {gradeAnswers} from './answers.ts';
import type {Bench, Version} from './state.ts';
import {describeRescoring} from './rules.ts';
import {cancelRun, rerun, warmUp} from './runs.ts';
import {stagedPath} from '../agents/claude-code/staging/staged-path.ts';

const latest = new WeakMap<Bench, Version>();

/** Whether shots may go ahead of the probe: the text is new, and the model saw all of the text that it replaces. */
function isSurelyNew(bench: Bench, before: Version, next: Version): boolean {
	const {probe} = before.arm;
	if (!probe || !bench.baseline.arm.probe || bench.rig.store.knowsProbe(next.arm.guessKey)) return false;
	const edited = changedSkills(before.snapshot, next.snapshot);
	const statuses = before.snapshot.skills
		.filter(({name}) => edited.includes(name))
		.map((skill) => listingStatusOf(skill, probe.listing));
	return statuses.every(({status}) => status === 'full' || status === 'escaped');
}

function warnOfListing(bench: Bench, before: Version, {snapshot, arm}: Version): void {
	if (arm.probeFailure)
		bench.tell(`The listing could not be read (${arm.probeFailure}), so these shots are not stored.`, 'warning');
	if (!arm.probe) return;
	const edited = changedSkills(before.snapshot, snapshot);
	const files = snapshot.skills.filter(({name}) => edited.includes(name)).map(({file}) => file);
	const old = before.arm.probe
		? listingProblems(before.snapshot, before.arm.probe.listing, []).map(({file}) => file)
		: [];
	const all = [
		...bench.project.problems.filter(({file}) => files.includes(file)),
		...listingProblems(snapshot, arm.probe.listing, bench.project.problems),
	];
	const [first, ...others] = all.filter(
		({file, severity}) => severity !== 'note' && (files.includes(file) || !old.includes(file)),
	);
	if (first)
		bench.tell(
			`${describeProblem(first)}${others.length > 0 ? ` (and ${others.length} more)` : ''}`,
			'warning',
			others.length > 0 ? 'Press l for all.' : undefined,
		);
}

/** Puts a new variant on screen and measures what it may have moved. `onDisk` is false for a scratch variant, which may name `only` its cases. */
export async function takeUp(bench: Bench, next: Version, onDisk: boolean, only?: readonly Case[]): Promise<void> {
	const before = bench.live;
	// Writing the shown variant to the files is no news: its shots, and those still queued, stand.
	if (onDisk && next.arm.probeKey === bench.shown.arm.probeKey && bench.shown.arm.spec.lane === 'live') {
		latest.delete(bench);
		bench.live = bench.shown = {...next, arm: bench.shown.arm};
		const applied = next.snapshot.id === bench.scratch?.snapshot.id;
		bench.tell(
			applied
				? `The files now hold ${next.variant}.`
				: `${next.variant} changes nothing that the model sees, so nothing was run.`,
		);
		if (bench.newPrompts.size > 0) runNewCases(bench);
		return;
	}
	const name = `${next.variant} (${describeChange(before.snapshot, next.snapshot)})`;
	// What an earlier save still had queued is as much in doubt under this one.
	const unfinished = bench.cases.filter(({prompt}) => bench.shown.arm.pending.has(prompt) && bench.running?.afterSave);
	const show = (version: Version): void => {
		bench.remember(bench.shown.arm);
		bench.forgetPast();
		bench.shown = version;
		if (onDisk) bench.live = version;
	};
	const measure = (): void => {
		show(next);
		const scope = hookChanged(before, next) ? bench.cases : scopeOf(bench.cases, before.snapshot, next.snapshot);
		const rescored = describeRescoring(bench, before, next);
		const shots = rerun(bench, only ?? unique([...scope, ...unfinished, ...takeNewCases(bench)]), only);
		if (shots > 0)
			bench.tell(
				`${name}: ${count(shots, 'shot')} to take.${rescored}`,
				'info',
				rescored ? 'Press R for each.' : undefined,
			);
		else if (bench.cases.length > 0) bench.tell(`${name}: its shots are stored, so nothing was sent.${rescored}`);
		else bench.tell(`${name} is kept. There are no cases to run.`, 'info', 'Press t to try a prompt.');
	};

	latest.set(bench, next);
	const eager = isSurelyNew(bench, before, next);
	if (eager) measure();
	else if (next.arm.guessKey !== bench.shown.arm.guessKey) cancelRun(bench);
	await Promise.all([next.arm.ready, before.arm.ready, bench.baseline.arm.ready]);
	if (latest.get(bench) !== next || bench.rig.closed) return;

	if (next.arm.fingerprint !== undefined && next.arm.fingerprint === before.arm.fingerprint) {
		if (eager) cancelRun(bench);
		show({...next, arm: before.arm});
		warmUp(bench);
		bench.tell(`${name} changes nothing that the model sees, so nothing was run.`);
		if (bench.newPrompts.size > 0) runNewCases(bench);
	} else if (!eager) measure();
	warnOfListing(bench, before, next);
}

function hookChanged(before: Version, next: Version): boolean {
	const [old, now] = [before, next].map(({snapshot, arm}) => {
		const staged = new Set(arm.setup.staging.files.map(({path}) => path));
		return hashOf(
			arm.setup.staging.hooks,
			snapshot.files.filter(({role, path}) => role === 'hook' && staged.has(stagedPath(path))).map(({hash}) => hash),
		);
	});
	return old !== now;
}

function regrade(bench: Bench): Promise<void> {
	bench.tell(`${bench.shown.variant}: grading the answers again.`);
	return gradeAnswers(bench);
}

function casesKey({cases}: Project): string {
	return hashOf(cases);
}

/** Reads the project again. `paths` are the files known to have been saved. Returns whether anything had changed. */
export function reread(bench: Bench, paths: readonly string[]): boolean {
	const before = bench.project;
	const {root} = before.options;
	if (!isFolder(root)) {
		cancelRun(bench);
		bench.tell(`${root} is gone. The results stay on screen, and watching goes on if it comes back.`, 'error');
		return false;
	}
	const project = readProject(before.options, before.memory);
	const newVariant = project.snapshot.id !== before.snapshot.id || hashOf(project.access) !== hashOf(before.access);
	const newCases = casesKey(project) !== casesKey(before);
	const known = new Set(before.problems.map(describeProblem));
	const fresh = project.problems.filter((problem) => isError(problem) && !known.has(describeProblem(problem)));
	const mended = before.held.length > 0 && project.held.length === 0;

	bench.project = newCases ? project : {...project, cases: before.cases};
	bench.rig.follow(project);
	if (newCases) {
		bench.takeCases();
		noteNewPrompts(bench, before);
	}
	if (newVariant) {
		bench.attempt(async () => {
			await takeUp(bench, bench.version('live', project.snapshot, before.snapshot), true);
			if (bench.watchingAnswers && bench.shown.snapshot.id === project.snapshot.id) await regrade(bench);
		});
	} else if (newCases) {
		runNewCases(bench);
		if (bench.watchingAnswers) bench.attempt(() => regrade(bench));
	} else if (mended || (paths.length > 0 && fresh.length === 0 && project.held.length === 0))
		bench.tell('Saved with no change, so nothing was run.');
	if (fresh[0])
		bench.tell(
			`${describeProblem(fresh[0])}${project.held.includes(fresh[0].file) ? ' The last good text stands in.' : ''}`,
			'error',
		);
	bench.changed();
	return newVariant || newCases || fresh.length > 0 || mended;
}

// Stored shots are judged anew against an edited expectation, so only new prompts need any.
function noteNewPrompts(bench: Bench, before: Project): void {
	const known = new Set(before.cases.filter(({skip}) => !skip).map(({prompt}) => prompt));
	for (const {prompt} of bench.cases) if (!known.has(prompt)) bench.newPrompts.add(prompt);
}

function takeNewCases({cases, newPrompts}: Bench): Case[] {
	const added = cases.filter(({prompt}) => newPrompts.has(prompt));
	newPrompts.clear();
	return added;
}

function runNewCases(bench: Bench): void {
	const added = takeNewCases(bench);
	const queued = bench.cases.filter(({prompt}) => bench.shown.arm.pending.has(prompt));
	const shots = added.length > 0 ? rerun(bench, unique([...added, ...queued])) : 0;
	bench.tell(`Cases read again: ${count(bench.cases.length, 'case')}, ${count(shots, 'shot')} to take.`);
}
