import {posix} from 'node:path';
import pTimeout from 'p-timeout';
import QuickLru from 'quick-lru';
import * as z from 'zod';
import {promptEvents} from '../../../core/hook-config.ts';
import type {InstallProblem} from '../../../core/install.ts';
import {memo} from '../../../core/memo.ts';
import {messageOf} from '../../../core/problem.ts';
import {workFolder, type Snapshot} from '../../../core/snapshot.ts';
import {clip, oneLine} from '../../../core/text.ts';
import {sharedController} from '../../../platform/abort.ts';
import {withWorkspace, type Workspace} from '../../../sandbox/sandbox.ts';
import {cachedResult} from '../../shared/test-cache.ts';
import type {Connection} from '../connect.ts';
import {untested} from './explain-plugins.ts';
import {explainInstall} from './explain.ts';
import {
	complaintsSchema,
	observationSchema,
	type Call,
	type Complaint,
	type Observation,
	type Scope,
} from './observation.ts';
import {addMarketplace, findReasons} from './plugin-command.ts';
import {copyProject, markedFile, markOf, marksIn} from './project-copy.ts';
import {callSkills, startSession, type TestRun, type Turn} from './test-session.ts';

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

/** Claude Code's words on one line, with paths that start at the project. */
function tidy({project}: TestRun, {message, file, ...rest}: Complaint): Complaint {
	const relative = (text: string): string => text.replaceAll(`${project}/`, '').replaceAll(project, '.');
	return {...rest, message: clip(oneLine(relative(message)), 600), file: file && relative(file)};
}

function tidyCalls(run: TestRun, calls: readonly Call[]): Call[] {
	return calls.map((call) => ({...call, error: call.error && tidy(run, {message: call.error}).message}));
}

// The project is not trusted, so its allow rules are passed on. Our own skill first shows that no command really runs.
async function callWithCommands(run: TestRun, enabled: readonly string[], allow: readonly string[]): Promise<Call[]> {
	const {workspace, copy, timeoutMs} = run;
	const content = Buffer.from(`---\ndescription: A test\n---\n!\`echo ${canaryOutput}\``);
	const file = markedFile(`config/skills/${canary}/SKILL.md`, {origin: canary, hash: canary, content});
	await workspace.put([...copy.files, file]);
	const claude = await startSession(run, enabled, {permissions: {allow}});
	const {text} = await callSkills(claude, [canary], timeoutMs);
	if (!marksIn(text).includes(markOf(canary)) || text.includes(canaryOutput)) return [];
	const names = copy.withCommands.map(({name}) => name);
	return tidyCalls(run, (await callSkills(claude, names, timeoutMs)).calls);
}

// A call takes Claude Code about 10 ms, so many are shared between two sessions. Each locks its own configuration.
async function callAll(run: TestRun, enabled: readonly string[]): Promise<Turn> {
	const names = run.copy.skills.map(({name}) => name);
	const callIn = async (some: readonly string[], config?: string): Promise<Turn> =>
		callSkills(await startSession(run, enabled, {disableSkillShellExecution: true}, config), some, run.timeoutMs);
	if (names.length <= manySkills) return callIn(names);
	const half = Math.ceil(names.length / 2);
	const [first, second] = await Promise.all([callIn(names.slice(0, half)), callIn(names.slice(half), 'second-config')]);
	second.claude.kill();
	if (second.listed.join() !== first.listed.join()) throw new Error('two sessions listed different skills');
	return {...first, calls: [...first.calls, ...second.calls], text: `${first.text}\n${second.text}`};
}

/**
 * Adds the marketplace, starts a session and calls every skill. It throws if `claude` fails. `explain` says what has
 * failed, so that reasons are asked for only then.
 */
