import {randomUUID} from 'node:crypto';
import {LoopbackServer, type Answer, type LoopbackRoute, type StreamedEvent} from '../shared/loopback-server.ts';
import {managedEndpoint, Refusal, setsProvider} from './auth/policy.ts';
import type {Connection} from './connect.ts';
import {isBefore} from './find-binary.ts';
import type {ClaudeProcess} from './protocol/claude-process.ts';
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

export function say(text: string): ReplyBlock[] {
	return [{type: 'text', text}];
}

export function callOf(name: string, input: object): ReplyBlock {
	return {type: 'tool_use', name, input};
}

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

function answerOf({model, stream}: ModelRequest, blocks: readonly ReplyBlock[], reported: Usage): Answer {
	const content = blocks.map((block) =>
		block.type === 'text' ? block : {...block, id: `toolu_${randomUUID().replaceAll('-', '')}`},
	);
	const usage = {input_tokens: 0, output_tokens: 0, ...reported};
	const hasCall = blocks.some(({type}) => type === 'tool_use');
	const stop = {stop_reason: hasCall ? 'tool_use' : 'end_turn', stop_sequence: null};
	const message = {id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, usage};
	if (!stream) return {json: {...message, ...stop, content}};
	const start = {type: 'message_start', message: {...message, content: []}};
	const end = [{type: 'message_delta', delta: stop, usage}, {type: 'message_stop'}];
	return {events: [start, ...content.flatMap(eventsOf), ...end]};
}

/** A Messages API on this machine only, for one process. */
export function openRoute(loopback: LoopbackServer): ModelRoute {
	const served = loopback.route(async (path, body) => {
		const request = /^\/v1\/messages(?:\?|$)/.test(path) ? requestSchema.safeParse(body).data : undefined;
		return request && answerOf(request, await route.respond(request), route.usage);
	});
	const route: ModelRoute = {...served, respond: () => say('OK')};
	return route;
}

// Older versions cannot be asked. `npm run test:versions` shows that they obey `loopbackVariables`.
const firstWithStatus = '2.1.283';

/** Where managed settings name an endpoint, asks a free process where it would send a prompt, before it gets one. */
export async function requireLoopback(claude: ClaudeProcess, {policy, binary}: Connection): Promise<void> {
	const endpoint = managedEndpoint(claude.policy);
	if (!claude.route || endpoint === '') return;
	const status = await claude.ask('get_status');
	const staysHere =
		status === undefined
			? setsProvider(policy) && isBefore(binary.version, firstWithStatus)
			: JSON.stringify(status).includes(claude.route.url);
	if (!staysHere)
		throw new Refusal(
			`your managed settings send requests to ${endpoint}, and this claude does not confirm that a free request would stay on this machine, so none was sent. Start skillwatch again, or name another version with --claude <path>`,
		);
}
