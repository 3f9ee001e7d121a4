import {randomUUID} from 'node:crypto';
import {once} from 'node:events';
import {createServer, type IncomingMessage, type Server, type ServerResponse} from 'node:http';
import {text} from 'node:stream/consumers';
import {parseJson} from '../../../core/text.ts';
import {requestSchema, type ModelRequest} from '../protocol/model-request.ts';

export type ReplyBlock =
	| {readonly type: 'text'; readonly text: string}
	| {readonly type: 'tool_use'; readonly name: string; readonly input: unknown};
export type Responder = (request: ModelRequest) => readonly ReplyBlock[] | Promise<readonly ReplyBlock[]>;
export type LoopbackRoute = {
	readonly url: string;
	respond: Responder;
	/** The usage to report with each reply. Claude Code prices it, which tells a model's price for free. */
	outputTokens: number;
	close(): void;
};

function reply(
	response: ServerResponse,
	{model, stream}: ModelRequest,
	blocks: readonly ReplyBlock[],
	tokens: number,
): void {
	const content = blocks.map((block) =>
		block.type === 'text' ? block : {...block, id: `toolu_${randomUUID().replaceAll('-', '')}`},
	);
	const usage = {input_tokens: 0, output_tokens: tokens};
	const stop = {
		stop_reason: blocks.some(({type}) => type === 'tool_use') ? 'tool_use' : 'end_turn',
		stop_sequence: null,
	};
	const message = {id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, usage};
	if (!stream) {
		response.writeHead(200, {'content-type': 'application/json'}).end(JSON.stringify({...message, ...stop, content}));
		return;
	}
	const events = [
		{type: 'message_start', message: {...message, content: []}},
		...content.flatMap((block, index) => [
			{
				type: 'content_block_start',
				index,
				content_block: block.type === 'text' ? {...block, text: ''} : {...block, input: {}},
			},
			{
				type: 'content_block_delta',
				index,
				delta:
					block.type === 'text'
						? {type: 'text_delta', text: block.text}
						: {type: 'input_json_delta', partial_json: JSON.stringify(block.input)},
			},
			{type: 'content_block_stop', index},
		]),
		{type: 'message_delta', delta: stop, usage},
		{type: 'message_stop'},
	];
	const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
	response.writeHead(200, {'content-type': 'text/event-stream'}).end(body);
}

/** A Messages API on this machine only. Each process gets a base URL of its own, which tells whose request it is. */
export class Loopback {
	private readonly routes = new Map<string, LoopbackRoute>();
	private readonly server: Server = createServer((request, response) => {
		this.serve(request, response).catch(() => response.destroy());
	});
	private port = 0;

	static async start(): Promise<Loopback> {
		const loopback = new Loopback();
		await once(loopback.server.listen(0, '127.0.0.1').unref(), 'listening');
		const address = loopback.server.address();
		loopback.port = typeof address === 'object' && address ? address.port : 0;
		return loopback;
	}

	route(): LoopbackRoute {
		const token = randomUUID();
		const route: LoopbackRoute = {
			url: `http://127.0.0.1:${this.port}/${token}`,
			respond: () => [{type: 'text', text: 'OK'}],
			outputTokens: 0,
			close: () => this.routes.delete(token),
		};
		this.routes.set(token, route);
		return route;
	}

	private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
		const route = this.routes.get(/^\/([\w-]+)\/v1\/messages(?:\?|$)/.exec(request.url ?? '')?.[1] ?? '');
		const body = requestSchema.safeParse(parseJson(await text(request))).data;
		if (route && body) reply(response, body, await route.respond(body), route.outputTokens);
		else
			response
				.writeHead(404)
				.end(JSON.stringify({type: 'error', error: {type: 'not_found_error', message: 'Not served here'}}));
	}

	close(): void {
		this.server.close();
		this.server.closeAllConnections();
	}
}
