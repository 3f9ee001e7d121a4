import type {Arm} from '../core/arm.ts';
import {inputKey, type Case} from '../core/case.ts';
import {hashOf} from '../core/hash.ts';
import {unique} from '../core/lists.ts';
import {isContextFile} from '../core/snapshot.ts';
import {count} from '../core/text.ts';
import {listingChangesBetween} from '../diagnose/listing-changes.ts';
import {listingStatusOf} from '../diagnose/listing-status.ts';
import {guessKeyOf, hookInputsDiffer, probeKeyOf} from '../engine/fingerprint.ts';
import {wholeScope, type ScopeReason} from '../engine/scope.ts';
import {changedSkills, describeChange} from '../project/changes.ts';
import {scopeBetween} from '../session/select-changed.ts';
import {baselineFor, remember} from './arms.ts';
import type {WatchLoop} from './loop.ts';
import {describeRescoring} from './page-data.ts';
import {warnOfListing} from './problems.ts';
import {cancelRun, rerun, warmUp} from './runs.ts';

/** Whether shots may go ahead of the probe: the text is new, and the model saw all of the text that it replaces. */
function isSurelyNew({session: {results, store}}: WatchLoop, before: Arm, next: Arm, baseline: Arm): boolean {
	const {probe} = results.observe(before);
	if (!probe || !results.observe(baseline).probe || store.knowsProbe(guessKeyOf(next))) return false;
	const edited = changedSkills(before.snapshot, next.snapshot);
	return before.snapshot.skills
		.filter(({name}) => edited.includes(name))
		.every((skill) => ['full', 'escaped'].includes(listingStatusOf(skill, probe.listing).status));
}

function hookKeyOf({snapshot, staging}: Arm): string {
	const staged = new Set(staging.files.map(({hash}) => hash));
	const scripts = snapshot.files.filter(({role, hash}) => role === 'hook' && staged.has(hash));
	return hashOf(
		staging.hooks,
		[...scripts, ...snapshot.files.filter(isContextFile)].map(({hash}) => hash),
		staging.permissionMode,
	);
}

/** The cases that have shots waiting, queued or running in the shown arm or the baseline. */
function unfinishedCases({session: {scheduler}, saveDelay, state: {cases, shown, baseline}}: WatchLoop): Case[] {
	const pending = [scheduler.pending(shown), scheduler.pending(baseline), new Set(saveDelay.waiting.map(inputKey))];
	return cases.filter((item) => pending.some((counts) => counts.has(inputKey(item))));
}

/** The skills that differ from the baseline, also by what the listing has room for. Those of `latest` come first. */
export function skillsToCheck(
	{session: {results}}: WatchLoop,
	baseline: Arm,
	next: Arm,
	latest: readonly string[],
): string[] {
	const moved = listingChangesBetween(results.observe(baseline), results.observe(next)).map(({skill}) => skill);
	return unique([...latest, ...changedSkills(baseline.snapshot, next.snapshot), ...moved]);
}

export function haveSameHooks(one: Arm, other: Arm): boolean {
	return hookKeyOf(one) === hookKeyOf(other) && !hookInputsDiffer(one.staging, other.staging);
}

function takeNewCases(loop: WatchLoop): Case[] {
	const {cases, newPrompts} = loop.state;
	loop.set({newPrompts: new Set()});
	return cases.filter((item) => newPrompts.has(inputKey(item)));
}

export function runNewCases(loop: WatchLoop, byGit = false): void {
	const added = takeNewCases(loop);
	const gitChange = byGit ? count(added.length, 'new case') : undefined;
	if (added.length > 0) loop.saveDelay.raise(loop.session.scheduler.status.active);
	const onPlan = (shots: number): void =>
		loop.tell(`Cases read again: ${count(loop.state.cases.length, 'case')}, ${count(shots, 'shot')} to take.`, 'info', {
			untilRunEnds: shots > 0,
		});
	if (added.length > 0) rerun(loop, wholeScope(unique([...added, ...unfinishedCases(loop)])), {onPlan, gitChange});
	else onPlan(0);
}

