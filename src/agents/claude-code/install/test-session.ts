import {posix} from 'node:path';
import * as z from 'zod';
import type {Distribution, InstallProblem} from '../../../core/install.ts';
import {unique} from '../../../core/lists.ts';
import {defaultModel} from '../../../core/settings.ts';
import {workFolder} from '../../../core/snapshot.ts';
import {parseJson} from '../../../core/text.ts';
import {commandSetting} from '../../../project/claude-settings.ts';
import {asObject, parseClaudeJson, type JsonObject} from '../../../project/files/json-file.ts';
import {manifestPath} from '../../../project/skills/plugin.ts';
import {valuesOf} from '../../../project/trust/config-items.ts';
import {runIn, type Finished, type Workspace} from '../../../sandbox/sandbox.ts';
import {generatedJson} from '../../shared/staged-files.ts';
import type {Variables} from '../../shared/variables.ts';
import {loopbackVariables, readEnvironment} from '../auth/environment.ts';
import {setsProvider} from '../auth/policy.ts';
import type {Connection} from '../connect.ts';
import {callOf, openRoute, requireLoopback, say} from '../loopback.ts';
import {ClaudeProcess, streamFlags} from '../protocol/claude-process.ts';
import {hasTools, readRequest, textsOf, type ModelRequest} from '../protocol/model-request.ts';
import {blocksOf, parentOf, type RecordOf, type StreamRecord} from '../protocol/records.ts';
import {complaintsSchema, type Call, type Complaint} from './observation.ts';
import {marksIn, type ProjectCopy} from './project-copy.ts';

/** One install test. */
export type TestRun = {
	readonly connection: Connection;
	readonly workspace: Workspace;
	readonly copy: ProjectCopy;
	readonly distribution: Distribution;
	/** The copy's folder, as processes see it. */
	readonly project: string;
};

export type Turn = {
	readonly init: RecordOf<'init'>;
	readonly listed: string[];
	readonly calls: Call[];
	/** All the text that the calls loaded. */
	readonly text: string;
};

// These switch parts of Claude Code off. Any other variable could start a program or send a request elsewhere.
const keptVariable = /^(?:CLAUDE_CODE_(?:SIMPLE|SAFE_MODE|DISABLE_\w+)|DISABLE_\w+)$/;

/** Claude Code hands each shell command to the prefix, so after its permission check the command does not run. */
function testVariables({workspace: {root}}: TestRun): Variables {
	return {
		// Nothing that the project sets is in it.
		...readEnvironment({env: {}, projectNames: [], helpers: {}}, []).base,
		CLAUDE_CONFIG_DIR: posix.join(root, 'config'),
		CLAUDE_CODE_PLUGIN_CACHE_DIR: posix.join(root, 'plugin-data'),
		CLAUDE_CODE_SHELL_PREFIX: 'true',
	};
}

function allSetTo(keys: readonly string[], value: unknown): JsonObject {
	return Object.fromEntries(keys.map((key) => [key, value]));
}

/** Settings that outrank the project's wherever those would run a command or download a plugin. */
function overridesOf({files, settings}: Distribution, env: Variables, enabled: readonly string[]): JsonObject {
	const layers = files
		.filter(({origin}) => origin === settings.shared || origin === settings.local)
		.map(({content, origin}) => valuesOf(origin, content));
	const keysOf = (key?: string): string[] =>
		layers.flatMap((layer) => Object.keys((key === undefined ? layer : asObject(layer[key])) ?? {}));
	const helpers = keysOf().filter(
		(key) => commandSetting.test(key) && layers.some((layer) => typeof layer[key] === 'string'),
	);
	const variables = keysOf('env').filter((name) => !keptVariable.test(name));
	// The workspace gives the process a temporary folder of its own.
	const {TMPDIR: _posix, TEMP: _temp, TMP: _tmp, ...kept} = env;
	return {
		...allSetTo(helpers, ''),
		env: {...allSetTo(variables, ''), ...kept},
		enabledPlugins: {...allSetTo(keysOf('enabledPlugins'), false), ...allSetTo(enabled, true)},
		disableAllHooks: true,
	};
}

