import {once} from 'node:events';
import {createServer, STATUS_CODES} from 'node:http';
import type {AddressInfo} from 'node:net';
import {WebSocketServer} from 'ws';
import {Account} from './account.ts';
import {refuse} from './http.ts';
import {admit, answer} from './router.ts';

export type {Box} from './box.ts';

export type DaytonaOptions = {
	/** Where the boxes' homes go. */
	readonly folder: string;
	/** The real binary, which the boxes' `npm` installs. */
	readonly claude: string;
	readonly apiKey?: string;
};

export type StandIn = Account & {
	readonly url: string;
	readonly env: {readonly DAYTONA_API_KEY: string; readonly DAYTONA_API_URL: string};
	readonly close: () => Promise<void>;
};

/** Daytona's API on loopback. The commands that it is given really run, on this host. */
export async function listenDaytona({folder, claude, apiKey = 'dummy-daytona-key'}: DaytonaOptions): Promise<StandIn> {
	const account = new Account(folder, claude);
	const server = createServer({keepAliveTimeout: 0}).listen(0, '127.0.0.1');
	const sockets = new WebSocketServer({noServer: true});
	await once(server, 'listening');
	const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
	const service = {account, apiKey, toolbox: `${origin}/toolbox`};

	server.on('request', (request, response) => {
		void answer(service, request)
			.catch((error: unknown) => refuse(400, String(error)))
			.then(({status, body, headers}) => {
				response.writeHead(status, {'content-type': 'application/json', ...headers}).end(JSON.stringify(body));
			});
	});
	server.on('upgrade', (request, socket, head) => {
		socket.on('error', () => {});
		admit(service, request).then(
			(found) => {
				if (!('status' in found))
					return sockets.handleUpgrade(request, socket, head, (client) => found.follow(client.on('error', () => {})));
				const headers = Object.entries({...found.headers, connection: 'close'}).map((pair) => pair.join(': '));
				const lines = [`HTTP/1.1 ${found.status} ${STATUS_CODES[found.status]}`, ...headers, '', ''];
				socket.end(lines.join('\r\n'), () => socket.destroy());
			},
			() => socket.destroy(),
		);
	});

	const close = async (): Promise<void> => {
		const closed = new Promise((resolve) => server.close(resolve));
		server.closeAllConnections();
		for (const client of sockets.clients) client.terminate();
		for (const box of account.boxes) account.stop(box);
		await closed;
	};
	const url = `${origin}/api`;
	return Object.assign(account, {url, env: {DAYTONA_API_KEY: apiKey, DAYTONA_API_URL: url}, close});
}
