import {randomUUID} from 'node:crypto';
import type {ServerResponse} from 'node:http';
import {
	LoopbackServer,
	sendEvents,
	sendJson,
	sendNotFound,
	type LoopbackRoute,
	type StreamedEvent,
} from '../shared/loopback-server.ts';
import {requestSchema, type ModelRequest} from './protocol/model-request.ts';
import type {Usage} from './protocol/records.ts';

export type ReplyBlock =
	| {readonly type: 'text'; readonly text: string}
	| {readonly type: 'tool_use'; readonly name: string; readonly input: unknown};
export type Responder = (request: ModelRequest) => readonly ReplyBlock[] | Promise<readonly ReplyBlock[]>;
export type ModelRoute = LoopbackRoute & {
	respond: Responder;
	/** The usage to report with each reply. Claude Code prices it, which tells a model's price for free. */
	usage?: Usage;
};

function eventsOf(block: ReplyBlock, index: number): StreamedEvent[] {
	const [empty, delta] =
		block.type === 'text'
			? [{text: ''}, {type: 'text_delta', text: block.text}]
			: [{input: {}}, {type: 'input_json_delta', partial_json: JSON.stringify(block.input)}];
	return [
		{type: 'content_block_start', index, content_block: {...block, ...empty}},
		{type: 'content_block_delta', index, delta},
		{type: 'content_block_stop', index},
	];
}

function reply(
	response: ServerResponse,
	{model, stream}: ModelRequest,
	blocks: readonly ReplyBlock[],
	reported: Usage,
): void {
	const content = blocks.map((block) =>
		block.type === 'text' ? block : {...block, id: `toolu_${randomUUID().replaceAll('-', '')}`},
	);
	const usage = {input_tokens: 0, output_tokens: 0, ...reported};
	const hasCall = blocks.some(({type}) => type === 'tool_use');
	const stop = {stop_reason: hasCall ? 'tool_use' : 'end_turn', stop_sequence: null};
	const message = {id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, usage};
	if (!stream) return sendJson(response, {...message, ...stop, content});
	sendEvents(response, [
		{type: 'message_start', message: {...message, content: []}},
		...content.flatMap(eventsOf),
		{type: 'message_delta', delta: stop, usage},
		{type: 'message_stop'},
	]);
}

/** A Messages API on this machine only, for one process. */
export function openRoute(loopback: LoopbackServer): ModelRoute {
	const served = loopback.route(async ({path, body, response}) => {
		const request = /^\/v1\/messages(?:\?|$)/.test(path) ? requestSchema.safeParse(body).data : undefined;
		if (request) reply(response, request, await route.respond(request), route.usage);
		else sendNotFound(response);
	});
	const route: ModelRoute = {...served, respond: () => [{type: 'text', text: 'OK'}]};
	return route;
}
