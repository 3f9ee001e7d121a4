import {EventEmitter, once} from 'node:events';
import * as z from 'zod';
import type {Question, Reply, ReplyStep} from '../driver/driver.ts';
import {refusalIn, type JsonRpc} from '../driver/json-rpc.ts';
import {exportMs, RequestLog, type LogRecord} from './request-log.ts';
import {skillTool} from './request.ts';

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
const resultSchema = z.object({stopReason: z.string()});

// Gemini CLI reports its own retries as thoughts.
const retryNotice = /^(?:\[Retry \d+\/\d+\]|_\[Stream interrupted)/;
// One export of telemetry, and well within the time that a shot has to stop.
const stoppedExportMs = 2000;

export type Session = {
	readonly rpc: JsonRpc;
	readonly id: string;
	/** A loopback model has none: its request is seen there, and it loads only listed skills, which ACP names. */
	readonly hasTelemetry: boolean;
};

/** One prompt in a new session. ACP shows the reply as it arrives, and telemetry then says what it was. */
export class AcpShot {
	private readonly log = new RequestLog();
	private readonly changes = new EventEmitter();
	private text = '';
	private calls: readonly ReplyStep[] = [];
	private commands: readonly string[] | undefined;
	private hasBegun = false;
	private isPrompting = false;

	constructor(
		private readonly session: Session,
		private readonly question: Question,
	) {}

	async take(): Promise<Reply> {
		const {signal} = this.question;
		const refusal = await this.whyRefused();
		if (refusal) return {end: 'refused', message: refusal};
		if (signal.aborted) return {end: 'failed', message: 'cancelled'};

		const cancel = (): void => this.cancel();
		signal.addEventListener('abort', cancel);
		try {
			return await this.conclude(await this.prompt());
		} finally {
			signal.removeEventListener('abort', cancel);
		}
	}

	addRecord(record: LogRecord): void {
		this.log.add(record);
		if (this.log.hasFailed) this.cancel();
		this.changes.emit('change');
	}

	receive(given: unknown): void {
		const {data: update} = updateSchema.safeParse(given);
		switch (update?.sessionUpdate) {
			case 'available_commands_update':
				this.commands = update.availableCommands.map(({name}) => name);
				return void this.changes.emit('change');
			case 'agent_thought_chunk':
				if (retryNotice.test(update.content.text)) return this.cancel();
				this.hasBegun = true;
				return this.question.onThinking(update.content.text);
			case 'agent_message_chunk':
				this.text += update.content.text;
				return this.report(this.calls);
			case 'tool_call': {
				const name = update.toolCallId.startsWith(skillTool) ? /^"([^"]*)"/.exec(update.title)?.[1] : undefined;
				return name === undefined ? undefined : this.report([...this.calls, {kind: 'skill', name}]);
			}
			case undefined:
		}
	}

	private report(calls: readonly ReplyStep[]): void {
		this.calls = calls;
		this.hasBegun = true;
		this.question.onSteps(this.text === '' ? calls : [{kind: 'text', text: this.text}, ...calls]);
	}

	private cancel(): void {
		if (this.isPrompting) this.session.rpc.notify('session/cancel', {sessionId: this.session.id});
		this.isPrompting = false;
	}

	private async until(isDone: () => boolean, ms: number): Promise<void> {
		const signal = AbortSignal.timeout(ms);
		while (!isDone() && !signal.aborted) await once(this.changes, 'change', {signal}).catch(() => {});
	}

	// ACP has no way to escape a command.
	private async whyRefused(): Promise<string | undefined> {
		const [, sign, word] = /^\s*([/$])\s*(\S+)/.exec(this.question.prompt) ?? [];
		if (word === undefined) return undefined;
		await this.until(() => this.commands !== undefined, exportMs);
		if (this.commands?.includes(word) === false) return undefined;
		return `Gemini CLI would run "${sign}${word}" as its own command, and ask no model: put a word first`;
	}

	private async prompt(): Promise<Reply> {
		const {rpc, id} = this.session;
		this.isPrompting = true;
		try {
			const prompt = [{type: 'text', text: this.question.prompt}];
			const {stopReason} = resultSchema.parse(await rpc.request('session/prompt', {sessionId: id, prompt}));
			if (stopReason !== 'max_tokens') return {end: 'whole'};
			return {end: 'broken', message: "the prompt does not fit the model's context window"};
		} catch (error) {
			// Its code says nothing here: an error with no HTTP status has 500.
			return {end: 'failed', message: refusalIn(error)};
		} finally {
			this.isPrompting = false;
		}
	}

	/** `reported` is how ACP says that it ended. */
	private async conclude(reported: Reply): Promise<Reply> {
		const {log} = this;
		if (reported.end === 'broken' || !this.session.hasTelemetry) return reported;
		if (this.question.signal.aborted) {
			await this.until(() => !this.hasBegun || log.hasRequest, stoppedExportMs);
			return {end: 'failed', message: 'cancelled', sent: log.sent};
		}
		await this.until(() => log.hasEnded, exportMs);
		if (reported.end === 'failed' && !log.hasFailed) return reported;
		const {calls} = log;
		if (calls.length > 0) this.report(calls);
		return log.conclude(this.hasBegun);
	}
}
