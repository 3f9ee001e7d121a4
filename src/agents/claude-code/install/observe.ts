import {posix} from 'node:path';
import * as z from 'zod';
import {promptEvents} from '../../../core/hook-config.ts';
import type {Distribution, InstallProblem} from '../../../core/install.ts';
import {workFolder} from '../../../core/snapshot.ts';
import {clip, oneLine} from '../../../core/text.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import type {Workspace} from '../../../sandbox/sandbox.ts';
import {complaintsSchema, type Call, type Complaint, type Observation, type Scope} from './observation.ts';
import {PluginCommand} from './plugin-command.ts';
import {markedFile, markOf, marksIn, type ProjectCopy} from './project-copy.ts';
import {overridesOf, TestSession, type Tester, type Turn} from './test-session.ts';

const list = <T>(item: z.ZodType<T>): z.ZodType<T[]> => z.array(item).catch([]);
const settingsSchema = z.object({
	sources: z.array(
		z.object({
			source: z.string(),
			settings: z.object({
				permissions: z.object({allow: list(z.string())}).catch({allow: []}),
				hooks: z.record(z.string(), list(z.object({hooks: list(z.unknown())}))).catch({}),
			}),
		}),
	),
	errors: complaintsSchema,
});
const hooksSchema = z.object({hooks: z.array(z.object({event: z.string(), pluginName: z.string().optional()}))});

const scopes: Readonly<Record<string, Scope>> = {projectSettings: 'shared', localSettings: 'local'};
const canary = 'skillwatch-test';
const canaryOutput = 'the-command-ran';
const manySkills = 60;
const withReasons = new Set(['marketplace-rejected', 'plugin-not-loaded', 'hook-not-loaded']);

/** One install test: it adds the marketplace, starts a session and calls every skill. */
export class InstallObserver {
	private readonly project: string;
	private readonly command: PluginCommand;
	/** The marketplace's plugins by id, once it has been added. */
	private enabled: string[] = [];

	constructor(
		private readonly tester: Tester,
		private readonly workspace: Workspace,
		private readonly copy: ProjectCopy,
		private readonly distribution: Distribution,
	) {
		this.project = posix.join(workspace.root, workFolder);
		this.command = new PluginCommand(tester, workspace);
	}

	private get pluginFolders(): string[] {
		return this.distribution.plugins.filter(({entry}) => entry === undefined).map(({folder}) => folder);
	}

	private relative(text: string): string {
		return text.replaceAll(`${this.project}/`, '').replaceAll(this.project, '.');
	}

	private tidy({message, file, ...rest}: Complaint): Complaint {
		return {...rest, message: clip(oneLine(this.relative(message)), 600), file: file && this.relative(file)};
	}

	private async addMarketplace(): Promise<string | undefined> {
		const {marketplace} = this.distribution;
		if (!marketplace) return undefined;
		const error = await this.command.addMarketplace();
		if (error !== undefined) return this.tidy({message: error}).message;
		this.enabled = marketplace.entries.filter(({isLocal}) => isLocal).map(({name}) => `${name}@${marketplace.name}`);
		return undefined;
	}

	private start(settings: JsonObject, config?: string): Promise<TestSession> {
		const plugins = Object.fromEntries(this.enabled.map((id) => [id, true]));
		return TestSession.start(
			this.tester,
			this.workspace,
			(env) => ({...overridesOf(this.distribution, env, plugins), ...settings}),
			{pluginFolders: this.pluginFolders, config},
		);
	}

	// The project is not trusted, so its allow rules are passed on. Our own skill first shows that no command really runs.
	private async callWithCommands(allow: readonly string[]): Promise<Call[]> {
		const content = Buffer.from(`---\ndescription: A test\n---\n!\`echo ${canaryOutput}\``);
		const file = markedFile(`config/skills/${canary}/SKILL.md`, {origin: canary, hash: canary, content});
		await this.workspace.put([...this.copy.files, file]);
		const session = await this.start({permissions: {allow}});
		const {text} = await session.call([canary]);
		if (!marksIn(text).includes(markOf(canary)) || text.includes(canaryOutput)) return [];
		const {calls} = await session.call(this.copy.withCommands.map(({name}) => name));
		return calls.map((call) => this.tidyCall(call));
	}

	// A call takes Claude Code about 10 ms, so many are shared between two sessions. Each locks its own configuration.
	private async callAll(): Promise<Turn & {session: TestSession}> {
		const names = this.copy.skills.map(({name}) => name);
		const half = names.length > manySkills ? Math.ceil(names.length / 2) : names.length;
		const callIn = async (some: readonly string[], config?: string): Promise<Turn & {session: TestSession}> => {
			const session = await this.start({disableSkillShellExecution: true}, config);
			return {session, ...(await session.call(some))};
		};
		const [first, second] = await Promise.all([
			callIn(names.slice(0, half)),
			half < names.length ? callIn(names.slice(half), 'second-config') : undefined,
		]);
		second?.session.claude.kill();
		if (second && second.listed.join() !== first.listed.join()) throw new Error('two sessions listed different skills');
		return second ? {...first, calls: [...first.calls, ...second.calls], text: `${first.text}\n${second.text}`} : first;
	}

	private tidyCall(call: Call): Call {
		return call.error === undefined ? call : {...call, error: this.tidy({message: call.error}).message};
	}

	/** It throws if `claude` fails. `explain` says what has failed, so that reasons are asked for only then. */
	async run(explain: (seen: Observation) => InstallProblem[]): Promise<Observation> {
		const {timeoutMs} = this.tester;
		await this.workspace.put(this.copy.files);
		const marketplaceError = await this.addMarketplace();
		const {session, init, listed, calls, text} = await this.callAll();
		const [settings, hooks] = await Promise.all([
			session.claude.ask('get_settings', timeoutMs).then((answer) => settingsSchema.safeParse(answer).data),
			session.claude.ask('get_hooks_listing', timeoutMs).then((answer) => hooksSchema.safeParse(answer).data?.hooks),
		]);
		session.claude.kill();

		const own = settings?.sources.flatMap(({source, settings: values}) => {
			const scope = scopes[source];
			return scope ? [{scope, ...values}] : [];
		});
		const allowed = own?.flatMap(({permissions}) => permissions.allow) ?? [];
		const seen: Observation = {
			marketplaceError,
			plugins: init.plugins,
			pluginErrors: init.plugin_errors.map(({message, plugin}) => this.tidy({message, plugin})),
			reasons: [],
			settings: own?.map(({scope, hooks: events}) => ({
				scope,
				hooks: promptEvents.flatMap((event) => events[event] ?? []).flatMap((group) => group.hooks).length,
			})),
			settingsErrors: settings?.errors.map((error) => this.tidy(error)) ?? [],
			pluginHooks: hooks?.flatMap(({event, pluginName}) =>
				pluginName !== undefined && promptEvents.some((name) => name === event) ? [pluginName] : [],
			),
			hasSkillTool: init.tools?.includes('Skill') ?? true,
			listed,
			calls: calls.map((call) => this.tidyCall(call)),
			marks: marksIn(text),
			commandCalls: this.copy.withCommands.length > 0 ? await this.callWithCommands(allowed) : [],
		};
		const errors = explain(seen).filter(({id}) => withReasons.has(id));
		if (errors.length === 0) return seen;
		const reasons = await this.command.findReasons(errors, this.distribution, this.copy.files);
		return {...seen, reasons: reasons.map((reason) => this.tidy(reason))};
	}
}
