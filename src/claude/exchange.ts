import type {ShotRequest} from '../core/runner.ts';
import {patience} from '../core/shot.ts';
import {faultOf, type Exchange} from './conclude.ts';
import type {Result, StreamRecord} from './records.ts';
import {SessionLost, type Session} from './session.ts';
import {StepReader} from './steps.ts';

/** Without `decideAfterMs` no answer is cut. `longestMs` bounds the whole shot. */
export type Limits = {readonly timeoutMs: number; readonly decideAfterMs?: number; readonly longestMs?: number};

// An interrupted process reports its cost within milliseconds, or not at all.
const interruptMs = 1000;

/** Sends one prompt and follows the stream to its result, or ends the shot on silence, a long answer or a cancel. */
export function exchange(
	session: Session,
	{prompt, signal, onSteps}: Pick<ShotRequest, 'prompt' | 'signal' | 'onSteps'>,
	limits: Limits,
): Promise<Exchange> {
	return new Promise((resolve) => {
		const start = performance.now();
		const elapsed = (): number => Math.round(performance.now() - start);
		const reader = new StepReader();
		const records: StreamRecord[] = [];
		let ended: Exchange['ended'];
		let answeringSince: number | undefined;
		let done = false;

		const finish = (result?: Result): void => {
			if (done) return;
			done = true;
			for (const timer of timers) clearTimeout(timer);
			signal.removeEventListener('abort', cancel);
			if (!result) session.kill();
			const costUsd = Math.max(0, (result?.total_cost_usd ?? 0) - session.costSoFar);
			session.costSoFar += costUsd;
			// A reply that was already whole when the interrupt came is a result like any other.
			const whole = result?.terminal_reason === 'completed' || result?.terminal_reason === 'max_turns';
			resolve({
				records,
				steps: reader.steps,
				model: reader.model,
				result,
				ended: whole ? undefined : ended,
				latencyMs: elapsed(),
				costUsd,
			});
		};
		const stop = (why: NonNullable<Exchange['ended']>): void => {
			if (ended || done) return;
			ended = why;
			session.control('interrupt', interruptMs).catch(() => finish());
			timers.push(setTimeout(finish, interruptMs));
		};
		const fail = (reason: string): void => stop({by: 'failure', reason});
		const cancel = (): void => fail('cancelled');
		const silence = setTimeout(
			() => fail(`timed out: nothing from the model for ${limits.timeoutMs / 1000} s`),
			limits.timeoutMs,
		);
		const longest = limits.longestMs ?? patience * limits.timeoutMs + (limits.decideAfterMs ?? 0);
		const timers = [silence, setTimeout(() => fail(`timed out: no end within ${longest / 1000} s`), longest)];

		const follow = ({event}: Extract<StreamRecord, {type: 'stream_event'}>): void => {
			if (event.type !== 'ping') silence.refresh();
			if (event.type === 'message_start' || event.content_block?.type === 'tool_use') answeringSince = undefined;
			if (!event.delta?.text || reader.steps.some(({kind}) => kind === 'skill')) return;
			// Decided on the arrival of text rather than by a timer, so that a reply that stalls is silence.
			answeringSince ??= elapsed();
			if (elapsed() - answeringSince >= (limits.decideAfterMs ?? Number.POSITIVE_INFINITY)) stop({by: 'cut'});
		};

		signal.addEventListener('abort', cancel);
		session.whenGone((error) => {
			ended ??= {by: 'failure', reason: error.message, fault: error instanceof SessionLost ? 'lost' : undefined};
			finish();
		});
		session.send(prompt, (record) => {
			if (done) return;
			if (reader.take(record, elapsed())) onSteps(reader.steps);
			if (record.type === 'stream_event') follow(record);
			else records.push(record);
			if (record.type === 'result') finish(record);
			if (
				record.type === 'system' &&
				record.subtype === 'api_retry' &&
				faultOf(record.error, record.error_status) === 'login'
			) {
				stop({
					by: 'failure',
					reason: `the API refused the credential (${record.error_status ?? record.error})`,
					fault: 'login',
				});
			}
		});
	});
}
