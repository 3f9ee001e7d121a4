import * as z from 'zod';
import {codeOf, messageOf} from '../../core/problem.ts';
import {clip, oneLine} from '../../core/text.ts';
import {failureOf, retryAfterMsOf} from '../failure.ts';
import {broken, failed, type Ending} from '../shot.ts';

export const keyVariable = 'SKILLWATCH_ENDPOINT_KEY';
export const contextAdvice = 'Give the server a larger context, or shorten the skills';

const overflow = /context[ _](?:size|length|window)|n_ctx|too many tokens|prompt is too long/i;
const unusableModel = /model.*(?:not found|not exist|not loaded)|(?:unknown|invalid|no such) model/i;
const noTools =
	/tool[ _-]choice|tool-call-parser|--jinja|not support (?:tool|function)|(?:tools?|calling|tool use) (?:is |are )?not (?:supported|enabled)/i;
const responseSchema = z.object({status: z.number().optional(), headers: z.instanceof(Headers).optional()}).catch({});

function rootOf(error: unknown): unknown {
	return error instanceof Error && error.cause !== undefined ? rootOf(error.cause) : error;
}

/** `hasBegun` is whether any of the reply had arrived. */
export function endingOf(error: unknown, endpoint: string, hasBegun: boolean): Ending {
	const root = rootOf(error);
	const said = clip(oneLine(messageOf(root) || (codeOf(root) ?? 'no reason')), 300);
	const {status, headers} = responseSchema.parse(error);
	const unusable = (why: string): Ending => failed(`${endpoint} ${why}`, {kind: 'fault', fault: 'server'});
	if (status === 401 || status === 403) return unusable(`refused the request (${said}); a key goes in ${keyVariable}`);
	if (status === 429 || status === 503) {
		const retryAfterMs = retryAfterMsOf(headers?.get('retry-after'));
		return failed(`${endpoint} is busy (${said})`, failureOf({status, retryAfterMs}, 'busy'));
	}
	if (noTools.test(said)) return unusable(`is not set up for tool calls (${said})`);
	if (overflow.test(said)) return failed(`context overflow: ${said}. ${contextAdvice}`);
	if (status === 404 || unusableModel.test(said)) return unusable(`does not serve this model (${said})`);
	const unreached =
		/^(?:Connection error|Request timed out)/.test(messageOf(error)) &&
		!/^(?:ECONNRESET|EPIPE|UND_ERR_SOCKET)$/.test(codeOf(root) ?? '');
	if (unreached) return unusable(`cannot be reached (${said})`);
	const reason = `the server failed: ${said}`;
	if (status !== undefined) return failed(reason, failureOf({status}));
	return hasBegun ? broken(reason) : failed(reason);
}
