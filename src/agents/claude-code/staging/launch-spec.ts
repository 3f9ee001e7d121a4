import {posix} from 'node:path';
import {hashBytes, hashOf} from '../../../core/hash.ts';
import {offlineModel} from '../../../core/arm.ts';
import {type RunConfig} from '../../../core/runner.ts';
import {workFolder} from '../../../core/snapshot.ts';
import type {Loopback} from '../offline/loopback.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import {loopbackVariables, type Environment, type Variables} from '../auth/environment.ts';
import {claudeArguments} from './arguments.ts';
import {guardSettings, toolGate} from './guard.ts';
import type {LaunchSpec} from '../pool/worker-pool.ts';
import {requireLoopback} from '../verify/loopback-check.ts';
import {setsProvider, type Policy} from '../auth/policy.ts';
import {hasSessionStart} from '../pool/reuse.ts';
import {ClaudeProcess} from '../protocol/claude-process.ts';
import {grantsMoreThanReading, taskSettings} from './task-arguments.ts';

export type LaunchConfig = Pick<RunConfig, 'staging' | 'model' | 'turns' | 'task'>;

export type Launcher = {
	readonly program: string;
	readonly version: string;
	/** The managed settings as they were at launch. */
	readonly policy: Policy;
	readonly environment: Environment;
	readonly helpers: JsonObject;
	/** Set to keep the process on this machine; left out, it goes to the user's provider. */
	readonly loopback?: Loopback;
	readonly extraSettings?: JsonObject;
};

const settingsFile = 'guard.json';

function hasOwnCredential(provider: Variables, helpers: JsonObject): boolean {
	return Boolean(
		provider.ANTHROPIC_API_KEY ||
		provider.ANTHROPIC_AUTH_TOKEN ||
		provider.CLAUDE_CODE_OAUTH_TOKEN ||
		helpers.apiKeyHelper,
	);
}

/** The files and the command line of an arm. Nothing secret goes on the command line. */
export function launchSpecOf(config: LaunchConfig, launcher: Launcher): LaunchSpec {
	const {program, version, policy, environment, helpers, loopback, extraSettings} = launcher;
	const {staging, model, turns, task} = config;
	const guard = {...(task ? taskSettings(task) : guardSettings(turns)), ...extraSettings};
	// A skill that really loads is counted in Claude Code's state, so an answer uses the user's only if their login is in it.
	const ownState =
		model === offlineModel || (task?.kind === 'answer' && hasOwnCredential(environment.provider, helpers));
	const overManaged = setsProvider(policy);
	const seal = grantsMoreThanReading(task) ? 'project' : task && 'state';
	const content = Buffer.from(JSON.stringify({...guard, ...helpers}));
	const files = loopback
		? staging.files
		: [...staging.files, {path: settingsFile, hash: hashBytes(content), executable: false, read: () => content}];
	// A SessionStart hook has run before any prompt, and may have read any file.
	const atStart = hasSessionStart(staging) && !extraSettings?.disableAllHooks ? staging.id : staging.startKey;
	const startKey = hashOf(atStart, model, turns, task, environment, helpers, extraSettings, loopback === undefined);
	return {
		id: hashOf(staging.id, startKey),
		startKey,
		files,
		async prepare(claude, timeoutMs) {
			await claude.initialize(timeoutMs);
			await requireLoopback(claude, overManaged, version, timeoutMs);
		},
		launch(stage) {
			const route = loopback?.route();
			const access = route ? loopbackVariables(route.url, overManaged) : environment.provider;
			const settings = route ? JSON.stringify({...guard, env: access}) : posix.join(stage.root, settingsFile);
			const env = {
				...environment.base,
				...access,
				...(task?.kind === 'answer' && task.env),
				// An empty configuration has no login, so nothing is refreshed or reported.
				...(ownState && {CLAUDE_CONFIG_DIR: posix.join(stage.root, 'config')}),
				...(!staging.withMemory && {CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1'}),
				// A plugin's hooks need a folder for its data, which is none of the user's business.
				CLAUDE_CODE_PLUGIN_CACHE_DIR: posix.join(stage.root, 'plugin-data'),
				// For hooks that list the skills or call `claude` themselves.
				SKILLWATCH_CLAUDE: program,
				SKILLWATCH_SETTINGS: settings,
				SKILLWATCH_PLUGINS: JSON.stringify(staging.plugins.map((folder) => posix.join(stage.root, folder))),
			};
			return new ClaudeProcess(
				stage,
				{program, args: claudeArguments(config, stage.root, settings), env, folder: workFolder, seal},
				{route, policy, gate: task ? undefined : toolGate(turns, policy)},
			);
		},
	};
}
