import {randomUUID} from 'node:crypto';
import {posix} from 'node:path';
import {setImmediate} from 'node:timers/promises';
import pTimeout from 'p-timeout';
import type {History} from '../../../core/history.ts';
import {unique} from '../../../core/lists.ts';
import {nameList} from '../../../core/names.ts';
import type {Attempt, ShotRequest} from '../../../core/runner.ts';
import type {Command} from '../../../sandbox/sandbox.ts';
import {requestSchema} from '../protocol/model-request.ts';
import type {RecordOf} from '../protocol/records.ts';
import {promptHash, repliesHash, summarizeLogFile, type RequestSummary} from './request-summary.ts';

export type LoggedShot = Pick<ShotRequest, 'prompt' | 'history'> & {
	readonly withTools: boolean;
	/** The id of the first reply, if that was whole. */
	readonly replyId: string | undefined;
	readonly reused: boolean;
};

// A reply is logged a few milliseconds after the result. Once that is there, so is every request before it.
const replyWaitMs = 250;

function repliesIn(history: History | undefined): string {
	const replies = history?.entries.filter(({kind}) => kind === 'reply').map(({record}) => record.message);
	return repliesHash(requestSchema.shape.messages.parse(replies ?? []));
}

function problemOf(requests: readonly RequestSummary[], expected: string): string {
	if (requests.every(({replies}) => replies === expected)) return "it does not hold the case's prompt as written";
	return expected === '' ? 'it holds messages from an earlier shot' : "it does not hold the case's history as written";
}

function relistingOf(openings: readonly RequestSummary[]): string | undefined {
	const names = unique(
		openings.flatMap(({listing, listedLate}) => listedLate.filter((late) => listing.some(({name}) => name === late))),
	);
	return names.length > 0 ? `it lists ${nameList(names)} a second time, beside the prompt` : undefined;
}

/** The requests that one `claude` process has logged since its last prompt. */
export class RequestLog {
	private readonly folder = `requests/${randomUUID()}`;
	private requests: RequestSummary[] = [];
	private replies: string[] = [];
	private onRecord = (): void => {};

	/** Makes the command log each request and reply. */
	attach<Started extends Pick<Command, 'env' | 'log'>>(command: Started, stageRoot: string): Started {
		const env = {...command.env, OTEL_LOG_RAW_API_BODIES: `file:${posix.join(stageRoot, this.folder)}`};
		return {...command, env, log: {folder: this.folder, summarize: summarizeLogFile}};
	}

	take(record: RecordOf<'logged_request' | 'logged_reply'>): void {
		if (record.type === 'logged_request') this.requests.push(record);
		else this.replies.push(record.id);
		this.onRecord();
	}

	clear(): void {
		[this.requests, this.replies] = [[], []];
	}

	private async until(condition: () => boolean, milliseconds: number): Promise<void> {
		if (condition()) return;
		const met = new Promise<void>((resolve) => (this.onRecord = () => condition() && resolve()));
		// After a busy spell, timers run before the file events that arrived in it.
		await pTimeout(met, {milliseconds, fallback: () => setImmediate()});
	}

	/** The request that opened the shot. The log is written in the background, so this waits for it. */
	async read({prompt, history, withTools, replyId, reused}: LoggedShot, waitMs: number): Promise<Attempt['request']> {
		const main = (): RequestSummary[] => this.requests.filter(({hasTools}) => hasTools || !withTools);
		await this.until(() => main().length > 0, waitMs);
		const [first] = main();
		if (!first) return {unlogged: true, reused};
		if (replyId !== undefined) await this.until(() => this.replies.includes(replyId), replyWaitMs);

		const [own, earlier] = [promptHash(prompt), repliesIn(history)];
		const openings = main().filter((request) => request.prompt === own && request.replies === earlier);
		const {listing, listedLate, context} =
			openings.find((request) => request.listing.length === 0) ?? openings[0] ?? first;
		// Files have no reliable order, so a request that changed between tries is described by all its values.
		const values = Object.keys(first.traits).map((name): [string, string[]] => [
			name,
			unique(openings.map(({traits}) => traits[name] ?? '')).sort(),
		]);
		return {
			traits: Object.fromEntries(values.map(([name, all]) => [name, all.join(' and ')])),
			listing,
			listedLate,
			context,
			problem: openings.length > 0 ? relistingOf(openings) : problemOf(main(), earlier),
			reused,
			fellBack: values.some(([, all]) => all.length > 1),
		};
	}
}
