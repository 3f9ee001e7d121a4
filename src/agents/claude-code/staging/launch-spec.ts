import {posix} from 'node:path';
import {offlineModel} from '../../../core/arm.ts';
import {hashOf} from '../../../core/hash.ts';
import {workFolder} from '../../../core/snapshot.ts';
import type {StagedFile} from '../../../core/staging.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import {slotsFolder} from '../../../sandbox/slots.ts';
import {LoopbackServer} from '../../shared/loopback-server.ts';
import {filesKey, generatedFile} from '../../shared/staged-files.ts';
import type {Variables} from '../../shared/variables.ts';
import {loopbackVariables, type Environment} from '../auth/environment.ts';
import type {LoginAccess} from '../auth/login.ts';
import {setsProvider} from '../auth/policy.ts';
import type {Connection} from '../connect.ts';
import {openRoute} from '../loopback.ts';
import {replay} from '../mcp/replay.ts';
import type {EffortLookup} from '../model-defaults.ts';
import {hasSessionStart} from '../pool/reuse.ts';
import type {LaunchSpec} from '../pool/worker-pool.ts';
import {ClaudeProcess} from '../protocol/claude-process.ts';
import {requireLoopback} from '../verify/loopback-check.ts';
import {claudeArguments, grantsMoreThanReading, taskSettings, type LaunchConfig} from './arguments.ts';
import {guardSettings, refuseMessages, ToolGate, withoutMemoryAbove} from './guard.ts';
import {homeMounts} from './mounts.ts';
import {gitVariables} from './repository.ts';
import {sessionSettings, sessionVariables} from './session.ts';
import {copyForProcess, userConfigFolder} from './user-config.ts';

export type Launcher = {
	readonly connection: Connection;
	/** The `claude` of the machine on which it runs. */
	readonly program: string;
	readonly environment: Environment;
	readonly helpers: JsonObject;
	/** Whether it runs in this machine's sandbox, where the user's folders must be opened to it. */
	readonly isSandboxed: boolean;
	readonly efforts: EffortLookup;
	/** From `readUserConfig`. */
	readonly userConfig: readonly StagedFile[];
	/** Set only where the stored login pays. No other process can find it, so none refreshes it. */
	readonly login?: LoginAccess;
	/** Set to keep the process on this machine; left out, it goes to the user's provider. */
	readonly loopback?: LoopbackServer;
	readonly extraSettings?: JsonObject;
};

const settingsFile = 'guard.json';

function hasKeyIn(provider: Variables): boolean {
	return Boolean(provider.ANTHROPIC_API_KEY || provider.ANTHROPIC_AUTH_TOKEN || provider.CLAUDE_CODE_OAUTH_TOKEN);
}

/** Whether it starts from an empty configuration, and not from a copy of the user's. Stored fingerprints depend on this. */
function hasOwnState({model, task}: LaunchConfig, {environment, helpers}: Launcher): boolean {
	const hasCredential = hasKeyIn(environment.provider) || Boolean(helpers.apiKeyHelper);
	return model === offlineModel || (task?.kind === 'answer' && hasCredential);
}

