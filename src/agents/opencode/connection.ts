import {randomBytes} from 'node:crypto';
import {EventEmitter, once} from 'node:events';
import {createServer, request, type IncomingMessage} from 'node:http';
import {text} from 'node:stream/consumers';
import * as z from 'zod';
import {workFolder} from '../../core/snapshot.ts';
import {clip, oneLine, parseJson} from '../../core/text.ts';
import {waitUntil} from '../../platform/abort.ts';
import type {Exit} from '../../platform/child.ts';
import type {Command, Workspace} from '../../sandbox/sandbox.ts';
import {AgentProcess} from '../shared/agent-process.ts';
import {listenOnFreePort} from '../shared/loopback-server.ts';
import {lineMark} from './scripts.ts';

// The lines that `pluginScript` prints: OpenCode's own events, and a few of the plugin's.
const ids = {id: z.string(), sessionID: z.string(), messageID: z.string()};

const partSchema = z.discriminatedUnion('type', [
	z.object({...ids, type: z.enum(['text', 'reasoning']), text: z.string()}),
	z.object({
		...ids,
		type: z.literal('tool'),
		tool: z.string(),
		state: z.object({status: z.string(), input: z.record(z.string(), z.unknown())}),
	}),
	z.object({
		...ids,
		type: z.literal('step-finish'),
		reason: z.string(),
		cost: z.number(),
		tokens: z.object({
			input: z.number(),
			output: z.number(),
			reasoning: z.number(),
			cache: z.object({read: z.number(), write: z.number()}),
		}),
	}),
]);

const errorSchema = z.object({
	name: z.string(),
	data: z
		.object({
			message: z.string().optional(),
			statusCode: z.number().optional(),
			issues: z.array(z.object({message: z.string(), path: z.array(z.string())})).optional(),
		})
		.optional(),
});

const sessionID = z.string();
const header = z.string().nullable();
const infoSchema = z.object({
	id: z.string(),
	role: z.literal('assistant'),
	providerID: z.string(),
	modelID: z.string(),
});
const statusSchema = z.object({type: z.string(), message: z.string().optional()});

const eventSchema = z.discriminatedUnion('type', [
	z.object({type: z.literal('ready'), sessionID: z.undefined().optional()}),
	z.object({type: z.literal('system'), sessionID, text: z.string()}),
	z.object({type: z.literal('request'), sessionID}),
	z.object({type: z.literal('response'), sessionID, status: z.number(), retryAfter: header, retryAfterMs: header}),
	z.object({type: z.literal('message.updated'), sessionID, info: infoSchema}),
	z.object({type: z.literal('message.part.updated'), sessionID, part: partSchema}),
	z.object({type: z.literal('message.part.delta'), sessionID, partID: z.string(), delta: z.string()}),
	z.object({type: z.literal('session.status'), sessionID, status: statusSchema}),
	z.object({type: z.literal('session.error'), sessionID: sessionID.optional(), error: errorSchema}),
	z.object({type: z.literal('permission.asked'), sessionID, id: z.string(), permission: z.string()}),
]);
const lineSchema = z.object({type: z.string(), properties: z.looseObject({})});

export type Part = z.infer<typeof partSchema>;
export type AgentEvent = z.infer<typeof eventSchema>;

/** Undefined for other output, and for an event that says nothing about a shot. */
export function readEvent(line: string): AgentEvent | undefined {
	const sent = line.startsWith(lineMark) && lineSchema.safeParse(parseJson(line.slice(lineMark.length))).data;
	return sent ? eventSchema.safeParse({...sent.properties, type: sent.type}).data : undefined;
}

/** OpenCode's message, without the stack that it adds to some. */
export function describeError({name, data}: z.infer<typeof errorSchema>): string {
	const issues = data?.issues?.map(({path, message}) => `${path.join('.')}: ${message}`).join('; ');
	return (data?.message ?? issues ?? name).replace(/\n\s+at [^]*/, '');
}

export type ModelId = {readonly providerID: string; readonly modelID: string};

/** `model` is the one that its shots ask for. */
export type Program = Pick<Command, 'program' | 'env' | 'mounts'> & {readonly model?: ModelId};

/** OpenCode found the config that it was given invalid. */
export class ConfigError extends Error {}

const host = '127.0.0.1';
const pluginWaitMs = 10_000;

// With --port 0 OpenCode takes 4096 if it can, which is where the user's own clients look.
export async function freePort(): Promise<number> {
	const server = createServer();
	const port = await listenOnFreePort(server);
	await once(server.close(), 'close');
	return port;
}

/** One `opencode serve`. Requests go to it over HTTP, and events come back on its output, in order. */
export abstract class Connection extends AgentProcess {
	protected readonly events = new EventEmitter<{event: [AgentEvent]; listening: []}>().setMaxListeners(0);
	/** The errors that belong to no session, such as a skill that does not parse. */
	protected errors: string[] = [];
	private hasPlugin = false;

	constructor(
		workspace: Workspace,
		protected readonly program: Program,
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

	protected async call(method: 'GET' | 'POST' | 'DELETE', path: string, body?: object): Promise<unknown> {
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
	protected async load(): Promise<void> {
		const hasLoaded = (): Promise<boolean> => this.call('GET', '/config').then(() => this.hasPlugin);
		if (!(await waitUntil(hasLoaded, pluginWaitMs)))
			throw new Error('it did not load the plugin that keeps tools from running');
	}

	/** OpenCode answers before it has dropped the old state, so only the plugin's next report shows that it has. */
	async reload(): Promise<void> {
		this.errors = [];
		this.hasPlugin = false;
		await this.call('POST', '/instance/dispose');
		await this.load();
	}

	protected receive(line: string): void {
		const event = readEvent(line);
		if (event) this.follow(event);
		else if (line.includes(`listening on http://${host}:${this.port}`)) this.events.emit('listening');
	}

	private follow(event: AgentEvent): void {
		if (event.type === 'ready') this.hasPlugin = true;
		if (event.type === 'session.error' && event.sessionID === undefined) this.errors.push(describeError(event.error));
		if (event.type === 'permission.asked') {
			// No tool gets as far as asking. The question after three equal calls would hold up the reply.
			const reply = event.permission === 'doom_loop' ? 'once' : 'reject';
			this.call('POST', `/permission/${event.id}/reply`, {reply}).catch(() => {});
		}
		this.events.emit('event', event);
	}

	protected errorOf({how, stderr}: Exit): Error {
		return new Error(`its server ended (${how}) ${clip(oneLine(stderr), 300)}`.trim());
	}
}
