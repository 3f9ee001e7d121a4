import {randomUUID} from 'node:crypto';
import {posix} from 'node:path';
import pTimeout from 'p-timeout';
import * as z from 'zod';
import type {Trace} from '../../../core/shot.ts';
import {workFolder} from '../../../core/snapshot.ts';
import type {Recording, StagedFile} from '../../../core/staging.ts';
import {clip, oneLine} from '../../../core/text.ts';
import type {Exit} from '../../../platform/child.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import {withWorkspace, type Sandbox, type Workspace} from '../../../sandbox/sandbox.ts';
import {AgentProcess, type AgentCommand} from '../../shared/agent-process.ts';
import type {LoopbackServer} from '../../shared/loopback-server.ts';
import {generatedJson} from '../../shared/staged-files.ts';
import {loopbackVariables} from '../auth/environment.ts';
import {policyIn, type Policy} from '../auth/policy.ts';
import type {ModelRoute} from '../loopback.ts';
import {replay} from '../mcp/replay.ts';
import {refuseMessages, type ToolGate} from '../staging/guard.ts';
import {userConfigFolder} from '../staging/user-config.ts';
import {RequestLog} from '../verify/request-log.ts';
import {parseRecord, type RecordOf, type StreamRecord} from './records.ts';

const appliedSchema = z.object({applied: z.object({model: z.string()})});
const modeChangeMs = 10_000;
const rewoundSchema = z.object({rewound: z.literal(true)});

/** The sandbox failed under a process. */
export class SandboxLost extends Error {}

/** The prompt was never sent, because the arm's hooks may not run or its history did not get through. */
export class NotSent extends Error {
	constructor(
		reason: string,
		readonly hookFault?: Trace['hookFault'],
	) {
		super(reason);
	}
}

/** `claude` answered a control request with an error. */
export class RequestRefused extends Error {
	constructor(why: string) {
		super(`claude refused a request: ${why}`);
	}
}

type ProcessOptions = {
	/** For each answer to a control request. */
	readonly timeoutMs: number;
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
	readonly timeoutMs: number;
	/** The managed settings that it runs under, once it is initialized. */
	policy: Policy;
	/** The id of the model that it will ask for, once it is initialized. */
	model: string | undefined;
	/** Its answer to `initialize`, which names its commands and subagents. */
	introduction: unknown;
	promptsSent = 0;
	/** `total_cost_usd` runs on over the life of a process. */
	costSoFar = 0;
	private readonly answers = new Map<string, {resolve(value: unknown): void; reject(error: Error): void}>();
	private readonly backlog: StreamRecord[] = [];
	private listener: ((record: StreamRecord) => void) | undefined;
	private servers: ReadonlyMap<string, Recording> | undefined;
	private lastPrompt = '';
	private garbage = '';

	constructor(stage: Workspace, command: AgentCommand, options: ProcessOptions) {
		const {timeoutMs, route, gate, policy = {}, isLogged = true} = options;
		const log = new RequestLog();
		super(stage, isLogged ? log.attach(command, stage.root) : command);
		[this.timeoutMs, this.route, this.gate, this.policy, this.log] = [timeoutMs, route, gate, policy, log];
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
		} else if (record?.type === 'control_request') void this.answer(record);
		else if (record?.type === 'logged_request' || record?.type === 'logged_reply') this.log.take(record);
		else if (record && this.listener) this.listener(record);
		else if (record) this.backlog.push(record);
		else if (line.trim() !== '' && !line.startsWith('{')) this.garbage = line;
	}

	private async answer({request_id: id, request}: RecordOf<'control_request'>): Promise<void> {
		const respond = (response: object): void =>
			this.write({type: 'control_response', response: {subtype: 'success', request_id: id, response}});
		// A person would be asked here.
		if (request.subtype === 'can_use_tool') return respond({behavior: 'deny', message: 'Only reads are allowed here.'});
		if (request.subtype === 'mcp_message')
			return respond({mcp_response: replay(this.servers?.get(request.server_name), request.message)});
		let call = request.input;
		if (this.gate?.needsDefaultMode(call)) {
			const change = this.control('set_permission_mode', {mode: 'default'}, modeChangeMs);
			// If the change fails, the gate still sees auto mode, and lets no command run.
			call = await change.then(() => ({...call, permission_mode: 'default'})).catch(() => call);
		}
		respond(this.gate?.answer(call) ?? {});
	}

	async control(subtype: string, fields: object = {}, timeoutMs = this.timeoutMs): Promise<unknown> {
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
	async ask(subtype: string): Promise<unknown> {
		return this.control(subtype).catch((error: unknown) => {
			if (!(error instanceof RequestRefused)) throw error;
		});
	}

	/** Settles when the process can take a prompt. It connects to these MCP servers, for which skillwatch answers. */
	async initialize(servers?: ReadonlyMap<string, Recording>): Promise<void> {
		this.servers = servers;
		const hooks = this.gate && {hooks: {PreToolUse: [{hookCallbackIds: ['guard']}]}};
		const introduced = this.control('initialize', {...hooks, sdkMcpServers: servers && [...servers.keys()]});
		const [introduction, settings] = await Promise.all([introduced, this.ask('get_settings')]);
		this.introduction = introduction;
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

	/** Takes the conversation back to before a prompt, by default the last. The request is undocumented; see reuse.ts. */
	async rewind(prompt = this.lastPrompt): Promise<void> {
		const answer = await this.control('rewind_conversation', {target_message_uuid: prompt});
		if (!rewoundSchema.safeParse(answer).success) throw new RequestRefused('it did not rewind');
		this.listener = undefined;
	}

	/** For a resumed conversation, whose SessionStart hooks ran in the process that recorded it. */
	replaceStartEvents(events: readonly StreamRecord[]): void {
		this.backlog.splice(0, this.backlog.length, ...events);
	}
}

export type IdleCommand = Omit<AgentCommand, 'args' | 'folder'> & {
	readonly timeoutMs: number;
	/** From `readUserConfig`. */
	readonly files: readonly StagedFile[];
	readonly settings?: JsonObject;
	readonly sources?: string;
};

/** Makes `claude` take and print JSON lines, and start no MCP server. */
export const streamFlags =
	'-p --input-format stream-json --output-format stream-json --verbose --strict-mcp-config'.split(' ');

/** Starts a `claude` in an empty folder, to ask it about its setup. It is given no prompt. */
export function withIdleClaude<T>(
	sandbox: Sandbox,
	{files, settings, sources = 'project', env, timeoutMs, ...command}: IdleCommand,
	ask: (claude: ClaudeProcess) => Promise<T>,
): Promise<T> {
	return withWorkspace(sandbox, async (stage) => {
		await stage.put([...files, generatedJson('idle.json', {...settings, ...refuseMessages, disableAllHooks: true})]);
		const flags = [...streamFlags, '--no-session-persistence', '--setting-sources', sources];
		const args = [...flags, '--settings', posix.join(stage.root, 'idle.json')];
		const own = {...env, CLAUDE_CONFIG_DIR: posix.join(stage.root, userConfigFolder)};
		return ask(
			new ClaudeProcess(stage, {...command, args, env: own, folder: workFolder}, {timeoutMs, isLogged: false}),
		);
	});
}

/** The settings that an idle `claude` reports. It has no credential, and no way to a model. */
export function askSettings(sandbox: Sandbox, {origin}: LoopbackServer, command: IdleCommand): Promise<unknown> {
	const env = {...command.env, ...loopbackVariables(origin, true)};
	return withIdleClaude(sandbox, {...command, env}, (claude) => claude.control('get_settings'));
}
