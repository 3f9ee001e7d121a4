import {once} from 'node:events';
import * as z from 'zod';
import {clip, withSlashes} from '../../core/text.ts';
import {YamlError} from '../../project/yaml/compose.ts';
import {readYamlMap, type YamlEntry} from '../../project/yaml/read-map.ts';
import type {Workspace} from '../../sandbox/sandbox.ts';
import type {Question, Reply, ReplyStep, SentParts, Server, Unlisted, Usage} from '../driver/driver.ts';
import {retryAfterMsOf} from '../shared/shot.ts';
import {
	Connection,
	describeError,
	freePort,
	type AgentEvent,
	type ModelId,
	type Part,
	type Program,
} from './connection.ts';
import {readSystemPrompt} from './loopback.ts';

type Response = Extract<AgentEvent, {type: 'response'}>;
type Finish = Extract<Part, {type: 'step-finish'}>;

const badEnds: Readonly<Record<string, string>> = {
	length: 'the reply reached the token limit',
	'content-filter': "the provider's content filter stopped the reply",
};

function waitOf({retryAfter, retryAfterMs}: Response): number | undefined {
	const exact = Number.parseFloat(retryAfterMs ?? '');
	return exact >= 0 ? exact : retryAfterMsOf(retryAfter);
}

function usageOf({tokens: {input, output, reasoning, cache}, cost}: Finish): Usage {
	return {
		input: {plain: input, cacheRead: cache.read, cacheWrite: cache.write},
		output: output + reasoning,
		// OpenCode also gives 0 for a model whose price it does not know.
		...(cost > 0 && {costUsd: cost}),
	};
}

function stepOf(part: Part): ReplyStep[] {
	if (part.type === 'text') return part.text === '' ? [] : [{kind: 'text', text: part.text}];
	if (part.type !== 'tool' || part.state.status === 'pending') return [];
	const {input} = part.state;
	// OpenCode turns a call of an unknown tool, or one whose input is not JSON, into a call of "invalid".
	const name = part.tool === 'invalid' && typeof input.tool === 'string' ? input.tool : part.tool;
	if (name !== 'skill') return [{kind: 'tool', name, input: JSON.stringify(input)}];
	return [{kind: 'skill', name: typeof input.name === 'string' ? input.name : '(no name)'}];
}

/** Follows the events of one session, up to the end of its first reply. */
export class ReplyReader {
	private readonly parts = new Map<string, Part>();
	private readonly known: {model?: string; sent?: SentParts} = {};
	private messageId: string | undefined;
	private response: Response | undefined;
	private wasGuarded = false;

	constructor(private readonly listener: Pick<Question, 'onSteps' | 'onThinking'>) {}

	/** Returns the reply, once it has ended. */
	read(event: AgentEvent): Reply | undefined {
		if (event.type === 'system') this.known.sent = readSystemPrompt(event.text);
		if (event.type === 'request') this.wasGuarded = true;
		if (event.type === 'response') this.response = event;
		if (event.type === 'message.updated' && this.messageId === undefined) {
			this.messageId = event.info.id;
			this.known.model = `${event.info.providerID}/${event.info.modelID}`;
		}
		if (event.type === 'message.part.delta') this.extend(event.partID, event.delta);
		if (event.type === 'message.part.updated' && event.part.messageID === this.messageId) {
			if (event.part.type === 'step-finish') return this.finish(event.part);
			this.update(event.part);
		}
		if (event.type === 'session.error') return this.fail(describeError(event.error), event.error.data?.statusCode);
		if (event.type === 'session.status' && event.status.type === 'retry')
			return this.fail(event.status.message ?? 'the request failed');
		return undefined;
	}

	/** The reply of a session that was stopped, or that ended without one. */
	fail(message: string, status = this.response?.status): Reply {
		const hasBegun = this.parts.size > 0 || (status !== undefined && status < 300);
		if (hasBegun) return {...this.known, end: 'broken', message};
		return {...this.known, end: 'failed', message, status, retryAfterMs: this.response && waitOf(this.response)};
	}

	private get steps(): ReplyStep[] {
		return [...this.parts.values()].flatMap(stepOf);
	}

	private update(part: Part): void {
		this.parts.set(part.id, part);
		if (part.type === 'reasoning') this.listener.onThinking('');
		// A call whose input is still arriving is no step yet, and the text before it must not pass for a whole answer.
		else if (part.type === 'tool' && part.state.status === 'pending') return;
		else this.listener.onSteps(this.steps);
	}

	private extend(id: string, delta: string): void {
		const part = this.parts.get(id);
		if (part?.type === 'reasoning') this.listener.onThinking(delta);
		if (part?.type === 'text') this.update({...part, text: part.text + delta});
	}

	private finish(part: Finish): Reply {
		const known = {...this.known, usage: usageOf(part)};
		const unguarded = 'this OpenCode does not call the hook that holds a shot to one request';
		if (!this.wasGuarded) return {...known, end: 'failed', message: unguarded};
		const hasCalls = this.steps.some(({kind}) => kind !== 'text');
		if (part.reason === 'stop' || (part.reason === 'tool-calls' && hasCalls)) return {...known, end: 'whole'};
		return {...known, end: 'broken', message: badEnds[part.reason] ?? `the reply was not finished (${part.reason})`};
	}
}

const loadedSkillsSchema = z.array(
	z.object({name: z.string(), description: z.string().nullish(), location: z.string()}),
);