function textOf(content: unknown): string {
	if (typeof content === 'string') return content;
	return Array.isArray(content) ? content.map((block) => textOf(asObject(block)?.text)).join('\n') : '';
}

function readCalls(records: readonly StreamRecord[]): Pick<Turn, 'calls' | 'text'> {
	const calls = new Map<string | undefined, Call>();
	const texts: string[] = [];
	let last: Call | undefined;
	for (const record of records) {
		for (const {type, id, input, tool_use_id: answered, is_error: failed, content, text = ''} of blocksOf(record)) {
			if (type === 'tool_use') calls.set(id, {name: String(asObject(input)?.skill)});
			if (type === 'tool_result') last = calls.get(answered);
			if (last && failed) last.error = textOf(content).replaceAll(/<\/?tool_use_error>/g, '');
			if (type !== 'text' || record.type !== 'user') continue;
			texts.push(text);
			// A skill that runs in a subagent has its text before its result.
			const call = calls.get(parentOf(record)) ?? last;
			if (call) call.loaded ??= marksIn(text).at(-1);
		}
	}
	return {calls: [...calls.values()], text: texts.join('\n')};
}

/**
 * Starts a `claude` in the copy of the project. `enabled` has the ids of the marketplace's plugins, once it has been added.
 * The workspace's end is the process's too.
 */
export async function startSession(run: TestRun, enabled: string[], settings: JsonObject): Promise<ClaudeProcess> {
	const {connection, workspace, distribution, project} = run;
	const {binary, policy, loopback, startMs} = connection;
	const route = openRoute(loopback);
	// The recorder serves no other host, so a marketplace that the project declares is not downloaded.
	// It must not be the route's own URL, by which `requireLoopback` tells where requests go.
	const proxies = {HTTPS_PROXY: loopback.origin, https_proxy: loopback.origin, GIT_ALLOW_PROTOCOL: 'none'};
	const env = {...testVariables(run), ...proxies, ...loopbackVariables(route.url, setsProvider(policy))};
	const unlisted = distribution.plugins.filter(({entry}) => entry === undefined);
	const args = [
		...streamFlags,
		...'--no-session-persistence --permission-mode default --allowedTools Skill --max-turns 1 --model'.split(' '),
		defaultModel,
		'--settings',
		JSON.stringify({...overridesOf(distribution, env, enabled), ...settings}),
		...unlisted.flatMap(({folder}) => ['--plugin-dir', posix.join(project, folder)]),
	];
	// A request with every skill's text in it must not make Claude Code summarize the conversation.
	const command = {program: binary.path, args, env: {...env, DISABLE_COMPACT: '1'}, folder: workFolder};
	const claude = new ClaudeProcess(workspace, command, {route, policy, timeoutMs: startMs});
	await claude.initialize();
	await requireLoopback(claude, connection);
	return claude;
}

function sendPrompt(claude: ClaudeProcess): Promise<StreamRecord[]> {
	const records: StreamRecord[] = [];
	let timer: NodeJS.Timeout | undefined;
	const ended = new Promise<StreamRecord[]>((resolve, reject) => {
		timer = setTimeout(() => reject(new Error('timed out: claude did not finish')), claude.timeoutMs);
		claude.send('Hello', (record) => {
			records.push(record);
			timer?.refresh();
			if (record.type === 'result') resolve(records);
		});
	});
	return claude.whileAlive(ended).finally(() => clearTimeout(timer));
}

/** Has the loopback model call each of these skills in one reply. */
export async function callSkills(claude: ClaudeProcess, names: readonly string[]): Promise<Turn> {
	const uses = names.map((skill) => callOf('Skill', {skill}));
	let first: ModelRequest | undefined;
	// Older versions do not stream the text of a skill that runs in a subagent, but the subagent's request has it.
	const sent: string[] = [];
	if (claude.route)
		claude.route.respond = (request) => {
			const isFirst = !first && hasTools(request);
			if (isFirst) first = request;
			else sent.push(...request.messages.flatMap(({content}) => textsOf(content)));
			return isFirst && uses.length > 0 ? uses : say('OK');
		};
	const records = await sendPrompt(claude);
	const init = records.find((record) => record.type === 'init');
	const result = records.find((record) => record.type === 'result');
	if (!first || !init) throw new Error(result?.result || 'claude sent no request');
	const {calls, text} = readCalls(records);
	if (calls.length < names.length) throw new Error('claude did not make every call');
	const listed = readRequest(first).listing.map(({name}) => name);
	return {init, listed, calls, text: [text, ...sent].join('\n')};
}

