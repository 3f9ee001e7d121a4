import {codeOf, messageOf} from '../../core/problem.ts';
import type {Attempt} from '../../core/runner.ts';
import {clip, oneLine} from '../../core/text.ts';

export const keyVariable = 'SKILLWATCH_ENDPOINT_KEY';
export const contextAdvice = 'Give the server a larger context, or shorten the skills';

export type Failure = {readonly reason: string} & Pick<Attempt, 'fault' | 'retryAfterMs' | 'rejected' | 'broken'>;

const overflow = /context[ _](?:size|length|window)|n_ctx|too many tokens|prompt is too long/i;
const unusableModel = /model.*(?:not found|not exist|not loaded)|(?:unknown|invalid|no such) model/i;
const noTools =
	/tool[ _-]choice|tool-call-parser|--jinja|not support (?:tool|function)|(?:tools?|calling|tool use) (?:is |are )?not (?:supported|enabled)/i;
// Claude Code draws the same line: a longer wait is a usage limit.
const longestWaitMs = 60_000;

function askedWaitMs(error: unknown): number {
	const headers =
		error instanceof Error && 'headers' in error && error.headers instanceof Headers ? error.headers : undefined;
	const asked = headers?.get('retry-after') ?? '0';
	return (/^[\d.]+$/.test(asked) ? 1000 * Number(asked) : Date.parse(asked) - Date.now()) || 0;
}

function rootOf(error: unknown): unknown {
	return error instanceof Error && error.cause !== undefined ? rootOf(error.cause) : error;
}

/** Tells a shot's own failure from one that every shot would meet. */
export function failureOf(error: unknown, endpoint: string): Failure {
	const root = rootOf(error);
	const said = clip(oneLine(messageOf(root) || (codeOf(root) ?? 'no reason')), 300);
	const status = error instanceof Error && 'status' in error ? error.status : undefined;
	if (status === 401 || status === 403)
		return {reason: `${endpoint} refused the request (${said}); a key goes in ${keyVariable}`, fault: 'server'};
	if (status === 429 || status === 503) {
		const retryAfterMs = askedWaitMs(error);
		return {
			reason: `${endpoint} is busy (${said})`,
			fault: retryAfterMs > longestWaitMs ? 'limit' : 'busy',
			retryAfterMs,
		};
	}
	if (noTools.test(said)) return {reason: `${endpoint} is not set up for tool calls (${said})`, fault: 'server'};
	if (overflow.test(said)) return {reason: `context overflow: ${said}. ${contextAdvice}`};
	if (status === 404 || unusableModel.test(said))
		return {reason: `${endpoint} does not serve this model (${said})`, fault: 'server'};
	const unreached =
		/^(?:Connection error|Request timed out)/.test(messageOf(error)) &&
		!/^(?:ECONNRESET|EPIPE|UND_ERR_SOCKET)$/.test(codeOf(root) ?? '');
	return unreached
		? {reason: `${endpoint} cannot be reached (${said})`, fault: 'server'}
		: {reason: `the server failed: ${said}`, rejected: status !== undefined, broken: status === undefined};
}
