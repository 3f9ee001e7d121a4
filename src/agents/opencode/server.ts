import * as z from 'zod';
import type {ListingFault, Question, Reply, Server} from '../driver/driver.ts';
import type {Connection} from './connection.ts';
import {describeError, type AgentEvent} from './events.ts';
import {explainSkill, loadedSkillsSchema} from './explain.ts';
import {ReplyReader} from './reply-reader.ts';

export type ModelId = {readonly providerID: string; readonly modelID: string};

const sessionSchema = z.object({id: z.string()});
const messageSchema = z.object({info: z.object({model: z.object({providerID: z.string(), modelID: z.string()})})});

// These are the rules of `opencode run`, which has nobody to ask.
const permission = ['question', 'plan_enter', 'plan_exit'].map((name) => ({
	permission: name,
	pattern: '*',
	action: 'deny',
}));

// A session that has a title sends no request for one.
async function openSession(connection: Connection): Promise<string> {
	return sessionSchema.parse(await connection.call('POST', '/session', {title: 'skillwatch', permission})).id;
}

/** The model that OpenCode picks for a message that names none. No request is sent. */
export async function askDefaultModel(connection: Connection): Promise<ModelId> {
	const message = {noReply: true, parts: [{type: 'text', text: 'Which model?'}]};
	const answer = await connection.call('POST', `/session/${await openSession(connection)}/message`, message);
	return messageSchema.parse(answer).info.model;
}

export class OpenCodeServer implements Server {
	/** The errors that belong to no session, such as a skill that does not parse. */
	private reported: string[] = [];

	constructor(
		private readonly connection: Connection,
		private readonly model: ModelId,
	) {
		connection.events.on('event', ({type, properties}) => {
			if (type === 'session.error' && properties.sessionID === undefined)
				this.reported.push(describeError(properties.error));
			if (type !== 'permission.asked') return;
			// No tool gets as far as asking. The question after three equal calls would hold up the reply.
			const reply = properties.permission === 'doom_loop' ? 'once' : 'reject';
			connection.call('POST', `/permission/${properties.id}/reply`, {reply}).catch(() => {});
		});
	}

	get isUsable(): boolean {
		return this.connection.isAlive;
	}

	async ask(question: Question): Promise<Reply> {
		const {connection} = this;
		const id = await openSession(connection);
		const reply = await this.firstReply(id, question);
		await connection.call('POST', `/session/${id}/abort`);
		await connection.call('DELETE', `/session/${id}`);
		return reply;
	}

	async reload(): Promise<void> {
		this.reported = [];
		await this.connection.reload();
	}

	async explain(skill: {readonly file: string; readonly text: string}, fault: ListingFault): Promise<string> {
		const loaded = loadedSkillsSchema.parse(await this.connection.call('GET', '/skill'));
		return explainSkill(skill, fault, {loaded, reported: this.reported});
	}

	private async firstReply(id: string, question: Question): Promise<Reply> {
		const {connection, model} = this;
		const {prompt, signal} = question;
		const reader = new ReplyReader(question);
		if (signal.aborted) return reader.fail('cancelled');

		let end: (reply: Reply) => void = () => {};
		const ended = new Promise<Reply>((resolve) => (end = resolve));
		let isBusy = false;
		// OpenCode ignores an abort that comes before the session is busy, and would then send the request.
		const cancel = (): void => {
			if (isBusy && signal.aborted) stop(reader.fail('cancelled'));
		};
		const follow = (event: AgentEvent): void => {
			if (event.properties.sessionID !== id) return;
			const status = event.type === 'session.status' ? event.properties.status.type : undefined;
			isBusy ||= status === 'busy';
			const reply = reader.read(event);
			if (reply) stop(reply);
			else if (status === 'idle') stop(reader.fail('the session ended without a reply'));
			else cancel();
		};
		const stop = (reply: Reply): void => {
			connection.events.off('event', follow);
			signal.removeEventListener('abort', cancel);
			end(reply);
		};
		connection.events.on('event', follow);
		signal.addEventListener('abort', cancel);
		// A text part is sent as it is: only OpenCode's clients expand commands and mentions.
		await connection.call('POST', `/session/${id}/prompt_async`, {model, parts: [{type: 'text', text: prompt}]});
		return connection.whileAlive(ended);
	}
}