const validatedSchema = z.object({
	file: z.string(),
	type: z.string().catch(''),
	errors: complaintsSchema,
	warnings: complaintsSchema,
});
const validationSchema = z.object({
	manifest: validatedSchema.nullish().catch(undefined),
	contents: z.array(validatedSchema).catch([]),
});

const mostValidations = 5;

// It starts outside the project, so that it does not read the project's settings.
async function runPlugin(run: TestRun, ...args: string[]): Promise<Finished> {
	const {binary, loopback, startMs} = run.connection;
	const env = {...testVariables(run), ...loopbackVariables(loopback.origin, false)};
	const command = {program: binary.path, args: ['plugin', ...args], env, folder: '.'};
	const done = await runIn(run.workspace, command, startMs);
	return done.ok || done.stdout + done.stderr !== '' ? done : Promise.reject(new Error(`claude ${done.how}`));
}

/** Returns why that failed, if it did. A crash is no fault of the marketplace, and throws. */
export async function addMarketplace(run: TestRun): Promise<string | undefined> {
	const {ok, stdout, stderr} = await runPlugin(run, 'marketplace', 'add', run.project);
	const [, reason] =
		/(?:Failed to add marketplace:|✘)(?!.*Failed to add marketplace:)([^]*)/.exec(stdout + stderr) ?? [];
	if (!ok && reason === undefined) throw new Error(stderr || stdout);
	return ok ? undefined : reason;
}

async function validate(run: TestRun, folder: string): Promise<Complaint[]> {
	const {stdout} = await runPlugin(run, 'validate', '--json', folder);
	const {manifest, contents = []} = validationSchema.safeParse(parseJson(stdout)).data ?? {};
	// A hook that is ignored is only a warning there.
	return [...(manifest ? [manifest] : []), ...contents].flatMap(({file, type, errors, warnings}) =>
		type === 'hooks'
			? [...errors, ...warnings].map(({message}) => ({file, message}))
			: errors.map((error) => ({...error, file})),
	);
}

/** Asks `plugin validate` about the files with these errors. */
export async function findReasons(run: TestRun, errors: readonly InstallProblem[]): Promise<Complaint[]> {
	const {plugins, marketplace, settings, files} = run.distribution;
	const failed = plugins.filter(({name, folder}) =>
		errors.some(
			({file, skills = []}) => file.startsWith(`${folder}/`) || folder === '' || skills[0]?.startsWith(`${name}:`),
		),
	);
	const folders = unique([...(marketplace ? [''] : []), ...failed.map(({folder}) => folder)]);
	// A settings file cannot be validated, but its hooks can, as those of a plugin.
	const hooked = files.filter(
		({origin}) => Object.values(settings).includes(origin) && errors.some(({file}) => file === origin),
	);
	const wrappers = hooked.flatMap(({origin, content}, index) => [
		generatedJson(`hooks-${index}/${manifestPath}`, {name: `hooks-${index}`}),
		generatedJson(`hooks-${index}/hooks/hooks.json`, {hooks: parseClaudeJson(content, origin).value.hooks}),
	]);
	await run.workspace.put([...run.copy.files, ...wrappers]);
	const asked = [
		...folders.slice(0, mostValidations).map((folder) => validate(run, posix.join(run.project, folder))),
		...hooked.map(async ({origin}, index) =>
			(await validate(run, `${run.workspace.root}/hooks-${index}`)).map(({message}) => ({message, file: origin})),
		),
	];
	return (await Promise.all(asked)).flat();
}
