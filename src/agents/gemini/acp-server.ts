import {addAbortListener} from 'node:events';
import * as z from 'zod';
import {workFolder} from '../../core/snapshot.ts';
import {untilAborted, waitUntil} from '../../platform/abort.ts';
import type {Launch, Question, Reply, ReplyStep, Server, Unlisted} from '../driver/driver.ts';
import {JsonRpc, refusalIn, type Incoming} from '../driver/json-rpc.ts';
import type {AgentCommand} from '../shared/agent-process.ts';
import type {Answer, LoopbackRoute} from '../shared/loopback-server.ts';
import {
	exportMs,
	noTelemetry,
	readRecords,
	RequestLog,
	skillTool,
	telemetryVariables,
	type LogRecord,
} from './request.ts';
import {explainFault, type SettingsFile} from './settings.ts';

const textSchema = z.object({text: z.string()});
const updateSchema = z.discriminatedUnion('sessionUpdate', [
	z.object({sessionUpdate: z.literal('agent_message_chunk'), content: textSchema}),
	z.object({sessionUpdate: z.literal('agent_thought_chunk'), content: textSchema}),
	z.object({sessionUpdate: z.literal('tool_call'), toolCallId: z.string(), title: z.string()}),
	z.object({
		sessionUpdate: z.literal('available_commands_update'),
		availableCommands: z.array(z.object({name: z.string()})),
	}),
]);
const notificationSchema = z.object({sessionId: z.string(), update: updateSchema});
const sessionSchema = z.object({sessionId: z.string(), models: z.object({currentModelId: z.string()})});
const resultSchema = z.object({stopReason: z.string()});

// Gemini CLI reports its own retries as thoughts.
const retryNotice = /^(?:\[Retry \d+\/\d+\]|_\[Stream interrupted)/;
// One export of telemetry, and well within the time that a shot has to stop.
const stoppedExportMs = 2000;

/** One prompt in a new session. ACP shows the reply as it arrives, and telemetry then says what it was. */
class AcpShot {
	private readonly log = new RequestLog();
	private text = '';
	private calls: readonly ReplyStep[] = [];
	private hasBegun = false;
	private isPrompting = true;

	constructor(
		private readonly rpc: AcpServer,
		private readonly sessionId: string,
		private readonly question: Question,
	) {}

	/** Returns how ACP says that the reply ended. */
	async prompt(): Promise<Reply> {
		const {rpc, sessionId, question} = this;
		addAbortListener(question.signal, () => this.cancel());
		try {
			const prompt = [{type: 'text', text: question.prompt}];
			const {stopReason} = resultSchema.parse(await rpc.request('session/prompt', {sessionId, prompt}));
			if (stopReason !== 'max_tokens') return {end: 'whole'};
			return {end: 'broken', message: "the prompt does not fit the model's context window"};
		} catch (error) {
			// Its code says nothing here: an error with no HTTP status has 500.
			return {end: 'failed', message: refusalIn(error)};
		} finally {
			this.isPrompting = false;
		}
	}

	/** Completes what ACP has `reported` with the telemetry. */
	async conclude(reported: Reply): Promise<Reply> {
		const {log, rpc} = this;
		if (reported.end === 'broken') return reported;
		if (this.question.signal.aborted) {
			await rpc.until(() => !this.hasBegun || log.system !== undefined, stoppedExportMs);
			return {end: 'failed', message: 'cancelled', sent: log.sent};
		}
		await rpc.until(() => (log.error ?? log.response) !== undefined);
		if (reported.end === 'failed' && !log.error) return reported;
		const {calls} = log;
		if (calls.length > 0) this.report(calls);
		return log.conclude(this.hasBegun);
	}

	addRecord(record: LogRecord): void {
		this.log.add(record);
		if (this.log.error) this.cancel();
	}

	receive(update: z.infer<typeof updateSchema>): void {
		if (update.sessionUpdate === 'agent_thought_chunk') {
			if (retryNotice.test(update.content.text)) return this.cancel();
			this.hasBegun = true;
			this.question.onThinking(update.content.text);
		} else if (update.sessionUpdate === 'agent_message_chunk') {
			this.text += update.content.text;
			this.report(this.calls);
		} else if (update.sessionUpdate === 'tool_call' && update.toolCallId.startsWith(skillTool)) {
			const name = /^"([^"]*)"/.exec(update.title)?.[1];
			if (name !== undefined) this.report([...this.calls, {kind: 'skill', name}]);
		}
	}

	private report(calls: readonly ReplyStep[]): void {
		this.calls = calls;
		this.hasBegun = true;
		this.question.onSteps(this.text === '' ? calls : [{kind: 'text', text: this.text}, ...calls]);
	}

	private cancel(): void {
		if (this.isPrompting) this.rpc.notify('session/cancel', {sessionId: this.sessionId});
		this.isPrompting = false;
	}
}