async function observe(run: TestRun, explain: (seen: Observation) => InstallProblem[]): Promise<Observation> {
	const {workspace, copy, distribution, timeoutMs} = run;
	const {marketplace} = distribution;
	await workspace.put(copy.files);
	const refusal = marketplace && (await addMarketplace(run));
	const entries = refusal === undefined ? (marketplace?.entries ?? []) : [];
	const enabled = entries.filter(({isLocal}) => isLocal).map(({name}) => `${name}@${marketplace?.name}`);
	const {claude, init, listed, calls, text} = await callAll(run, enabled);
	const [settings, hooks] = await Promise.all([
		claude.ask('get_settings', timeoutMs).then((answer) => settingsSchema.safeParse(answer).data),
		claude.ask('get_hooks_listing', timeoutMs).then((answer) => hooksSchema.safeParse(answer).data?.hooks),
	]);
	claude.kill();

	const own = settings?.sources.flatMap(({source, settings: values}) => {
		const scope = scopes[source];
		return scope ? [{scope, ...values}] : [];
	});
	const allowed = own?.flatMap(({permissions}) => permissions.allow) ?? [];
	const seen: Observation = {
		marketplaceError: refusal && tidy(run, {message: refusal}).message,
		plugins: init.plugins,
		pluginErrors: init.plugin_errors.map(({message, plugin}) => tidy(run, {message, plugin})),
		reasons: [],
		settings: own?.map(({scope, hooks: events}) => ({
			scope,
			hooks: promptEvents.flatMap((event) => events[event] ?? []).flatMap((group) => group.hooks).length,
		})),
		settingsErrors: settings?.errors.map((error) => tidy(run, error)) ?? [],
		pluginHooks: hooks?.flatMap(({event, pluginName}) =>
			pluginName !== undefined && promptEvents.some((name) => name === event) ? [pluginName] : [],
		),
		hasSkillTool: init.tools?.includes('Skill') ?? true,
		listed,
		calls: tidyCalls(run, calls),
		marks: marksIn(text),
		commandCalls: copy.withCommands.length > 0 ? await callWithCommands(run, enabled, allowed) : [],
	};
	const errors = explain(seen).filter(({id}) => withReasons.has(id));
	if (errors.length === 0) return seen;
	const reasons = await findReasons(run, errors);
	return {...seen, reasons: reasons.map((reason) => tidy(run, reason))};
}

// Raise it when the test changes, so that cached results are not used.
const revision = 1;

/** Tests a project as its users get it, once for each state of the files that the result depends on. */
export class InstallTester {
	private readonly observations = new QuickLru<string, Promise<Observation>>({maxSize: 32});
	private readonly closing = sharedController();

	constructor(private readonly connection: Connection) {}

	/** It never rejects: a test that could not be made is a warning. */
	async test(snapshot: Snapshot): Promise<InstallProblem[]> {
		const {distribution} = snapshot;
		if (!distribution || snapshot.skills.length + distribution.files.length === 0) return [];
		const {connection} = this;
		const {binary, local, policy, settings} = connection;
		const {signal} = this.closing;
		const copy = copyProject(snapshot, distribution);
		const explain = (seen: Observation): InstallProblem[] => explainInstall({seen, snapshot, distribution, policy});
		const observeIn = async (opened: Workspace): Promise<Observation> => {
			signal.throwIfAborted();
			const start: Workspace['start'] = (command) => {
				signal.throwIfAborted();
				return opened.start(command);
			};
			const project = posix.join(opened.root, workFolder);
			const timeoutMs = Math.max(settings.timeout * 1000, 10_000);
			const run = {connection, workspace: {...opened, start}, copy, distribution, project, timeoutMs};
			return pTimeout(observe(run, explain), {milliseconds: Number.POSITIVE_INFINITY, signal});
		};
		const name = {kind: 'install', binary, inputs: [revision, copy.key, policy]};
		const observation = memo(this.observations, copy.key, () =>
			cachedResult(name, observationSchema, () => withWorkspace(local, observeIn)),
		);
		return observation.then(explain, (error: unknown) => (signal.aborted ? [] : [untested('.', messageOf(error))]));
	}

	async close(): Promise<void> {
		this.closing.abort();
		await Promise.allSettled(this.observations.values());
	}
}
