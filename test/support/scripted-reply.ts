import {randomUUID} from 'node:crypto';
import type {ServerResponse} from 'node:http';
import {setTimeout as sleep} from 'node:timers/promises';

/** An input that is text is sent as it stands, whether or not it is JSON. */
export type Call = {readonly name: string; readonly input: object | string};

export type Reply = {
	/** Comes first. An empty text is what the API sends when it does not display thinking. */
	readonly thinking?: string;
	/** How long the first thinking lasts. With an empty text, nothing is sent meanwhile. */
	readonly thinkingMs?: number;
	/** Comes before any call. A reply with neither says "OK". */
	readonly text?: string;
	/** Comes after `text`: thinking or a stall for this long, and then more text. */
	readonly pause?: {readonly ms: number; readonly thinking?: boolean; readonly text: string};
	readonly stopReason?: string | null;
	/** In order. A bare name is a Skill call. */
	readonly calls?: readonly (string | Call)[];
	/** Claude Code prices these, so a shot costs money. */
	readonly usage?: {
		readonly input: number;
		readonly output: number;
		readonly cacheWrite?: number;
		readonly cacheRead?: number;
		/** The write goes to the one-hour cache. */
		readonly hour?: boolean;
	};
	/** Says in the headers that a subscription is past its limit, and that extra usage pays. */
	readonly overage?: boolean;
	/** The id to answer with, in place of the one asked for. */
	readonly model?: string;
	readonly delayMs?: number;
	/** Nothing is sent until this settles. */
	readonly hold?: Promise<unknown>;
	/** Sends the text a word at a time. */
	readonly dripMs?: number;
	/** Goes silent for good, or drops the connection: after the headers, inside the first block or after the last. */
	readonly stall?: Place;
	readonly cut?: Place;
	/** Sends an `overloaded` event, or ends the stream in good order but early. */
	readonly overload?: Place;
	readonly end?: Place;
	/** Sends each character of several bytes in two chunks. */
	readonly splitCharacters?: boolean;
	readonly error?: keyof typeof errors;
	/** Seconds. */
	readonly retryAfter?: number;
};

export const places = ['after-headers', 'mid-reply', 'after-first-block', 'after-blocks'] as const;

type Place = (typeof places)[number];
type Block =
	| {type: 'text'; text: string; delayMs?: number}
	| {type: 'thinking'; thinking: string; signature: string; ms: number}
	| ({type: 'tool_use'; id: string} & Call);

const errors = {
	401: [401, 'authentication_error', 'invalid x-api-key'],
	'low-credit': [400, 'invalid_request_error', 'Your credit balance is too low to access the Anthropic API.'],
	effort: [400, 'invalid_request_error', 'This model does not support the effort parameter.'],
	400: [400, 'invalid_request_error', 'The gateway does not like this.'],
	commands: [400, 'invalid_request_error', '::error::boom '.repeat(25)],
	404: [404, 'not_found_error', 'model: not found'],
	429: [429, 'rate_limit_error', 'Too many requests'],
	500: [500, 'api_error', 'Internal server error'],
	529: [529, 'overloaded_error', 'Overloaded'],
} as const;

const thinkingMs = 50;
const overageHeaders = {status: 'rejected', 'overage-status': 'allowed', 'overage-in-use': 'true'};

export function skillCall(skill: string, args?: string): Call {
	return {name: 'Skill', input: {skill, args}};
}

function blocksOf({
	calls = [],
	text = calls.length > 0 ? '' : 'OK',
	pause,
	thinking,
	thinkingMs: ms = thinkingMs,
}: Reply): Block[] {
	const uses = calls.map((call): Block => {
		const id = `toolu_${randomUUID().replaceAll('-', '')}`;
		return {type: 'tool_use', id, ...(typeof call === 'string' ? skillCall(call) : call)};
	});
	const later: Block[] = pause?.thinking
		? [
				{type: 'thinking', thinking: 'Hm. ', signature: 'signed', ms: pause.ms},
				{type: 'text', text: pause.text},
			]
		: pause
			? [{type: 'text', text: pause.text, delayMs: pause.ms}]
			: [];
	const first: Block[] = thinking === undefined ? [] : [{type: 'thinking', thinking, signature: 'signed', ms}];
	return text === '' ? [...first, ...uses] : [...first, {type: 'text', text}, ...later, ...uses];
}

