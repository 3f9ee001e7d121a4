import {join} from 'node:path';
import * as z from 'zod';
import {workFolder} from '../../core/snapshot.ts';
import {withSlashes} from '../../core/text.ts';
import {untilAborted} from '../../platform/abort.ts';
import type {Launch, Question, Reply, Server, Unlisted} from '../driver/driver.ts';
import {JsonRpc, refusalIn, type Incoming} from '../driver/json-rpc.ts';
import {skillsFolder} from '../driver/stage.ts';
import type {AgentCommand} from '../shared/agent-process.ts';
import {oneReplyThread, trustOwnHooks} from './shot-config.ts';
import type {Table} from './toml.ts';
import {TurnReader} from './turn.ts';

// What a running Codex says that it has loaded.
const skillsSchema = z.object({
	skills: z.array(
		z.object({name: z.string(), description: z.string(), path: z.string(), scope: z.string(), enabled: z.boolean()}),
	),
	errors: z.array(z.object({path: z.string(), message: z.string()})),
});
const hookSchema = z.object({
	key: z.string(),
	eventName: z.string(),
	source: z.string(),
	currentHash: z.string(),
	enabled: z.boolean(),
	isManaged: z.boolean(),
});

const featuresSchema = z.object({data: z.array(z.object({name: z.string(), enabled: z.boolean()}))});

type LoadedSkills = z.infer<typeof skillsSchema>;
export type Hook = z.infer<typeof hookSchema>;

const longestDescription = 1024;
const threadSchema = z.object({thread: z.object({id: z.string()}), model: z.string(), approvalPolicy: z.unknown()});
const turnSchema = z.object({turn: z.object({id: z.string()})});
const fallbackSchema = z.object({summary: z.string().includes('using defaults'), details: z.string().nullish()});
const addressSchema = z.object({threadId: z.string()});

/** One `codex app-server`. Each shot is a thread of its own, which is never written to disk. */
export class CodexServer extends JsonRpc implements Server {
	private readonly turns = new Map<string, (message: Incoming) => void>();
	private readonly cwd: string;
	private trust: Table = {};
	/** Why it uses its default settings in place of ours, if it does. */
	private fallback: string | undefined;
	private skills: Promise<LoadedSkills> | undefined;
	private omitsDescriptions: Promise<boolean> | undefined;

	constructor(
		private readonly launch: Pick<Launch, 'workspace' | 'model'>,
		command: AgentCommand,
		private readonly userHome: string,
	) {
		super(launch.workspace, command);
		this.cwd = join(launch.workspace.root, workFolder);
	}

	/** Starts one that is ready for shots. */
	static async start(launch: Launch, command: AgentCommand, userHome: string, mayRetry = true): Promise<Server> {
		const server = new CodexServer(launch, command, userHome);
		await server.initialize();
		const hooks = await server.listHooks();
		if (server.fallback === undefined) {
			server.trust = trustOwnHooks(hooks);
			return server;
		}
		if (!mayRetry) throw new Error(`it ignored its settings: ${server.fallback}`);
		// This also happens when it refreshes an expired login as it starts. The next start finds the new one.
		await server.close();
		return CodexServer.start(launch, command, userHome, false);
	}

	// A request for an approval gets no answer. It ends with its turn, whereas a refusal would cut the reply short.
	protected onMessage(message: Incoming): void {
		const warning = message.method === 'configWarning' ? fallbackSchema.safeParse(message.params).data : undefined;
		this.fallback ??= warning?.details ?? warning?.summary;
		this.turns.get(addressSchema.safeParse(message.params).data?.threadId ?? '')?.(message);
	}

	async initialize(): Promise<void> {
		await this.request('initialize', {
			clientInfo: {name: 'skillwatch', version: '1'},
			capabilities: {experimentalApi: true},
		});
		this.notify('initialized');
	}

	/** It also makes Codex read the files again. Without that, new threads keep the old descriptions. */
	async listSkills(): Promise<LoadedSkills> {
		const result = await this.request('skills/list', {cwds: [this.cwd], forceReload: true});
		return z.object({data: z.tuple([skillsSchema])}).parse(result).data[0];
	}

	async listHooks(): Promise<Hook[]> {
		const result = await this.request('hooks/list', {cwds: [this.cwd]});
		return z.object({data: z.tuple([z.object({hooks: z.array(hookSchema)})])}).parse(result).data[0].hooks;
	}

	private async isFeatureOn(feature: string): Promise<boolean> {
		const {data} = featuresSchema.parse(await this.request('experimentalFeature/list', {limit: 1000}));
		return data.some(({name, enabled}) => name === feature && enabled);
	}

	async ask(question: Question): Promise<Reply> {
		const {turns, cwd, trust, launch} = this;
		const options = {cwd, model: launch.model, config: trust, ephemeral: true, experimentalRawEvents: true};
		const started = threadSchema.parse(await this.request('thread/start', {...oneReplyThread, ...options}));
		const threadId = started.thread.id;
		try {
			if (started.approvalPolicy !== oneReplyThread.approvalPolicy)
				throw new Error('it would run commands without asking. A managed requirements.toml may demand that');
			return await this.takeTurn(threadId, new TurnReader(question, cwd, started.model), question);
		} catch (error) {
			return {end: 'refused', message: `Codex did not take the prompt: ${refusalIn(error)}`};
		} finally {
			turns.delete(threadId);
			this.request('thread/unsubscribe', {threadId}).catch(() => {});
		}
	}

	async reload(): Promise<void> {
		await (this.skills = this.listSkills());
	}

	async explain({fault, file, text}: Unlisted): Promise<string> {
		const userConfigFile = join(this.userHome, 'config.toml');
		const loaded = await (this.skills ??= this.listSkills());
		// Codex reports real paths, which may start differently.
		const isThis = ({path}: {path: string}): boolean =>
			withSlashes(path).endsWith(file.slice(file.lastIndexOf(`/${skillsFolder}/`)));
		const skill = loaded.skills.find(isThis);
		const budget = `raise max_context_tokens under [skills] in ${userConfigFile}`;
		if (fault === 'name-only')
			return (await (this.omitsDescriptions ??= this.isFeatureOn('omit_skill_descriptions')))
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
		if (signal.aborted) return {end: 'failed', message: 'cancelled'};
		const decided = new AbortController();
		const ended = new Promise<void>((resolve) =>
			this.turns.set(threadId, ({method, params}) => {
				reader.read(method, params);
				if (method === 'turn/completed') resolve();
				else if (reader.isDecided) decided.abort();
			}),
		);
		const {turn} = turnSchema.parse(
			await this.request('turn/start', {threadId, input: [{type: 'text', text: prompt}]}),
		);
		await untilAborted(this.whileAlive(ended), AbortSignal.any([signal, decided.signal])).catch(() => {
			// It fails if the turn has just ended.
			this.request('turn/interrupt', {threadId, turnId: turn.id}).catch(() => {});
			return this.whileAlive(ended);
		});
		return reader.reply;
	}
}
