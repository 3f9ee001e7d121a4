import {randomUUID} from 'node:crypto';
import type {ServerResponse} from 'node:http';
import {setTimeout as sleep} from 'node:timers/promises';

export type Call = {readonly name: string; readonly input: object};

export type Reply = {
	/** Comes before any call. A reply with neither says "OK". */
	readonly text?: string;
	/** In order. A bare name is a Skill call. */
	readonly calls?: readonly (string | Call)[];
	/** Claude Code prices these, so a shot costs money. */
	readonly usage?: {readonly input: number; readonly output: number};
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
	/** Sends each character of several bytes in two chunks. */
	readonly splitCharacters?: boolean;
	readonly error?: keyof typeof errors;
	/** Seconds. */
	readonly retryAfter?: number;
};

type Place = 'after-headers' | 'mid-reply' | 'after-blocks';
type Block = {type: 'text'; text: string} | ({type: 'tool_use'; id: string} & Call);

const errors = {
	401: [401, 'authentication_error', 'invalid x-api-key'],
	'low-credit': [400, 'invalid_request_error', 'Your credit balance is too low to access the Anthropic API.'],
	404: [404, 'not_found_error', 'model: not found'],
	429: [429, 'rate_limit_error', 'Too many requests'],
	500: [500, 'api_error', 'Internal server error'],
	529: [529, 'overloaded_error', 'Overloaded'],
} as const;

export function skillCall(skill: string, args?: string): Call {
	return {name: 'Skill', input: {skill, args}};
}

function blocksOf({calls = [], text = calls.length > 0 ? '' : 'OK'}: Reply): Block[] {
	const uses = calls.map((call): Block => {
		const id = `toolu_${randomUUID().replaceAll('-', '')}`;
		return {type: 'tool_use', id, ...(typeof call === 'string' ? skillCall(call) : call)};
	});
	return text === '' ? uses : [{type: 'text', text}, ...uses];
}

function deltasOf(block: Block, drip: boolean): object[] {
	if (block.type === 'tool_use') return [{type: 'input_json_delta', partial_json: JSON.stringify(block.input)}];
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

	const content = blocksOf(reply);
	const usage = {input_tokens: reply.usage?.input ?? 100, output_tokens: reply.usage?.output ?? 10};
	const stop = {stop_reason: reply.calls?.length ? 'tool_use' : 'end_turn', stop_sequence: null};
	const model = reply.model ?? asked.model;
	const message = {id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, usage};
	const endsAt = (place: Place): boolean => {
		if (reply.cut === place) response.destroy();
		return reply.cut === place || reply.stall === place;
	};
	if (!asked.stream) {
		if (endsAt('after-headers') || endsAt('mid-reply') || endsAt('after-blocks')) return;
		response.writeHead(200, json).end(JSON.stringify({...message, ...stop, content}));
		return;
	}

	const send = (type: string, fields: object = {}): Promise<void> =>
		write(response, `event: ${type}\ndata: ${JSON.stringify({type, ...fields})}\n\n`, reply.splitCharacters);
	response.writeHead(200, {'content-type': 'text/event-stream'}).flushHeaders();
	if (endsAt('after-headers')) return;
	await send('message_start', {message: {...message, content: []}});
	for (const [index, block] of content.entries()) {
		const empty = block.type === 'text' ? {text: ''} : {input: {}};
		await send('content_block_start', {index, content_block: {...block, ...empty}});
		for (const delta of deltasOf(block, reply.dripMs !== undefined)) {
			if (response.destroyed) return;
			await send('content_block_delta', {index, delta});
			if (reply.dripMs) await sleep(reply.dripMs);
		}
		if (endsAt('mid-reply')) return;
		await send('content_block_stop', {index});
	}
	if (endsAt('after-blocks')) return;
	await send('message_delta', {delta: stop, usage});
	await send('message_stop');
	response.end();
}
