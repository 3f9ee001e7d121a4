import {posix} from 'node:path';
import * as z from 'zod';
import type {Distribution} from '../../../core/install.ts';
import {unique} from '../../../core/lists.ts';
import {workFolder} from '../../../core/snapshot.ts';
import {clip, oneLine, parseJson} from '../../../core/text.ts';
import {promptEvents} from '../../../core/wiring.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import {runIn} from '../../../sandbox/run-once.ts';
import type {Workspace} from '../../../sandbox/sandbox.ts';
import {loopbackVariables} from '../auth/environment.ts';
import type {Call, Complaint, Observation, Scope} from './observation.ts';
import {markedFile, markOf, marksIn, type ProjectCopy} from './project-copy.ts';
import {overridesOf, TestSession, testVariables, type Tester} from './test-session.ts';

const list = <T>(item: z.ZodType<T>): z.ZodType<T[]> => z.array(item).catch([]);
const errorsSchema = list(z.object({file: z.string().optional(), path: z.string().optional(), message: z.string()}));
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
	errors: errorsSchema,
});
const hooksSchema = z.object({hooks: z.array(z.object({event: z.string(), pluginName: z.string().optional()}))});
const validatedSchema = z.object({file: z.string(), errors: errorsSchema});
const validationSchema = z.object({
	manifest: validatedSchema.nullish().catch(undefined),
	contents: list(validatedSchema),
});
const installedSchema = list(z.object({id: z.string(), errors: list(z.string())}));

const scopes: Readonly<Record<string, Scope>> = {projectSettings: 'shared', localSettings: 'local'};
const canary = 'skillwatch-test';
const canaryOutput = 'the-command-ran';
const mostValidations = 5;

/** One install test: it adds the marketplace, starts a session and calls every skill. */
class Observer {
	private readonly project: string;
	/** The marketplace's plugins by id, once it has been added. */
	private enabled: string[] = [];

	constructor(
		private readonly tester: Tester,
		private readonly workspace: Workspace,
		private readonly copy: ProjectCopy,
		private readonly distribution: Distribution,
	) {
		this.project = posix.join(workspace.root, workFolder);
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

	// These commands start outside the project, so that they do not read its settings.
	private async plugin(...args: string[]): Promise<{ok: boolean; stdout: string; stderr: string}> {
		const {program, loopback, timeoutMs} = this.tester;
		const route = loopback.route();
		const env = {...testVariables(this.tester, this.workspace), ...loopbackVariables(route.url, false)};
		const done = await runIn(this.workspace, {program, args: ['plugin', ...args], env, folder: '.'}, timeoutMs);
		route.close();
		if (!done.ok && done.stdout + done.stderr === '') throw new Error(`"claude plugin ${args[0]}" ${done.how}`);
		return done;
	}

	private async addMarketplace(): Promise<string | undefined> {
		const {marketplace} = this.distribution;
		if (!marketplace) return undefined;
		const {ok, stdout, stderr} = await this.plugin('marketplace', 'add', this.project);
		if (!ok) return this.tidy({message: (stderr || stdout).replace(/^[^]*?Failed to add marketplace: /, '')}).message;
		this.enabled = marketplace.entries.filter(({isLocal}) => isLocal).map(({name}) => `${name}@${marketplace.name}`);
		return undefined;
	}

	private start(settings: JsonObject): Promise<TestSession> {
		const plugins = Object.fromEntries(this.enabled.map((id) => [id, true]));
		return TestSession.start(
			this.tester,
			this.workspace,
			(env) => ({...overridesOf(this.distribution, env, plugins), ...settings}),
			this.pluginFolders,
		);
	}

	private async validate(folder: string): Promise<Complaint[]> {
		const {stdout} = await this.plugin('validate', '--json', posix.join(this.project, folder));
		const {manifest, contents = []} = validationSchema.safeParse(parseJson(stdout)).data ?? {};
		return [...(manifest ? [manifest] : []), ...contents].flatMap(({file, errors}) =>
			errors.map((error) => ({...error, file})),
		);
	}

	private async listErrors(): Promise<Complaint[]> {
		const {stdout} = await this.plugin('list', '--json');
		return installedSchema
			.parse(parseJson(stdout))
			.flatMap(({id, errors}) => errors.map((message) => ({plugin: id, message})));
	}

	private async findReasons(failedFolders: readonly string[]): Promise<Complaint[]> {
		const folders = unique([...(this.distribution.marketplace ? ['.'] : []), ...failedFolders]);
		const asked = [...folders.slice(0, mostValidations).map((folder) => this.validate(folder)), this.listErrors()];
		return (await Promise.all(asked)).flat().map((complaint) => this.tidy(complaint));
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

	private tidyCall(call: Call): Call {
		return call.error === undefined ? call : {...call, error: this.tidy({message: call.error}).message};
	}

	async run(): Promise<Observation> {
		const {timeoutMs} = this.tester;
		await this.workspace.put(this.copy.files);
		const marketplaceError = await this.addMarketplace();
		const session = await this.start({disableSkillShellExecution: true});
		const {init, listed, calls, text} = await session.call(this.copy.skills.map(({name}) => name));
		const [settings, hooks] = await Promise.all([
			session.claude.ask('get_settings', timeoutMs).then((answer) => settingsSchema.safeParse(answer).data),
			session.claude.ask('get_hooks_listing', timeoutMs).then((answer) => hooksSchema.safeParse(answer).data?.hooks),
		]);
		session.claude.kill();

		const own = settings?.sources.flatMap(({source, settings: values}) => {
			const scope = scopes[source];
			return scope ? [{scope, ...values}] : [];
		});
		const isLoaded = (id: string): boolean => init.plugins.some(({source}) => source === id);
		const failed = this.distribution.plugins.filter(({name}) => !init.plugins.some((plugin) => plugin.name === name));
		const hasFailed = marketplaceError !== undefined || failed.length > 0 || !this.enabled.every(isLoaded);
		const [reasons, commandCalls] = await Promise.all([
			hasFailed ? this.findReasons(failed.flatMap(({entry, folder}) => (entry === undefined ? [folder] : []))) : [],
			this.copy.withCommands.length > 0
				? this.callWithCommands(own?.flatMap(({permissions}) => permissions.allow) ?? [])
				: [],
		]);
		return {
			marketplaceError,
			plugins: init.plugins,
			pluginErrors: init.plugin_errors.map(({message, plugin}) => this.tidy({message, plugin})),
			reasons,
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
			commandCalls,
		};
	}
}

/** It throws if `claude` fails. */
export function observeInstall(...given: ConstructorParameters<typeof Observer>): Promise<Observation> {
	return new Observer(...given).run();
}