/** The files and the command line of an arm. Nothing secret goes on the command line. */
export function launchSpecOf(config: LaunchConfig, launcher: Launcher): LaunchSpec {
	const {connection, program, environment, helpers, userConfig, login, loopback, extraSettings} = launcher;
	const {root, policy, fleet} = connection;
	const {staging, model, turns, task, session} = config;
	const guard = {
		...(task ? taskSettings(task) : guardSettings(turns)),
		...refuseMessages,
		...sessionSettings(session),
		...(staging.withMemory && !fleet && withoutMemoryAbove(slotsFolder(root))),
		...extraSettings,
	};
	const ownState = hasOwnState(config, launcher);
	const configFolder = ownState ? 'config' : userConfigFolder;
	const overManaged = setsProvider(policy);
	// A hook may keep state there, and any credential but a key may be refreshed there.
	const hasKey = loopback !== undefined || hasKeyIn(environment.provider);
	const usesHome = !ownState && !(staging.stateless && hasKey);

	const mentioned = staging.mentions?.prompts.map(staging.mentions.of) ?? [];
	const attached = [...mentioned.flatMap(({entries}) => entries), ...mentioned.flatMap(({files}) => files)];
	const files = [
		...new Map([...attached, ...staging.files].map((file) => [file.path, file])).values(),
		...(ownState ? [] : userConfig),
		...(loopback ? [] : [generatedFile(settingsFile, JSON.stringify({...guard, ...helpers}))]),
	];
	// A SessionStart hook has run before any prompt, and may have read any file.
	const atStart = hasSessionStart(staging) && !extraSettings?.disableAllHooks ? staging.id : staging.startKey;
	const startKey = hashOf(atStart, model, turns, task, session, environment, helpers, extraSettings, !loopback);
	return {
		id: hashOf(staging.id, startKey, filesKey(attached)),
		startKey,
		files,
		beforeStart: login?.beforeStart,
		async prepare(claude, timeoutMs) {
			await claude.initialize(timeoutMs, staging.servers && replay(await staging.servers.record()));
			await requireLoopback(claude, connection, timeoutMs);
			const effortLevel = await launcher.efforts.ask(config, claude.model ?? model, environment.base, timeoutMs);
			if (effortLevel) await claude.control('apply_flag_settings', timeoutMs, {settings: {effortLevel}});
		},
		launch(stage, conversation) {
			const route = loopback && openRoute(loopback);
			const access = route ? loopbackVariables(route.url, overManaged) : environment.provider;
			const settings = route ? JSON.stringify({...guard, env: access}) : posix.join(stage.root, settingsFile);
			// A skill that loads is counted in the state, and would change the listing of the other processes.
			const own = turns > 1 && !task ? copyForProcess(stage, configFolder, ownState ? [] : userConfig) : undefined;
			const env = {
				...environment.base,
				...access,
				...sessionVariables(session),
				// A person's session with an MCP server has a tool for its background tasks.
				...(staging.servers && session?.kind === 'interactive' && {CLAUDE_AUTO_BACKGROUND_TASKS: '1'}),
				...(staging.isRepository && gitVariables(environment.base)),
				...(task?.kind === 'answer' && task.env),
				...login?.env,
				CLAUDE_CONFIG_DIR: posix.join(stage.root, own?.folder ?? configFolder),
				// The system prompt names the memory's folder, and the prompt cache needs one text for all processes.
				...(own && {CLAUDE_CODE_REMOTE_MEMORY_DIR: posix.join(stage.root, configFolder)}),
				...(conversation?.kind === 'record' && {
					CLAUDE_CONFIG_DIR: posix.join(stage.root, conversation.folder, 'config'),
				}),
				// A compaction would be a second paid request, and would change the history.
				...(conversation && {DISABLE_AUTO_COMPACT: '1'}),
				...(!staging.withMemory && {CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1'}),
				// A plugin's hooks need a folder for its data, which must not be the user's own.
				CLAUDE_CODE_PLUGIN_CACHE_DIR: posix.join(stage.root, 'plugin-data'),
				// For hooks that list the skills or call `claude` themselves.
				SKILLWATCH_CLAUDE: program,
				SKILLWATCH_SETTINGS: settings,
				SKILLWATCH_PLUGINS: JSON.stringify(staging.plugins.map((folder) => posix.join(stage.root, folder))),
			};
			const command = {
				program,
				args: claudeArguments(config, stage.root, settings, conversation),
				env,
				folder: workFolder,
				locks: login?.locks,
				hidesProject: grantsMoreThanReading(task),
				mounts: usesHome && launcher.isSandboxed ? homeMounts(env) : undefined,
				// What a hook notes during the earlier turns must still be there for the last one.
				temporary: conversation && !staging.stateless ? `${conversation.folder}/tmp` : undefined,
			};
			const gate = task ? undefined : new ToolGate(turns, staging, stage.root);
			const claude = new ClaudeProcess(stage, command, {
				route,
				policy,
				gate,
				isLogged: conversation?.kind !== 'record',
			});
			if (own) void claude.gone.then(own.remove);
			return claude;
		},
	};
}
