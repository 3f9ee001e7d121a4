import {mean} from '../core/lists.ts';
import type {Progress} from '../engine/batch.ts';
import {forecastStep} from '../engine/forecast.ts';
import type {SchedulerStatus} from '../engine/scheduler.ts';
import type {WatchLoop} from './loop.ts';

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
