// The limits that end a shot, which are the same for every agent.
import type {Attempt, Failure, Fault, RunConfig} from '../../core/runner.ts';
import type {Settings} from '../../core/settings.ts';
import {failedTrace, maxTimeoutFactor, type Trace} from '../../core/shot.ts';

/** Without `decideAfterMs` no answer is cut. `longestMs` bounds the whole shot. With `turns`, subagents are followed. */
export type Limits = {
	readonly timeoutMs: number;
	readonly decideAfterMs?: number;
	readonly longestAnswer?: number;
	readonly longestMs?: number;
	readonly turns?: number;
};

/** How a shot ended. */
export type Ending = Pick<Trace, 'end' | 'reason' | 'cutAfterMs' | 'cutAtLength' | 'hookFault'> &
	Pick<Attempt, 'failure'>;

const longestGapMs = 1000;
// One pause may use at most this share of the time for an answer.
const gapShare = 0.1;

export function failed(reason: string, failure?: Attempt['failure']): Ending {
	return {end: 'failed', reason, failure};
}

export function broken(reason: string): Ending {
	return failed(reason, {kind: 'broken'});
}

export const cancelled = failed('cancelled', {kind: 'cancelled'});
export const emptyReply = broken("the model's reply was empty");

/** A shot that ended before its prompt was sent. */
export function unsent({reason = '', hookFault, failure}: Ending): Attempt {
	return {trace: {...failedTrace(reason), hookFault}, billable: false, failure};
}

/** A task's answer is never cut. */
export function limitsOf(
	{timeout, decideAfter}: Pick<Settings, 'timeout' | 'decideAfter'>,
	{task, turns}: Pick<RunConfig, 'task' | 'turns'>,
): Limits {
	const timeoutMs = timeout * 1000;
	return task ? {timeoutMs} : {timeoutMs, decideAfterMs: decideAfter * 1000, ...(turns > 1 && {turns})};
}

/** Times a running shot, and stops it on silence, at its deadline, after a long answer or on a cancel. */
export class ShotClock {
	/** The first reason for which it was stopped. */
	ending: Ending | undefined;
	private readonly start = performance.now();
	private readonly controller = new AbortController();
	private silence: NodeJS.Timeout | undefined;
	private deadline: NodeJS.Timeout | undefined;
	/** Time that the API told us to wait, which is in no latency and no timeout. */
	private waitedMs = 0;
	private waitingUntil = 0;
	/** The time during which answer text has streamed. Thinking and stalls do not count. */
	private answerMs = 0;
	private answerLength = 0;
	private answeredAt: number | undefined;

	constructor(
		private readonly limits: Limits,
		private readonly cancelSignal?: AbortSignal,
	) {
		this.wait(0);
		cancelSignal?.addEventListener('abort', this.cancel);
		if (cancelSignal?.aborted) this.cancel();
	}

	get signal(): AbortSignal {
		return this.controller.signal;
	}

	get elapsed(): number {
		return Math.max(0, Math.round(Math.max(performance.now(), this.waitingUntil) - this.start - this.waitedMs));
	}

	get isWaiting(): boolean {
		return performance.now() < this.waitingUntil;
	}

	/** Something arrived from the model. The next thing is due within the timeout, after `waitMs`. */
	heard(waitMs = 0): void {
		if (this.ending) return;
		const {timeoutMs} = this.limits;
		clearTimeout(this.silence);
		this.silence = this.failAfter(waitMs + timeoutMs, `nothing from the model for ${timeoutMs / 1000} s`);
	}

	wait(delayMs: number): void {
		const {timeoutMs, decideAfterMs = 0, longestMs = maxTimeoutFactor * timeoutMs + decideAfterMs} = this.limits;
		this.waitedMs += delayMs;
		this.waitingUntil = performance.now() + delayMs;
		this.heard(delayMs);
		clearTimeout(this.deadline);
		this.deadline = this.failAfter(delayMs + longestMs - this.elapsed, `no end within ${longestMs / 1000} s`);
	}

	/** Answer text arrived. The cut is decided here rather than by a timer, so that a reply that stalls is silence. */
	tickAnswer(characters = 0): void {
		const {decideAfterMs = Number.POSITIVE_INFINITY, longestAnswer = Number.POSITIVE_INFINITY} = this.limits;
		const now = this.elapsed;
		this.answerMs += Math.min(now - (this.answeredAt ?? now), longestGapMs, gapShare * decideAfterMs);
		this.answeredAt = now;
		this.answerLength += characters;
		if (this.answerMs >= decideAfterMs) this.stop({end: 'cut', cutAfterMs: decideAfterMs});
		else if (this.answerLength >= longestAnswer) this.stop({end: 'cut', cutAtLength: longestAnswer});
	}

	/** Something other than answer text arrived. */
	pauseAnswer(): void {
		this.answeredAt = undefined;
	}

	resetAnswer(): void {
		this.pauseAnswer();
		this.answerMs = 0;
		this.answerLength = 0;
	}

	stop(ending: Ending): void {
		this.ending ??= ending;
		this.controller.abort();
	}

	/** Call it when the shot is over. */
	dispose(): void {
		clearTimeout(this.silence);
		clearTimeout(this.deadline);
		this.cancelSignal?.removeEventListener('abort', this.cancel);
	}

	private readonly cancel = (): void => this.stop(cancelled);

	private failAfter(delayMs: number, why: string): NodeJS.Timeout {
		return setTimeout(() => this.stop(failed(`timed out: ${why}`, {kind: 'noResponse'})), delayMs);
	}
}

/** `status` is the HTTP status, if the API gave one. */
type ApiError = {readonly status?: number | null; readonly retryAfterMs?: number};

// Claude Code draws the same line: a longer wait is a usage limit.
const longestWaitMs = 60_000;

function faultOf({status, retryAfterMs = 0}: ApiError, own: Fault | undefined): Fault | undefined {
	if (status === 401) return 'login';
	if (status === 402) return 'billing';
	if (own && own !== 'busy') return own;
	if (retryAfterMs > longestWaitMs) return 'limit';
	return status === 429 ? 'busy' : own;
}

/** Tells a shot's own failure from one that every shot would meet. `own` is what the agent's own patterns have found. */
export function failureOf(error: ApiError, own?: Fault): Failure {
	const fault = faultOf(error, own);
	if (fault) return {kind: 'fault', fault, retryAfterMs: error.retryAfterMs};
	return {kind: error.status === undefined ? 'noResponse' : 'rejected'};
}

/** The wait that a Retry-After header asks for, in seconds or as a date. */
export function retryAfterMsOf(header: string | null | undefined): number | undefined {
	return [Number(header || undefined) * 1000, Date.parse(header ?? '') - Date.now()].find((wait) => wait >= 0);
}
