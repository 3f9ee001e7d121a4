import {randomUUID} from 'node:crypto';
import {posix} from 'node:path';
import pTimeout from 'p-timeout';
import * as z from 'zod';
import {workFolder} from '../../../core/snapshot.ts';
import type {StagedFile} from '../../../core/staging.ts';
import {clip, oneLine} from '../../../core/text.ts';
import type {Exit} from '../../../platform/child.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import {withWorkspace, type Command, type Sandbox, type Workspace} from '../../../sandbox/sandbox.ts';
import {AgentProcess} from '../../shared/agent-process.ts';
import {LoopbackServer} from '../../shared/loopback-server.ts';
import {generatedJson} from '../../shared/staged-files.ts';
import {loopbackVariables} from '../auth/environment.ts';
import {policyIn, type Policy} from '../auth/policy.ts';
import {openRoute, type ModelRoute} from '../loopback.ts';
import {refuseMessages, type ToolGate} from '../staging/guard.ts';
import {userConfigFolder} from '../staging/user-config.ts';
import {RequestLog} from '../verify/request-log.ts';
import {parseRecord, type StreamRecord, type ToolCall} from './records.ts';

const appliedSchema = z.object({applied: z.object({model: z.string()})});
const modeChangeMs = 10_000;
const rewoundSchema = z.object({rewound: z.literal(true)});

/** The sandbox failed under a process. */
export class SandboxLost extends Error {}

/** `claude` answered a control request with an error. */
export class RequestRefused extends Error {
	constructor(why: string) {
		super(`claude refused a request: ${why}`);
	}
}

/** MCP servers that skillwatch answers for, over the process's own input and output. */
export type Servers = {readonly names: readonly string[]; readonly answer: (name: string, message: unknown) => object};

export type ProcessOptions = {
	/** Set when the process talks to our loopback API. */
	readonly route?: ModelRoute;
	readonly gate?: ToolGate;
	/** False for a process whose requests nobody checks. */
	readonly isLogged?: boolean;
	/** The managed settings to assume if the process does not report its own. */
	readonly policy?: Policy;
};

/** One `claude` process that takes prompts and control requests as JSON lines. */
export class ClaudeProcess extends AgentProcess {
	readonly route: ModelRoute | undefined;
	readonly gate: ToolGate | undefined;
	readonly log: RequestLog;
	/** The managed settings that it runs under, once it is initialized. */
	policy: Policy;
	/** The id of the model that it will ask for, once it is initialized. */
	model: string | undefined;
	promptsSent = 0;
	/** `total_cost_usd` runs on over the life of a process. */
	costSoFar = 0;
	private readonly answers = new Map<string, {resolve(value: unknown): void; reject(error: Error): void}>();
	private readonly backlog: StreamRecord[] = [];
	private listener: ((record: StreamRecord) => void) | undefined;
	private servers: Servers | undefined;
	private lastPrompt = '';
	private garbage = '';

	constructor(stage: Workspace, command: Omit<Command, 'onLine'>, options: ProcessOptions = {}) {
		const {route, gate, policy = {}, isLogged = true} = options;
		const log = new RequestLog();
		super(stage, isLogged ? log.attach(command, stage.root) : command);
		[this.route, this.gate, this.policy, this.log] = [route, gate, policy, log];
		void this.gone.then(() => route?.close());
	}

	protected errorOf({how, stderr, lost}: Exit): Error {
		const result = this.backlog.findLast((record) => record.type === 'result');
		const said = clip(oneLine(stderr || result?.result || this.garbage), 400);
		return new (lost ? SandboxLost : Error)(`claude ${how}${said && `: ${said}`}`);
	}

	protected receive(line: string): void {
		const record = parseRecord(line);
		if (record?.type === 'control_response') {
			const {request_id: id, subtype, response, error = ''} = record.response;
			if (subtype === 'success') this.answers.get(id)?.resolve(response);
			else this.answers.get(id)?.reject(new RequestRefused(error));
		} else if (record?.type === 'control_request') {
			const {request_id: id, request} = record;
			// A person would be asked here.
			if (request.subtype === 'can_use_tool')
				this.respond(id, {behavior: 'deny', message: 'Only reads are allowed here.'});
			else if (request.subtype === 'mcp_message')
				this.respond(id, {mcp_response: this.servers?.answer(request.server_name, request.message)});
			else this.answerGate(id, request.input);
		} else if (record?.type === 'logged_request' || record?.type === 'logged_reply') this.log.take(record);
		else if (record && this.listener) this.listener(record);
		else if (record) this.backlog.push(record);
		else if (line.trim() !== '' && !line.startsWith('{')) this.garbage = line;
	}

	private answerGate(id: string, call: ToolCall): void {
		const {gate} = this;
		if (!gate?.needsDefaultMode(call)) return this.respond(id, gate?.answer(call) ?? {});
		// If the change fails, the gate still sees auto mode, and lets no command run.
		void this.control('set_permission_mode', modeChangeMs, {mode: 'default'})
			.then(
				() => ({...call, permission_mode: 'default'}),
				() => call,
			)
			.then((current) => this.respond(id, gate.answer(current)));
	}

