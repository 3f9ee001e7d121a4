import {findSlashOnly} from '../commands/usage/usage.ts';
import type {Arm} from '../core/arm.ts';
import {canChangeResult, describeProblem, isError, unmuted, type Problem} from '../core/problem.ts';
import {describeListingChanges, listingChangesBetween} from '../diagnose/listing-changes.ts';
import {listingProblems} from '../diagnose/listing-status.ts';
import {changedSkills} from '../project/changes.ts';
import type {WatchLoop} from './loop.ts';
import {listingOf} from './page-data.ts';
import type {Notice} from './state.ts';

// What the workbench says about a variant's problems: those that a save has added, and how many there are.

function tellOfProblem(loop: WatchLoop, problem: Problem, others: number, level: Notice['level']): void {
	const more = others > 0 ? ` (and ${others} more)` : '';
	loop.tell(describeProblem(problem) + more, level, {problem, keys: more ? 'Press l for all.' : undefined});
}

/** Waits for the arm's install test, and says what is new since `before`. Shots do not wait for this. */
export async function tellOfInstall(loop: WatchLoop, next: Arm, before?: Arm): Promise<void> {
	const {probes, settings} = loop.session;
	await probes.testInstall(next);
	if (loop.session.closed || loop.state.live !== next) return;
	const old = before ? probes.installProblems(before) : [];
	const known = new Set(old.map(({message}) => message));
	const problems = unmuted(probes.installProblems(next), settings.mute);
	const added = problems.filter(({message, severity}) => severity !== 'note' && !known.has(message));
	const problem = added.find(isError) ?? added[0];
	if (problem) tellOfProblem(loop, problem, added.length - 1, isError(problem) ? 'error' : 'warning');
	else if (old.some(isError) && !probes.installProblems(next).some(isError))
		loop.tell('A real session now loads this project.', 'info', {keys: 'Press r to run.'});
}

export function warnOfListing(loop: WatchLoop, before: Arm, next: Arm): void {
	const {results} = loop.session;
	const {problems} = loop.state.project;
	const {probe, probeFailure} = results.observe(next);
	if (probeFailure)
		loop.tell(`The listing could not be read (${probeFailure}), so these shots are not stored.`, 'warning');
	if (!probe) return;
	const edited = changedSkills(before.snapshot, next.snapshot);
	const files = next.snapshot.skills.filter(({name}) => edited.includes(name)).map(({file}) => file);
	const oldListing = results.observe(before).probe?.listing;
	const old = oldListing ? listingProblems(before.snapshot, oldListing, []).map(({file}) => file) : [];
	const [problem, ...others] = [
		...problems.filter(({file}) => files.includes(file)),
		...listingProblems(next.snapshot, probe.listing, problems),
	].filter(({file, severity}) => severity !== 'note' && (files.includes(file) || !old.includes(file)));
	if (!problem) return;
	const [cause] = describeListingChanges(listingChangesBetween(results.observe(before), results.observe(next)));
	if (cause && problem.id === 'name-only' && !files.includes(problem.file))
		return loop.tell(cause, 'warning', {untilRunEnds: true});
	return tellOfProblem(loop, problem, others.length, 'warning');
}

// The check reads every skill and case, so it waits until a save's shots are on their way.
const delayMs = 300;

/** Keeps the state's `health` up to date, until the returned function is called. */
export function followHealth(loop: WatchLoop): () => void {
	let checked: readonly unknown[] = [];
	let timer: NodeJS.Timeout | undefined;
	let slashOnly: Promise<void> | undefined;
	const reading = new AbortController();
	const check = (): void => {
		timer = undefined;
		if (loop.session.closed) return;
		const {problems, budget} = listingOf(loop);
		// A full listing has its own words in the header.
		const isOverflow = ({id}: Problem): boolean =>
			Boolean(budget?.unsent.length) && ['name-only', 'many-plugins'].includes(id);
		const counted = problems.filter((problem) => canChangeResult(problem) && !isOverflow(problem));
		const errors = counted.filter(isError).length;
		loop.set({health: {errors, warnings: counted.length - errors, budget}});
		if (budget?.unsent.length)
			slashOnly ??= findSlashOnly(loop.state.project, reading.signal).then((names) => loop.set({slashOnly: names}));
	};
	const onChange = (isStream = false): void => {
		if (isStream) return;
		const {project, live} = loop.state;
		const {probe, probeFailure, installProblems} = loop.session.results.observe(live);
		const inputs = [project, probe?.listing, probeFailure, installProblems.length];
		if (!(probe ?? probeFailure) || inputs.every((input, index) => input === checked[index])) return;
		checked = inputs;
		timer ??= setTimeout(() => loop.attempt(check), delayMs);
	};
	loop.on('change', onChange);
	onChange();
	return () => {
		loop.off('change', onChange);
		clearTimeout(timer);
		reading.abort();
	};
}
