import {parentOf, type StreamRecord} from './records.ts';

type Message = {readonly id?: string; stop?: string; hasBlocks: boolean; hasCall: boolean};

const wholeStops = new Set(['end_turn', 'tool_use', 'stop_sequence']);
const stopProblems: Readonly<Record<string, string>> = {
	max_tokens: 'the reply was cut off at the token limit',
	refusal: 'the reply was stopped as a refusal',
};
const brokeOff = 'the reply broke off';

function isUnparsed(input: unknown): boolean {
	return typeof input === 'object' && input !== null && '__unparsedToolInput' in input;
}

function problemOf({stop, hasCall}: Message): string | undefined {
	if (stop === undefined) return brokeOff;
	if (!wholeStops.has(stop)) return stopProblems[stop] ?? `the reply stopped early (${stop})`;
	return stop === 'tool_use' && !hasCall ? 'the reply announced a tool call and held none' : undefined;
}

/**
 * Finds a reply of the main model that is not whole. Claude Code continues such a reply with a reminder of its own and
 * reports success, but what follows answers another request than the case's.
 */
export class ReplyCheck {
	/** Set as soon as it is known. */
	problem: string | undefined;
	private first: Message | undefined;
	private message: Message | undefined;
	private unparsed = false;

	/** The id of the first message, if that was whole. */
	get firstId(): string | undefined {
		return this.first?.stop === undefined ? undefined : this.first.id;
	}

	take(record: StreamRecord): void {
		if (parentOf(record)) return;
		if (record.type === 'stream_event') {
			const {type, message, delta} = record.event;
			if (type === 'message_start') this.begin(message?.id);
			if (delta?.stop_reason) this.stop(delta.stop_reason);
		} else if (record.type === 'assistant' && record.message.model !== '<synthetic>') {
			const {id, content, stop_reason: stop} = record.message;
			// A reply that was not streamed has no events.
			const message = this.message && this.message.id === id ? this.message : this.begin(id);
			message.hasBlocks = true;
			message.hasCall ||= content.some(({type}) => type === 'tool_use');
			this.unparsed ||= content.some(({input}) => isUnparsed(input));
			message.stop ??= stop ?? undefined;
		} else if (record.type === 'user' && record.isSynthetic && this.message?.hasCall === false) {
			// After a call, such a record is a skill's text.
			this.askAgain(this.message);
		}
	}

	/** Call when the result has come, unless we ended the shot ourselves. */
	finish(): void {
		this.problem ??= this.message && problemOf(this.message);
		if (this.unparsed) this.problem ??= 'a tool call in the reply is not valid JSON';
	}

	/** Call when the main model has finished, and a subagent may wake it. */
	pause(): void {
		this.finish();
		this.message = undefined;
	}

	private begin(id: string | undefined): Message {
		const before = this.message;
		// A reply that broke inside its first block is asked for again from the start, which changes nothing.
		const restarted = before?.hasBlocks === false && before.stop === undefined;
		if (before && !restarted) this.askAgain(before);
		this.message = {id, hasBlocks: false, hasCall: false};
		if (!this.first || (restarted && this.first === before)) this.first = this.message;
		return this.message;
	}

	private stop(reason: string): void {
		if (!this.message) return;
		this.message.stop = reason;
		if (!wholeStops.has(reason)) this.problem ??= problemOf(this.message);
	}

	// Only a whole message with a tool call has a next turn.
	private askAgain(message: Message): void {
		this.problem ??=
			problemOf(message) ?? (message.hasCall ? undefined : 'the reply was empty, and claude asked again');
	}
}
