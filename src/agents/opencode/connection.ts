import {randomBytes} from 'node:crypto';
import {EventEmitter, once} from 'node:events';
import {request, type IncomingMessage} from 'node:http';
import {createServer} from 'node:net';
import {text} from 'node:stream/consumers';
import {setTimeout as sleep} from 'node:timers/promises';
import {workFolder} from '../../core/snapshot.ts';
import {clip, oneLine, parseJson} from '../../core/text.ts';
import type {Exit} from '../../platform/child.ts';
import type {Command, Workspace} from '../../sandbox/sandbox.ts';
import {AgentProcess} from '../agent-process.ts';
import {describeError, errorSchema, readEvent, type AgentEvent} from './events.ts';

export type Program = Pick<Command, 'program' | 'env' | 'mounts'>;

/** OpenCode found the config that it was given invalid. */
export class ConfigError extends Error {}

const host = '127.0.0.1';
const pluginWaits = {tries: 200, ms: 50};

// With --port 0 OpenCode takes 4096 if it can, which is where the user's own clients look.
async function freePort(): Promise<number> {
	const server = createServer();
	await once(server.listen(0, host), 'listening');
	const address = server.address();
	await once(server.close(), 'close');
	return typeof address === 'object' && address ? address.port : 0;
}

/** One `opencode serve`. Requests go to it over HTTP, and events come back on its output, in order. */
export class Connection extends AgentProcess {
	readonly events = new EventEmitter<{event: [AgentEvent]; listening: []}>().setMaxListeners(0);
	private hasPlugin = false;

	private constructor(
		workspace: Workspace,
		program: Program,
		private readonly port: number,
		private readonly password = randomBytes(24).toString('hex'),
	) {
		super(workspace, {
			...program,
			args: ['serve', '--hostname', host, '--port', String(port)],
			env: {...program.env, OPENCODE_SERVER_PASSWORD: password},
			folder: workFolder,
		});
	}

	static async open(workspace: Workspace, program: Program): Promise<Connection> {
		const connection = new Connection(workspace, program, await freePort());
		await connection.whileAlive(once(connection.events, 'listening'));
		return connection;
	}

	async call(method: 'GET' | 'POST' | 'DELETE', path: string, body?: object): Promise<unknown> {
		const headers = body && {'content-type': 'application/json'};
		// Without an agent, no proxy gets the password, and no idle socket is closed under a request.
		const options = {host, port: this.port, method, path, headers, auth: `opencode:${this.password}`, agent: false};
		const response = await this.whileAlive(
			new Promise<IncomingMessage>((resolve, reject) => {
				request(options, resolve).on('error', reject).end(JSON.stringify(body));
			}),
		);
		const answer = parseJson(await text(response));
		if ((response.statusCode ?? 0) < 300) return answer;
		const error = errorSchema.safeParse(answer).data;
		if (error?.name.startsWith('Config')) throw new ConfigError(describeError(error));
		throw new Error(`its server answered ${path} with ${error ? describeError(error) : response.statusCode}`);
	}

	/** Has OpenCode read the project. No prompt is safe until the plugin has reported. */
	async load(): Promise<void> {
		for (let tries = 0; tries < pluginWaits.tries; tries++) {
			await this.call('GET', '/config');
			if (this.hasPlugin) return;
			await sleep(pluginWaits.ms);
		}
		throw new Error('it did not load the plugin that keeps tools from running');
	}

	/** OpenCode answers before it has dropped the old state, so only the plugin's next report shows that it has. */
	async reload(): Promise<void> {
		this.hasPlugin = false;
		await this.call('POST', '/instance/dispose');
		await this.load();
	}

	protected receive(line: string): void {
		const event = readEvent(line);
		if (event?.type === 'ready') this.hasPlugin = true;
		if (event) this.events.emit('event', event);
		else if (line.includes(`listening on http://${host}:${this.port}`)) this.events.emit('listening');
	}

	protected errorOf({how, stderr}: Exit): Error {
		return new Error(`its server ended (${how}) ${clip(oneLine(stderr), 300)}`.trim());
	}
}
