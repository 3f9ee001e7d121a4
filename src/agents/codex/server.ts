import {join} from 'node:path';
import * as z from 'zod';
import {workFolder} from '../../core/snapshot.ts';
import {withSlashes} from '../../core/text.ts';
import type {Binary, Launch, ListingFault, Question, Reply, Server} from '../driver/driver.ts';
import {RpcError, type Incoming, type JsonRpc} from '../driver/json-rpc.ts';
import {skillsFolder} from '../driver/stage.ts';
import {connect, isFeatureOn, listHooks, listSkills, type Hook, type LoadedSkills, type Start} from './app-server.ts';
import {oneReplyThread, trustOwnHooks} from './shot-config.ts';
import type {Table} from './toml.ts';
import {TurnReader} from './turn.ts';

export type Facts = {
	readonly loaded: LoadedSkills;
	readonly omitsDescriptions: boolean;
	readonly userConfigFile: string;
};

const longestDescription = 1024;

function explainFault(
	{file, text}: {readonly file: string; readonly text: string},
	fault: ListingFault,
	{loaded, omitsDescriptions, userConfigFile}: Facts,
): string {
	// Codex reports real paths, which may start differently.
	const isThis = ({path}: {path: string}): boolean =>
		withSlashes(path).endsWith(file.slice(file.lastIndexOf(`/${skillsFolder}/`)));
	const skill = loaded.skills.find(isThis);
	const budget = `raise max_context_tokens under [skills] in ${userConfigFile}`;
	if (fault === 'name-only')
		return omitsDescriptions
			? `Codex sends no descriptions, so rewording cannot change the result. To send them, set omit_skill_descriptions = false under [features] in ${userConfigFile}`
			: `the listing is over Codex's budget: remove skills, or ${budget}`;
	if (fault === 'cut')
		return Array.from(skill?.description ?? '').length > longestDescription
			? `Codex sends at most ${longestDescription} characters, and fewer when the listing is over its budget: shorten it`
			: `the listing is over Codex's budget: shorten descriptions, or ${budget}`;

	const error = loaded.errors.find(isThis);
	// For a byte order mark, Codex reports that the frontmatter is missing.
	if (error) return text.startsWith('\uFEFF') ? 'it has a byte order mark: remove it' : `it reports "${error.message}"`;
	if (!skill) return 'it did not find the file. It needs the name SKILL.md, in a folder that is not hidden';
	if (!skill.enabled) return 'a [[skills.config]] entry in config.toml turns it off';
	return `either its agents/openai.yaml sets allow_implicit_invocation: false, or the names alone are over the budget: ${budget}`;
}

type Turns = Map<string, (message: Incoming) => void>;
type Parts = {
	readonly rpc: JsonRpc;
	readonly turns: Turns;
	readonly cwd: string;
	readonly model: string | undefined;
	readonly trust: Table;
	readonly userConfigFile: string;
};

const threadSchema = z.object({thread: z.object({id: z.string()}), model: z.string(), approvalPolicy: z.unknown()});
const turnSchema = z.object({turn: z.object({id: z.string()})});
const fallbackSchema = z.object({summary: z.string().includes('using defaults'), details: z.string().nullish()});
const addressSchema = z.object({threadId: z.string()});

/** One `codex app-server`. Each shot is a thread of its own, which is never written to disk. */
export class CodexServer implements Server {
	private skills: Promise<LoadedSkills> | undefined;
	private omitsDescriptions: Promise<boolean> | undefined;

	private constructor(private readonly parts: Parts) {}

	static async start(
		binary: Binary,
		{workspace, model}: Launch,
		start: Start,
		userConfigFile: string,
	): Promise<Server> {
		const turns: Turns = new Map();
		const cwd = join(workspace.root, workFolder);
		const open = async (isLastTry: boolean): Promise<{rpc: JsonRpc; hooks: Hook[]}> => {
			let fallback: z.infer<typeof fallbackSchema> | undefined;
			// A request for an approval gets no answer. It ends with its turn, whereas a refusal would cut the reply short.
			const rpc = await connect(binary, workspace, start, (message) => {
				if (message.method === 'configWarning') fallback ??= fallbackSchema.safeParse(message.params).data;
				turns.get(addressSchema.safeParse(message.params).data?.threadId ?? '')?.(message);
			});
			const hooks = await listHooks(rpc, cwd);
			if (!fallback) return {rpc, hooks};
			if (isLastTry) throw new Error(`it ignored its settings: ${fallback.details ?? fallback.summary}`);
			// This also happens when it refreshes an expired login as it starts. The next start finds the new one.
			await rpc.close();
			return open(true);
		};
		const {rpc, hooks} = await open(false);
		const trust = trustOwnHooks(hooks);
		return new CodexServer({rpc, turns, cwd, model, trust, userConfigFile});
	}

	get isUsable(): boolean {
		return this.parts.rpc.isAlive;
	}

	async ask(question: Question): Promise<Reply> {
		const {rpc, turns, cwd, model, trust} = this.parts;
		const options = {...oneReplyThread, cwd, model, config: trust, ephemeral: true, experimentalRawEvents: true};
		const started = threadSchema.parse(await rpc.request('thread/start', options));
		const threadId = started.thread.id;
		try {
			if (started.approvalPolicy !== oneReplyThread.approvalPolicy)
				throw new Error('it would run commands without asking. A managed requirements.toml may demand that');
			return await this.takeTurn(threadId, new TurnReader(question, cwd, started.model), question);
		} catch (error) {
			if (error instanceof RpcError)
				return {end: 'refused', message: `Codex did not take the prompt: ${error.message}`};
			throw error;
		} finally {
			turns.delete(threadId);
			rpc.request('thread/unsubscribe', {threadId}).catch(() => {});
		}
	}

	async reload(): Promise<void> {
		await (this.skills = listSkills(this.parts.rpc, this.parts.cwd));
	}

	async explain(skill: {readonly file: string; readonly text: string}, fault: ListingFault): Promise<string> {
		const {rpc, cwd, userConfigFile} = this.parts;
		const [loaded, omitsDescriptions] = await Promise.all([
			(this.skills ??= listSkills(rpc, cwd)),
			(this.omitsDescriptions ??= isFeatureOn(rpc, 'omit_skill_descriptions')),
		]);
		return explainFault(skill, fault, {loaded, omitsDescriptions, userConfigFile});
	}

	private async takeTurn(threadId: string, reader: TurnReader, {prompt, signal}: Question): Promise<Reply> {
		const {rpc, turns} = this.parts;
		if (signal.aborted) return {end: 'failed', message: 'cancelled'};
		let interrupt = (): void => {};
		const ended = new Promise<void>((resolve) =>
			turns.set(threadId, ({method, params}) => {
				reader.read(method, params);
				if (method === 'turn/completed') resolve();
				else if (reader.isDecided) interrupt();
			}),
		);
		const {turn} = turnSchema.parse(await rpc.request('turn/start', {threadId, input: [{type: 'text', text: prompt}]}));
		const stop = (): void => {
			interrupt = () => {};
			// It fails if the turn has just ended.
			rpc.request('turn/interrupt', {threadId, turnId: turn.id}).catch(() => {});
		};
		interrupt = stop;
		if (signal.aborted || reader.isDecided) stop();
		signal.addEventListener('abort', stop);
		await rpc.whileAlive(ended).finally(() => signal.removeEventListener('abort', stop));
		return reader.reply;
	}
}
