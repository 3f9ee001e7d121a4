import {randomUUID} from 'node:crypto';
import {once} from 'node:events';
import {createServer, type IncomingMessage, type Server, type ServerResponse} from 'node:http';
import {text} from 'node:stream/consumers';
import {parseJson} from '../../core/text.ts';

/** An answer in JSON, or as server-sent events. */
export type Answer = {readonly json: unknown} | {readonly events: readonly StreamedEvent[]};

export type StreamedEvent = {readonly type?: string; readonly [field: string]: unknown};

/** It gets the path below its route's URL and the JSON body. Undefined answers that there is no such path. */
type Handler = (path: string, body: unknown) => Answer | undefined | Promise<Answer | undefined>;

export type LoopbackRoute = {readonly url: string; close(): void};

const notFound = {type: 'error', error: {type: 'not_found_error', message: 'Not served here'}};

function eventText(event: StreamedEvent): string {
	return `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
}

/** Returns the port. */
export async function listenOnFreePort(server: Server): Promise<number> {
	await once(server.listen(0, '127.0.0.1'), 'listening');
	const address = server.address();
	return typeof address === 'object' && address ? address.port : 0;
}

/** An HTTP server on this machine only. Each process gets a base URL of its own, which tells whose request it is. */
export class LoopbackServer {
	/** Nothing is served at this URL, and as a proxy it forwards nothing. */
	origin = '';
	private readonly routes = new Map<string, Handler>();
	private readonly server: Server = createServer((request, response) => {
		this.serve(request, response).catch(() => response.destroy());
	});

	static async start(): Promise<LoopbackServer> {
		const loopback = new LoopbackServer();
		loopback.origin = `http://127.0.0.1:${await listenOnFreePort(loopback.server.unref())}`;
		return loopback;
	}

	route(handle: Handler): LoopbackRoute {
		const token = randomUUID();
		this.routes.set(token, handle);
		return {url: `${this.origin}/${token}`, close: () => this.routes.delete(token)};
	}

	private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
		const [, token = '', path = ''] = /^\/([\w-]+)(.*)$/.exec(request.url ?? '') ?? [];
		const body = parseJson(await text(request));
		const answer = await this.routes.get(token)?.(path, body);
		if (answer && 'events' in answer)
			response.writeHead(200, {'content-type': 'text/event-stream'}).end(answer.events.map(eventText).join(''));
		else
			response
				.writeHead(answer ? 200 : 404, {'content-type': 'application/json'})
				.end(JSON.stringify(answer?.json ?? notFound));
	}

	close(): void {
		this.server.close();
		this.server.closeAllConnections();
	}
}
