import {findSlashOnly} from '../commands/usage/usage.ts';
import {mean} from '../core/lists.ts';
import {type Problem, canChangeResult, isError} from '../core/problem.ts';
import type {Progress} from '../engine/batch.ts';
import {forecastStep} from '../engine/forecast.ts';
import type {SchedulerStatus} from '../engine/scheduler.ts';
import type {WatchLoop} from './loop.ts';
import {listingOf} from './page-data.ts';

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

export type RunProgress = Progress & {readonly secondsLeft: number};

const recentShots = 32;

function secondsFor({session: {budget, scheduler}, state}: WatchLoop, shots: number, finished: number): number {
	const {limit} = scheduler.throttle;
	const recent = state.feed.slice(0, Math.min(finished, recentShots));
	// The pace includes what a latency leaves out, such as a busy machine, but needs a few rounds to show.
	if (recent.length >= 2 * limit) {
		const elapsedMs = Date.now() - Math.min(...recent.map(({sentAt}) => sentAt));
		return (shots * elapsedMs) / (recent.length + limit / 2) / 1000;
	}
	const latencyMs = mean(recent.flatMap(({classified}) => classified?.shot.latencyMs ?? []));
	if (latencyMs === null) return forecastStep({name: '', arm: state.shown, shots}, budget, limit).seconds;
	return (Math.ceil(shots / limit) * latencyMs) / 1000;
}

/** Of all that is queued. Undefined when nothing is. */
export function progressOf(loop: WatchLoop, {finished, total}: SchedulerStatus): RunProgress | undefined {
	return total === 0
		? undefined
		: {finished, total, secondsLeft: Math.ceil(secondsFor(loop, total - finished, finished))};
}
