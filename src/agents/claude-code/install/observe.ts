import {posix} from 'node:path';
import * as z from 'zod';
import {promptEvents} from '../../../core/hook-config.ts';
import type {InstallProblem} from '../../../core/install.ts';
import {messageOf} from '../../../core/problem.ts';
import {workFolder, type Snapshot} from '../../../core/snapshot.ts';
import {clip, oneLine} from '../../../core/text.ts';
import {withWorkspace, type Workspace} from '../../../sandbox/sandbox.ts';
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
import {copyProject, markedFile, markOf, marksIn} from './project-copy.ts';
import {addMarketplace, callSkills, findReasons, startSession, type TestRun} from './test-session.ts';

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
async function callWithCommands(run: TestRun, enabled: string[], allow: readonly string[]): Promise<Call[]> {
	const {workspace, copy} = run;
	const content = Buffer.from(`---\ndescription: A test\n---\n!\`echo ${canaryOutput}\``);
	const file = markedFile(`config/skills/${canary}/SKILL.md`, {origin: canary, hash: canary, content});
	await workspace.put([...copy.files, file]);
	const claude = await startSession(run, enabled, {permissions: {allow}});
	const {text} = await callSkills(claude, [canary]);
	if (!marksIn(text).includes(markOf(canary)) || text.includes(canaryOutput)) return [];
	return tidyCalls(run, (await callSkills(claude, copy.withCommands)).calls);
}

/**
 * Adds the marketplace, starts a session and calls every skill. It throws if `claude` fails. `explain` says what has
 * failed, so that reasons are asked for only then.
 */
async function observe(run: TestRun, explain: (seen: Observation) => InstallProblem[]): Promise<Observation> {
	const {workspace, copy, distribution} = run;
	const {marketplace} = distribution;
	await workspace.put(copy.files);
	const refusal = marketplace && (await addMarketplace(run));
	const entries = refusal === undefined ? (marketplace?.entries ?? []) : [];
	const enabled = entries.filter(({isLocal}) => isLocal).map(({name}) => `${name}@${marketplace?.name}`);
	const claude = await startSession(run, enabled, {disableSkillShellExecution: true});
	const {init, listed, calls, text} = await callSkills(claude, copy.names);
	const settings = settingsSchema.safeParse(await claude.ask('get_settings')).data;
	const hooks = hooksSchema.safeParse(await claude.ask('get_hooks_listing')).data?.hooks;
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

/**
 * Tests a project as its users get it, once for each state of the files that the result depends on. It never rejects: a
 * test that could not be made is a warning.
 */
export async function testInstall(connection: Connection, snapshot: Snapshot): Promise<InstallProblem[]> {
	const {distribution} = snapshot;
	if (!distribution || snapshot.skills.length + distribution.files.length === 0) return [];
	const {cache, local, policy} = connection;
	const copy = copyProject(snapshot, distribution);
	const explain = (seen: Observation): InstallProblem[] => explainInstall({seen, snapshot, distribution, policy});
	const observeIn = (workspace: Workspace): Promise<Observation> =>
		observe({connection, workspace, copy, distribution, project: posix.join(workspace.root, workFolder)}, explain);
	const test = {kind: 'install', schema: observationSchema, inputs: [revision, copy.key, policy]};
	const observation = cache.get(test, () => withWorkspace(local, observeIn));
	return observation.then(explain, (error: unknown) => (local.isClosed ? [] : [untested('.', messageOf(error))]));
}
