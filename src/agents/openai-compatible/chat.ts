import type {ChatCompletionCreateParamsStreaming} from 'openai/resources/chat/completions';
import * as z from 'zod';
import {codeOf, messageOf} from '../../core/problem.ts';
import {clip, oneLine} from '../../core/text.ts';
import {broken, failed, failureOf, retryAfterMsOf, type Ending} from '../shared/shot.ts';

export type Call = {readonly id: string; readonly name: string; readonly input: string};

/** One message of the model, as far as it has come. */
export type Reply = {
	readonly text: string;
	/** Thinking that the server sends apart from the text. */
	readonly reasoning: string;
	readonly calls: readonly Call[];
	readonly model?: string;
	readonly finish?: string;
};

export type Server = {readonly endpoint: string; readonly key: string | undefined};
export type ChatRequest = Omit<ChatCompletionCreateParamsStreaming, 'stream'>;

const text = z.string().nullish();
const callSchema = z.object({
	index: z.number().nullish(),
	id: text,
	function: z.object({name: text, arguments: z.unknown().optional()}).nullish(),
});
// Servers differ in the name of this field, and it is in no standard, so another shape is no error.
const reasoning = text.catch(undefined);
const deltaSchema = z.object({
	content: text,
	reasoning,
	reasoning_content: reasoning,
	tool_calls: z.array(callSchema).nullish(),
});
const chunkSchema = z.object({
	model: text,
	choices: z.array(z.object({delta: deltaSchema.nullish(), finish_reason: text})).nullish(),
});

// Some servers number no call, or every call 0, so a new id also starts a new one.
function addPart(calls: Map<string, Call>, {index, id, function: part}: z.infer<typeof callSchema>): void {
	const open = [...calls].findLast(([key]) => key.startsWith(`${index} `));
	const [key, call] =
		open && !(id && part?.name && id !== open[1].id)
			? open
			: [`${index} ${calls.size}`, {id: id || `call_${calls.size}`, name: '', input: ''}];
	const more = part?.arguments ?? '';
	const input = call.input + (typeof more === 'string' ? more : JSON.stringify(more));
	calls.set(key, {...call, name: call.name || (part?.name ?? ''), input});
}

/** Yields the reply each time that the server sends more of it. An abort ends it, with or without an error. */
export async function* chat(
	{endpoint, key}: Server,
	question: ChatRequest,
	signal: AbortSignal,
): AsyncGenerator<Reply> {
	const {OpenAI} = await import('openai');
	const headers = {'content-type': 'application/json', ...(key && {authorization: `Bearer ${key}`})};
	const client = new OpenAI({
		baseURL: endpoint,
		apiKey: 'unused',
		maxRetries: 0,
		logLevel: 'off',
		// The package fills headers from OPENAI_* variables, which are meant for another server, so ours replace them all.
		fetch: (url, init) => fetch(url, {...init, headers, redirect: 'error'}),
	});
	const calls = new Map<string, Call>();
	let reply: Reply = {text: '', reasoning: '', calls: []};
	for await (const raw of await client.chat.completions.create({...question, stream: true}, {signal})) {
		const chunk = chunkSchema.safeParse(raw).data;
		if (!chunk) throw new Error('its stream is not one of chat completions');
		const [choice] = chunk.choices ?? [];
		for (const part of choice?.delta?.tool_calls ?? []) addPart(calls, part);
		reply = {
			text: reply.text + (choice?.delta?.content ?? ''),
			reasoning: reply.reasoning + (choice?.delta?.reasoning_content || choice?.delta?.reasoning || ''),
			calls: [...calls.values()],
			model: chunk.model || reply.model,
			finish: choice?.finish_reason ?? reply.finish,
		};
		yield reply;
	}
}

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