	private respond(id: string, response: object): void {
		this.write({type: 'control_response', response: {subtype: 'success', request_id: id, response}});
	}

	async control(subtype: string, timeoutMs: number, fields: Record<string, unknown> = {}): Promise<unknown> {
		if (!this.isAlive) throw await this.gone;
		const id = randomUUID();
		const answer = new Promise((resolve, reject) => this.answers.set(id, {resolve, reject}));
		const fallback = (): never => {
			const said = this.garbage && `; it printed "${clip(this.garbage, 120)}"`;
			throw new Error(`timed out: claude did not answer "${subtype}" within ${timeoutMs / 1000} s${said}`);
		};
		this.write({type: 'control_request', request_id: id, request: {subtype, ...fields}});
		return pTimeout(this.whileAlive(answer), {milliseconds: timeoutMs, fallback}).finally(() =>
			this.answers.delete(id),
		);
	}

	/** Undefined when this version of `claude` does not know the request. */
	async ask(subtype: string, timeoutMs: number): Promise<unknown> {
		return this.control(subtype, timeoutMs).catch((error: unknown) => {
			if (!(error instanceof RequestRefused)) throw error;
		});
	}

	/** Settles when the process can take a prompt. It connects to `servers` before its first request. */
	async initialize(timeoutMs: number, servers?: Servers): Promise<void> {
		this.servers = servers;
		const hooks = this.gate && {hooks: {PreToolUse: [{hookCallbackIds: ['guard']}]}};
		const [, settings] = await Promise.all([
			this.control('initialize', timeoutMs, {...hooks, sdkMcpServers: servers?.names}),
			this.ask('get_settings', timeoutMs),
		]);
		this.policy = policyIn(settings) ?? this.policy;
		this.model = appliedSchema.safeParse(settings).data?.applied.model;
	}

	/** Sends a prompt. The listener first gets what came before it, such as a SessionStart hook's events. */
	send(prompt: string, listener: (record: StreamRecord) => void): void {
		this.listener = listener;
		for (const record of this.backlog.splice(0)) listener(record);
		this.log.clear();
		this.promptsSent++;
		this.lastPrompt = randomUUID();
		this.write({type: 'user', uuid: this.lastPrompt, message: {role: 'user', content: prompt}});
	}

	/** Takes the conversation back to before a prompt, by default the last. The request is undocumented; see reuse-proof.ts. */
	async rewind(timeoutMs: number, prompt = this.lastPrompt): Promise<void> {
		const answer = await this.control('rewind_conversation', timeoutMs, {target_message_uuid: prompt});
		if (!rewoundSchema.safeParse(answer).success) throw new RequestRefused('it did not rewind');
		this.listener = undefined;
	}

	/** For a resumed conversation, whose SessionStart hooks ran in the process that recorded it. */
	replaceStartEvents(events: readonly StreamRecord[]): void {
		this.backlog.splice(0, this.backlog.length, ...events);
	}
}

export type IdleCommand = Omit<Command, 'args' | 'folder' | 'onLine'> & {
	/** From `readUserConfig`. */
	readonly files: readonly StagedFile[];
	readonly settings?: JsonObject;
	readonly sources?: string;
};

/** Makes `claude` take and print JSON lines. */
export const streamFlags = '-p --input-format stream-json --output-format stream-json --verbose'.split(' ');

/** Starts a `claude` in an empty folder, to ask it about its setup. It is given no prompt. */
export function withIdleClaude<T>(
	sandbox: Sandbox,
	{files, settings, sources = 'project', env, ...command}: IdleCommand,
	ask: (claude: ClaudeProcess) => Promise<T>,
): Promise<T> {
	return withWorkspace(sandbox, async (stage) => {
		await stage.put([...files, generatedJson('idle.json', {...settings, ...refuseMessages, disableAllHooks: true})]);
		const flags = [...streamFlags, '--strict-mcp-config', '--no-session-persistence'];
		const args = [...flags, '--settings', posix.join(stage.root, 'idle.json'), '--setting-sources', sources];
		const own = {...env, CLAUDE_CONFIG_DIR: posix.join(stage.root, userConfigFolder)};
		return ask(new ClaudeProcess(stage, {...command, args, env: own, folder: workFolder}, {isLogged: false}));
	});
}

/** The settings that an idle `claude` reports. It has no credential, and no way to a model. */
export function askSettings(
	sandbox: Sandbox,
	loopback: LoopbackServer,
	command: IdleCommand,
	timeoutMs: number,
): Promise<unknown> {
	const route = openRoute(loopback);
	const env = {...command.env, ...loopbackVariables(route.url, true)};
	const answer = withIdleClaude(sandbox, {...command, env}, (claude) => claude.control('get_settings', timeoutMs));
	return answer.finally(() => route.close());
}
