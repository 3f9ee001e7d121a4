import {posix} from 'node:path';
import {hashOf} from '../../../core/hash.ts';
import {offlineModel} from '../../../core/arm.ts';
import {type RunConfig} from '../../../core/runner.ts';
import {workFolder} from '../../../core/snapshot.ts';
import type {Loopback} from '../offline/loopback.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import {loopbackVariables, type Environment, type Variables} from '../auth/environment.ts';
import type {Staging} from '../../../core/staging.ts';
import type {Command} from '../../../sandbox/sandbox.ts';
import {claudeArguments, type Conversation} from './arguments.ts';
import {guardSettings, toolGate} from './guard.ts';
import type {LaunchSpec} from '../pool/worker-pool.ts';
import {requireLoopback} from '../verify/loopback-check.ts';
import {setsProvider, type Policy} from '../auth/policy.ts';
import {hasSessionStart} from '../pool/reuse.ts';
import {ClaudeProcess} from '../protocol/claude-process.ts';
import {grantsMoreThanReading, taskSettings} from './task-arguments.ts';
import {generatedFile} from '../../staged-files.ts';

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

/** A skill that really loads is counted in Claude Code's state, so an answer uses the user's only if their login is in it. */
export function hasOwnState({model, task}: LaunchConfig, {environment, helpers}: Launcher): boolean {
	return model === offlineModel || (task?.kind === 'answer' && hasOwnCredential(environment.provider, helpers));
}

// What a hook notes during the earlier turns must still be there for the last one.
function placesOf(conversation: Conversation, {stateless}: Staging): Pick<Command, 'temporary' | 'usesHome'> {
	return stateless
		? {}
		: {temporary: `${conversation.folder}/tmp`, usesHome: conversation.kind === 'record' && conversation.usesHome};
}

/** The files and the command line of an arm. Nothing secret goes on the command line. */
export function launchSpecOf(config: LaunchConfig, launcher: Launcher): LaunchSpec {
	const {program, version, policy, environment, helpers, loopback, extraSettings} = launcher;
	const {staging, model, turns, task} = config;
	const guard = {...(task ? taskSettings(task) : guardSettings(turns)), ...extraSettings};
	const ownState = hasOwnState(config, launcher);
	const overManaged = setsProvider(policy);
	const seal = grantsMoreThanReading(task) ? 'project' : task && 'state';

	const files = loopback
		? staging.files
		: [...staging.files, generatedFile(settingsFile, JSON.stringify({...guard, ...helpers}))];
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
		launch(stage, conversation) {
			const route = loopback?.route();
			const access = route ? loopbackVariables(route.url, overManaged) : environment.provider;
			const settings = route ? JSON.stringify({...guard, env: access}) : posix.join(stage.root, settingsFile);
			const env = {
				...environment.base,
				...access,
				...(task?.kind === 'answer' && task.env),
				// An empty configuration has no login, so nothing is refreshed or reported.
				...(ownState && {CLAUDE_CONFIG_DIR: posix.join(stage.root, 'config')}),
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
			return new ClaudeProcess(
				stage,
				{
					program,
					args: claudeArguments(config, stage.root, settings, conversation),
					env,
					folder: workFolder,
					seal,
					...(conversation && placesOf(conversation, staging)),
				},
				{route, policy, isLogged: conversation?.kind !== 'record', gate: task ? undefined : toolGate(turns, policy)},
			);
		},
	};
}