/** One `gemini --acp`, with a session for each shot. */
export class AcpServer extends JsonRpc implements Server {
	/** A loopback model has none: its request is seen there, and it loads only listed skills, which ACP names. */
	private readonly telemetry: LoopbackRoute | undefined;
	private readonly shots = new Map<string, AcpShot>();
	/** Gemini CLI's own commands, by session. They may be read together with the answer that names the session. */
	private readonly commands = new Map<string, readonly string[]>();
	private readonly signedOut = new AbortController();
	private hasRecords = false;

	constructor(
		private readonly launch: Launch,
		command: AgentCommand,
		private readonly settingsFiles: readonly SettingsFile[],
	) {
		const isPaid = launch.loopbackUrl === undefined;
		const telemetry = isPaid ? launch.loopback.route((_path, body) => this.receiveTelemetry(body)) : undefined;
		const env = {...command.env, ...(telemetry ? telemetryVariables(telemetry.url) : noTelemetry)};
		super(launch.workspace, {...command, env});
		this.telemetry = telemetry;
		void this.gone.then(() => telemetry?.close());
	}

	async initialize(): Promise<Server> {
		await untilAborted(this.request('initialize', {protocolVersion: 1, clientCapabilities: {}}), this.signedOut.signal);
		// The records of its start are waited for, so that nothing is spent on a reply that could not be read.
		if (this.telemetry && !(await this.until(() => this.hasRecords)))
			throw new Error('it sent no local telemetry, which skillwatch needs in order to see replies');
		return this;
	}

	/** Whether it came true in time. It rejects if the process ends first. */
	until(isDone: () => boolean, timeoutMs = exportMs): Promise<boolean> {
		return this.whileAlive(waitUntil(() => isDone() || !this.isAlive, timeoutMs));
	}

	async ask(question: Question): Promise<Reply> {
		const options = {cwd: `${this.launch.workspace.root}/${workFolder}`, mcpServers: []};
		const opened = this.request('session/new', options);
		const session = await opened.then((answer) => sessionSchema.parse(answer), refusalIn);
		if (typeof session === 'string') return {end: 'failed', message: session};
		const reply = await this.askIn(session.sessionId, question).finally(() => this.shots.delete(session.sessionId));
		const model = session.models.currentModelId;
		// "auto" picks a model for each prompt. That choice is part of what is measured, and no change of model.
		return /^auto\b/.test(model) ? {...reply, model} : reply;
	}

	// Each session reads the skills again.
	async reload(): Promise<void> {}

	async explain(skill: Unlisted): Promise<string> {
		return explainFault(skill, this.settingsFiles);
	}

	private async askIn(id: string, question: Question): Promise<Reply> {
		const [, sign, word] = /^\s*([/$])\s*(\S+)/.exec(question.prompt) ?? [];
		if (word !== undefined) {
			await this.until(() => this.commands.has(id));
			// ACP has no way to escape a command.
			const message = `Gemini CLI would run "${sign}${word}" as its own command, and ask no model: put a word first`;
			if (this.commands.get(id)?.includes(word) !== false) return {end: 'refused', message};
		}
		if (question.signal.aborted) return {end: 'failed', message: 'cancelled'};
		const shot = new AcpShot(this, id, question);
		this.shots.set(id, shot);
		const reported = await shot.prompt();
		return this.telemetry ? shot.conclude(reported) : reported;
	}

	// Nothing is stored or passed on.
	private receiveTelemetry(body: unknown): Answer {
		for (const record of readRecords(body)) {
			this.hasRecords = true;
			this.shots.get(String(record['session.id']))?.addRecord(record);
		}
		return {json: {}};
	}

	protected override onText(line: string): void {
		// It would take our messages for the code of a new login, and never answer.
		if (line.includes('URL to authorize'))
			this.signedOut.abort(new Error('its login is no longer valid. Run "gemini" and sign in again'));
	}

	protected onMessage({method, params, respond}: Incoming): void {
		// It may ask only for permission, since no capability was offered.
		if (respond) return respond({outcome: {outcome: 'cancelled'}});
		const {data} = notificationSchema.safeParse(params);
		if (method !== 'session/update' || !data) return;
		const {sessionId, update} = data;
		if (update.sessionUpdate !== 'available_commands_update') return this.shots.get(sessionId)?.receive(update);
		const names = update.availableCommands.map(({name}) => name);
		this.commands.set(sessionId, names);
	}
}
