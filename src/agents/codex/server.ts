import {join} from 'node:path';
import * as z from 'zod';
import {workFolder} from '../../core/snapshot.ts';
import {withSlashes} from '../../core/text.ts';
import type {Command} from '../../sandbox/sandbox.ts';
import type {Launch, ListingFault, Question, Reply, Server} from '../driver/driver.ts';
import {JsonRpc, refusalIn, type Incoming} from '../driver/json-rpc.ts';
import {skillsFolder} from '../driver/stage.ts';
import {initialize, isFeatureOn, listHooks, listSkills, type LoadedSkills} from './app-server.ts';
import {oneReplyThread, trustOwnHooks} from './shot-config.ts';
import type {Table} from './toml.ts';
import {TurnReader} from './turn.ts';

const longestDescription = 1024;
const threadSchema = z.object({thread: z.object({id: z.string()}), model: z.string(), approvalPolicy: z.unknown()});
const turnSchema = z.object({turn: z.object({id: z.string()})});
const fallbackSchema = z.object({summary: z.string().includes('using defaults'), details: z.string().nullish()});
const addressSchema = z.object({threadId: z.string()});

/** One `codex app-server`. Each shot is a thread of its own, which is never written to disk. */
export class CodexServer implements Server {
	private readonly turns = new Map<string, (message: Incoming) => void>();
	private readonly rpc: JsonRpc;
	private readonly cwd: string;
	private trust: Table = {};
	/** Why it uses its default settings in place of ours, if it does. */
	private fallback: string | undefined;
	private skills: Promise<LoadedSkills> | undefined;
	private omitsDescriptions: Promise<boolean> | undefined;

	private constructor(
		private readonly launch: Launch,
		command: Omit<Command, 'onLine'>,
		private readonly userConfigFile: string,
	) {
		this.cwd = join(launch.workspace.root, workFolder);
		// A request for an approval gets no answer. It ends with its turn, whereas a refusal would cut the reply short.
		this.rpc = new JsonRpc(launch.workspace, command, (message) => {
			const warning = message.method === 'configWarning' ? fallbackSchema.safeParse(message.params).data : undefined;
			this.fallback ??= warning?.details ?? warning?.summary;
			this.turns.get(addressSchema.safeParse(message.params).data?.threadId ?? '')?.(message);
		});
	}

	static async start(launch: Launch, command: Omit<Command, 'onLine'>, userConfigFile: string): Promise<Server> {
		const open = async (isLastTry: boolean): Promise<Server> => {
			const server = new CodexServer(launch, command, userConfigFile);
			await initialize(server.rpc);
			const hooks = await listHooks(server.rpc, server.cwd);
			if (server.fallback === undefined) {
				server.trust = trustOwnHooks(hooks);
				return server;
			}
			if (isLastTry) throw new Error(`it ignored its settings: ${server.fallback}`);
			// This also happens when it refreshes an expired login as it starts. The next start finds the new one.
			await server.rpc.close();
			return open(true);
		};
		return open(false);
	}

	get isUsable(): boolean {
		return this.rpc.isAlive;
	}

	async ask(question: Question): Promise<Reply> {
		const {rpc, turns, cwd, trust} = this;
		const {model} = this.launch;
		const options = {...oneReplyThread, cwd, model, config: trust, ephemeral: true, experimentalRawEvents: true};
		const started = threadSchema.parse(await rpc.request('thread/start', options));
		const threadId = started.thread.id;
		try {
			if (started.approvalPolicy !== oneReplyThread.approvalPolicy)
				throw new Error('it would run commands without asking. A managed requirements.toml may demand that');
			return await this.takeTurn(threadId, new TurnReader(question, cwd, started.model), question);
		} catch (error) {
			return {end: 'refused', message: `Codex did not take the prompt: ${refusalIn(error)}`};
		} finally {
			turns.delete(threadId);
			rpc.request('thread/unsubscribe', {threadId}).catch(() => {});
		}
	}

	async reload(): Promise<void> {
		await (this.skills = listSkills(this.rpc, this.cwd));
	}

	async explain({file, text}: {readonly file: string; readonly text: string}, fault: ListingFault): Promise<string> {
		const {rpc, cwd, userConfigFile} = this;
		const loaded = await (this.skills ??= listSkills(rpc, cwd));
		// Codex reports real paths, which may start differently.
		const isThis = ({path}: {path: string}): boolean =>
			withSlashes(path).endsWith(file.slice(file.lastIndexOf(`/${skillsFolder}/`)));
		const skill = loaded.skills.find(isThis);
		const budget = `raise max_context_tokens under [skills] in ${userConfigFile}`;
		if (fault === 'name-only')
			return (await (this.omitsDescriptions ??= isFeatureOn(rpc, 'omit_skill_descriptions')))
				? `Codex sends no descriptions, so rewording cannot change the result. To send them, set omit_skill_descriptions = false under [features] in ${userConfigFile}`
				: `the listing is over Codex's budget: remove skills, or ${budget}`;
		if (fault === 'cut')
			return Array.from(skill?.description ?? '').length > longestDescription
				? `Codex sends at most ${longestDescription} characters, and fewer when the listing is over its budget: shorten it`
				: `the listing is over Codex's budget: shorten descriptions, or ${budget}`;

		const error = loaded.errors.find(isThis);
		// For a byte order mark, Codex reports that the frontmatter is missing.
		if (error)
			return text.startsWith('\uFEFF') ? 'it has a byte order mark: remove it' : `it reports "${error.message}"`;
		if (!skill) return 'it did not find the file. It needs the name SKILL.md, in a folder that is not hidden';
		if (!skill.enabled) return 'a [[skills.config]] entry in config.toml turns it off';
		return `either its agents/openai.yaml sets allow_implicit_invocation: false, or the names alone are over the budget: ${budget}`;
	}

	private async takeTurn(threadId: string, reader: TurnReader, {prompt, signal}: Question): Promise<Reply> {
		const {rpc, turns} = this;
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