// OpenCode reads an unquoted value with a colon as text, whatever else is in it.
function quoteColons(block: string): string {
	return block.replaceAll(/^(\w+)[ \t]*:[ \t]*([^\s"'].*)$/gm, (line, key: string, value: string) =>
		value.includes(':') ? `${key}: ${JSON.stringify(value)}` : line,
	);
}

function invalidYaml(detail: string): string {
	return `its frontmatter is not valid YAML (${clip(detail, 160)}): put that value in quotes`;
}

// OpenCode reports invalid YAML only if it has tried to repair it.
function faultInText(text: string, loaded: readonly {readonly name: string}[]): string | undefined {
	const block = /^\uFEFF?---[ \t]*\n([^]*?)^---/my.exec(text.replaceAll('\r\n', '\n'))?.[1];
	if (block === undefined)
		return 'it does not start with frontmatter: put "---" on the first line, and after the last field';
	let entries: readonly YamlEntry[];
	try {
		entries = readYamlMap(quoteColons(block)) ?? [];
	} catch (error) {
		if (!(error instanceof YamlError)) throw error;
		return invalidYaml(`line ${error.line + 1}`);
	}
	const repeated = entries.find(({key}, index) => entries.findIndex((other) => other.key === key) < index);
	if (repeated) return `its frontmatter has "${repeated.key}" twice: remove one`;
	const {name, description = ''} = Object.fromEntries(entries.map(({key, value}) => [key, value]));
	if (name === undefined || name === null) return 'it has no name: add one to the frontmatter';
	if (typeof name !== 'string') return 'its name is not text in YAML: put it in quotes';
	if (typeof description !== 'string') return 'its description is not text in YAML: write one, in quotes';
	return loaded.some((other) => other.name === name) ? `another skill is also named "${name}": rename one` : undefined;
}

const sessionSchema = z.object({id: z.string()});
const messageSchema = z.object({info: z.object({model: z.object({providerID: z.string(), modelID: z.string()})})});

// These are the rules of `opencode run`, which has nobody to ask.
const permission = ['question', 'plan_enter', 'plan_exit'].map((name) => ({
	permission: name,
	pattern: '*',
	action: 'deny',
}));

/** Each shot is a session of its own. */
export class OpenCodeServer extends Connection implements Server {
	static async start(workspace: Workspace, program: Program): Promise<OpenCodeServer> {
		const server = new OpenCodeServer(workspace, program, await freePort());
		await server.whileAlive(once(server.events, 'listening'));
		await server.load();
		return server;
	}

	// A session that has a title sends no request for one.
	private async openSession(): Promise<string> {
		return sessionSchema.parse(await this.call('POST', '/session', {title: 'skillwatch', permission})).id;
	}

	/** The model that OpenCode picks for a message that names none. No request is sent. */
	async askDefaultModel(): Promise<ModelId> {
		const message = {noReply: true, parts: [{type: 'text', text: 'Which model?'}]};
		const answer = await this.call('POST', `/session/${await this.openSession()}/message`, message);
		return messageSchema.parse(answer).info.model;
	}

	async ask(question: Question): Promise<Reply> {
		const id = await this.openSession();
		const reply = await this.firstReply(id, question);
		await this.call('POST', `/session/${id}/abort`);
		await this.call('DELETE', `/session/${id}`);
		return reply;
	}

	async explain({fault, file, text}: Unlisted): Promise<string> {
		if (fault === 'name-only') return 'its description is empty: write one';
		if (fault === 'cut') return 'OpenCode reads only a part of its description as YAML: put it in quotes';
		const loaded = loadedSkillsSchema.parse(await this.call('GET', '/skill'));
		const own = loaded.find(({location}) => withSlashes(location) === withSlashes(file));
		if (own)
			return typeof own.description === 'string'
				? 'the "permission" or "tools" of your OpenCode config deny it: allow it there'
				: 'it has no description: add one to the frontmatter';
		const report = this.errors.find((message) => withSlashes(message).includes(withSlashes(file)));
		const detail = /frontmatter: (.*?):?$/m.exec(report ?? '')?.[1];
		if (detail !== undefined) return invalidYaml(detail);
		return faultInText(text, loaded) ?? 'it could not read the frontmatter: check that this is valid YAML';
	}

	private async firstReply(id: string, question: Question): Promise<Reply> {
		const {model} = this.program;
		const {prompt, signal} = question;
		const reader = new ReplyReader(question);
		if (signal.aborted) return reader.fail('cancelled');

		let isBusy = false;
		const ended = new Promise<Reply>((resolve) => {
			const stop = (reply: Reply): void => {
				this.events.off('event', follow);
				resolve(reply);
			};
			// OpenCode ignores an abort that comes before the session is busy, and would then send the request.
			const cancel = (): void => {
				if (isBusy && signal.aborted) stop(reader.fail('cancelled'));
			};
			const follow = (event: AgentEvent): void => {
				if (event.sessionID !== id) return;
				const status = event.type === 'session.status' ? event.status.type : undefined;
				isBusy ||= status === 'busy';
				const reply = reader.read(event);
				if (reply) stop(reply);
				else if (status === 'idle') stop(reader.fail('the session ended without a reply'));
				else cancel();
			};
			this.events.on('event', follow);
			signal.addEventListener('abort', cancel);
		});
		// A text part is sent as it is: only OpenCode's clients expand commands and mentions.
		await this.call('POST', `/session/${id}/prompt_async`, {model, parts: [{type: 'text', text: prompt}]});
		return this.whileAlive(ended);
	}
}
