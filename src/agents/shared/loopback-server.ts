import {randomUUID} from 'node:crypto';
import {once} from 'node:events';
import {createServer, type IncomingMessage, type Server, type ServerResponse} from 'node:http';
import {buffer} from 'node:stream/consumers';
import {parseJson} from '../../core/text.ts';

/** A request, with its path below the route's URL and its JSON body. */
export type Incoming = {readonly path: string; readonly body: unknown; readonly response: ServerResponse};

export type LoopbackRoute = {readonly url: string; close(): void};

export type StreamedEvent = {readonly type: string; readonly [field: string]: unknown};

export function sendJson(response: ServerResponse, body: unknown, status = 200): void {
	response.writeHead(status, {'content-type': 'application/json'}).end(JSON.stringify(body));
}

export function sendEvents(response: ServerResponse, events: readonly StreamedEvent[]): void {
	const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
	response.writeHead(200, {'content-type': 'text/event-stream'}).end(body);
}

export function sendNotFound(response: ServerResponse): void {
	sendJson(response, {type: 'error', error: {type: 'not_found_error', message: 'Not served here'}}, 404);
}

/** An HTTP server on this machine only. Each process gets a base URL of its own, which tells whose request it is. */
export class LoopbackServer {
	private readonly routes = new Map<string, (exchange: Incoming) => unknown>();
	private readonly server: Server = createServer((request, response) => {
		this.serve(request, response).catch(() => response.destroy());
	});
	private port = 0;

	static async start(): Promise<LoopbackServer> {
		const loopback = new LoopbackServer();
		await once(loopback.server.listen(0, '127.0.0.1').unref(), 'listening');
		const address = loopback.server.address();
		loopback.port = typeof address === 'object' && address ? address.port : 0;
		return loopback;
	}

	route(handle: (exchange: Incoming) => unknown): LoopbackRoute {
		const token = randomUUID();
		this.routes.set(token, handle);
		return {url: `http://127.0.0.1:${this.port}/${token}`, close: () => this.routes.delete(token)};
	}

	private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
		const [, token = '', path = ''] = /^\/([\w-]+)(.*)$/.exec(request.url ?? '') ?? [];
		const handle = this.routes.get(token);
		const body = parseJson((await buffer(request)).toString());
		if (handle) await handle({path, body, response});
		else sendNotFound(response);
	}

	close(): void {
		this.server.close();
		this.server.closeAllConnections();
	}
}
