import {mean} from '../core/lists.ts';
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
	const check = (): void => {
		timer = undefined;
		if (loop.session.closed) return;
		const {problems, budget} = listingOf(loop);
		const [errors = 0, warnings = 0] = ['error', 'warning'].map(
			(level) => problems.filter(({severity}) => severity === level).length,
		);
		const listingShare = budget?.limit ? Math.min(1, budget.used / budget.limit) : undefined;
		loop.set({health: {errors, warnings, listingShare}});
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