function deltasOf(block: Block, drip: boolean): object[] {
	if (block.type === 'thinking' && block.thinking === '') return [{type: 'thinking_delta', thinking: ''}];
	if (block.type === 'thinking')
		return Array.from({length: block.ms / thinkingMs}, () => ({type: 'thinking_delta', thinking: block.thinking}));
	if (block.type === 'tool_use') {
		const {input} = block;
		return [{type: 'input_json_delta', partial_json: typeof input === 'string' ? input : JSON.stringify(input)}];
	}
	return (drip ? block.text.split(/(?<= )/) : [block.text]).map((text) => ({type: 'text_delta', text}));
}

async function write(response: ServerResponse, text: string, split = false): Promise<void> {
	const bytes = Buffer.from(text);
	const cuts = split ? [...bytes.keys()].filter((index) => (bytes[index - 1] ?? 0) >= 0xc0) : [];
	for (const [index, start] of [0, ...cuts].entries()) {
		if (index > 0) await sleep(2);
		if (!response.destroyed) await new Promise((done) => response.write(bytes.subarray(start, cuts[index]), done));
	}
}

/** Writes a reply as the Messages API would. */
export async function sendReply(
	response: ServerResponse,
	reply: Reply,
	asked: {readonly model: string; readonly stream?: boolean},
): Promise<void> {
	await Promise.all([reply.hold, sleep(reply.delayMs ?? 0)]);
	const json = {'content-type': 'application/json'};
	if (reply.error) {
		const [status, type, message] = errors[reply.error];
		const wait = reply.retryAfter === undefined ? {} : {'retry-after': String(reply.retryAfter)};
		response.writeHead(status, {...json, ...wait}).end(JSON.stringify({type: 'error', error: {type, message}}));
		return;
	}

	for (const [name, value] of Object.entries(reply.overage ? overageHeaders : {}))
		response.setHeader(`anthropic-ratelimit-unified-${name}`, value);
	const content = blocksOf(reply);
	const {input = 100, output = 10, cacheWrite, cacheRead, hour} = reply.usage ?? {};
	const usage = {
		input_tokens: input,
		cache_creation_input_tokens: cacheWrite,
		cache_read_input_tokens: cacheRead,
		cache_creation: hour ? {ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: cacheWrite} : undefined,
		output_tokens: output,
	};
	const {stopReason = reply.calls?.length ? 'tool_use' : 'end_turn'} = reply;
	const stop = {stop_reason: stopReason, stop_sequence: null};
	const model = reply.model ?? asked.model;
	const message = {id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, usage};
	const endsAt = (place: Place): boolean => {
		if (reply.cut === place) response.destroy();
		const [, type, text] = errors[529];
		if (reply.overload === place)
			response.end(`event: error\ndata: ${JSON.stringify({type: 'error', error: {type, message: text}})}\n\n`);
		if (reply.end === place) response.end();
		return [reply.cut, reply.stall, reply.overload, reply.end].includes(place);
	};
	if (!asked.stream) {
		if (places.some(endsAt)) return;
		response.writeHead(200, json).end(JSON.stringify({...message, ...stop, content}));
		return;
	}

	const send = (type: string, fields: object = {}): Promise<void> =>
		write(response, `event: ${type}\ndata: ${JSON.stringify({type, ...fields})}\n\n`, reply.splitCharacters);
	response.writeHead(200, {'content-type': 'text/event-stream'}).flushHeaders();
	if (endsAt('after-headers')) return;
	await send('message_start', {
		message: {...message, content: [], usage: reply.thinkingMs ? {...usage, output_tokens: 1} : usage},
	});
	for (const [index, block] of content.entries()) {
		const empty = {text: {text: ''}, thinking: {thinking: ''}, tool_use: {input: {}}}[block.type];
		if (block.type === 'text' && block.delayMs) await sleep(block.delayMs);
		await send('content_block_start', {index, content_block: {...block, ...empty}});
		for (const delta of deltasOf(block, reply.dripMs !== undefined)) {
			if (response.destroyed) return;
			await send('content_block_delta', {index, delta});
			const pace = block.type === 'thinking' ? (block.thinking ? thinkingMs : block.ms) : reply.dripMs;
			if (pace) await sleep(pace, undefined, {ref: false});
		}
		if (endsAt('mid-reply')) return;
		await send('content_block_stop', {index});
		if (endsAt('after-first-block')) return;
	}
	if (endsAt('after-blocks')) return;
	await send('message_delta', {delta: stop, usage});
	await send('message_stop');
	response.end();
}