function announce(loop: WatchLoop, name: string, rescored: string, shots: number): void {
	const keys = rescored ? 'Press R for each.' : undefined;
	if (shots > 0)
		loop.tell(`${name}: ${count(shots, 'shot')} to take.${rescored}`, 'info', {keys, untilRunEnds: !rescored});
	else if (loop.state.cases.length > 0) loop.tell(`${name}: its shots are stored, so nothing was sent.${rescored}`);
	else loop.tell(`${name} is kept. There are no cases to run.`, 'info', {keys: 'Press t to try a prompt.'});
}

/** Shows a new variant and measures what it may have moved. A scratch variant is not on disk, and may name `only` its cases. */
export async function applyVariant(
	loop: WatchLoop,
	next: Arm,
	source: 'save' | 'git' | 'scratch',
	only?: readonly Case[],
): Promise<void> {
	const onDisk = source !== 'scratch';
	const {session} = loop;
	const {live: before, shown, showsPast, baseline: oldBaseline, scratch, running} = loop.state;
	const signal = loop.restart('save');
	const baseline = baselineFor(loop, next);
	const show = (): void => {
		// The user may have pinned another baseline in the meantime.
		const current = loop.state.baseline === oldBaseline ? baseline : baselineFor(loop, next);
		loop.set({shown: next, showsPast: false, baseline: current, ...(onDisk && {live: next})});
	};
	const skipRun = (notice: string): void => {
		loop.tell(notice);
		if (loop.state.newPrompts.size > 0) runNewCases(loop, source === 'git');
	};

	// The shown variant was written to the files: its shots, and those still queued, stay.
	if (onDisk && !showsPast && probeKeyOf(next) === probeKeyOf(shown)) {
		session.probes.inherit(next, shown);
		show();
		return skipRun(
			next.snapshot.id === scratch?.snapshot.id
				? `The files now hold ${next.variant}.`
				: `${next.variant} changes nothing that the model sees, so nothing was run.`,
		);
	}

	const name = `${next.variant} (${describeChange(before.snapshot, next.snapshot)})`;
	// What an earlier save still had queued is as much in doubt under this one.
	const unfinished = running?.afterSave ? unfinishedCases(loop) : [];
	if (source === 'save' && guessKeyOf(next) !== guessKeyOf(shown))
		loop.saveDelay.raise(session.scheduler.status.active);
	const gitChange = source === 'git' ? name : undefined;
	const skills = changedSkills(before.snapshot, next.snapshot);
	const eager = isSurelyNew(loop, before, next, baseline);
	let checked: readonly string[] = [];
	const noteEdit = (): Map<Case, ScopeReason> => {
		const {cases} = loop.state;
		checked = skillsToCheck(loop, baseline, next, skills);
		const isNarrow = haveSameHooks(before, next) && skills.length > 0;
		const reasons = isNarrow ? scopeBetween(session, baseline, next, cases, checked).reasons : wholeScope(cases);
		loop.dispatch({type: 'edited', edit: {skills, scope: only ?? [...reasons.keys()]}});
		return new Map(reasons);
	};
	const startRun = (): void => {
		remember(loop);
		show();
		const reasons = noteEdit();
		for (const item of takeNewCases(loop)) reasons.set(item, 'written');
		for (const item of unfinished) if (!reasons.has(item)) reasons.set(item, 'similar');
		const rescored = describeRescoring(loop.state, before, next);
		const onPlan = (shots: number): void => announce(loop, name, rescored, shots);
		// All probes that matter have ended, or the arm is new.
		rerun(loop, only ? wholeScope(only) : reasons, {
			isClosed: only !== undefined,
			isUndo: source !== 'git' && next.snapshot.id === baseline.snapshot.id,
			eager: true,
			onPlan,
			gitChange,
		});
	};
	const lacksSkills = (): boolean => skillsToCheck(loop, baseline, next, skills).some((one) => !checked.includes(one));

	if (eager) startRun();
	else if (guessKeyOf(next) !== guessKeyOf(shown)) cancelRun(loop);
	await session.probes.runAll([next, before, baseline]);
	if (signal.aborted || session.closed) return;

	const {fingerprint} = session.results.observe(next);
	if (fingerprint !== undefined && fingerprint === session.results.observe(before).fingerprint) {
		if (eager) cancelRun(loop);
		remember(loop);
		show();
		if (skills.length > 0) noteEdit();
		if (!loop.state.running) warmUp(loop);
		skipRun(`${name} changes nothing that the model sees, so nothing was run.`);
	} else if (!eager || (!only && lacksSkills())) startRun();
	warnOfListing(loop, before, next);
}
