import {posix} from 'node:path';
import {hashBytes, hashOf} from '../core/hash.ts';
import {offlineModel, type Setup} from '../core/runner.ts';
import {workFolder} from '../core/snapshot.ts';
import type {Loopback} from '../models/loopback.ts';
import type {JsonObject} from '../project/json-file.ts';
import {loopbackVariables, type Environment} from './environment.ts';
import {claudeArguments, guardSettings} from './flags.ts';
import type {Layout} from './lane.ts';
import {hasSessionStart} from './reuse.ts';
import {Session} from './session.ts';

export type Launcher = {
	readonly program: string;
	readonly environment: Environment;
	readonly helpers: JsonObject;
	/** Set to keep the process on this machine; left out, it goes to the user's provider. */
	readonly loopback?: Loopback;
	readonly extraSettings?: JsonObject;
};

const settingsFile = 'guard.json';

/** The files and the command line of a setup. Nothing secret goes on the command line. */
export function layOut(setup: Setup, {program, environment, helpers, loopback, extraSettings}: Launcher): Layout {
	const {staging, model, turns} = setup;
	const guard = {...guardSettings(turns), ...extraSettings};
	const content = Buffer.from(JSON.stringify({...guard, ...helpers}));
	const files = loopback
		? staging.files
		: [...staging.files, {path: settingsFile, hash: hashBytes(content), executable: false, read: () => content}];
	// A SessionStart hook has spoken before any prompt, and may have read any file.
	const atStart = hasSessionStart(staging) && !extraSettings?.disableAllHooks ? staging.id : staging.startKey;
	const startKey = hashOf(atStart, model, turns, environment, helpers, extraSettings, loopback === undefined);
	return {
		id: hashOf(staging.id, startKey),
		startKey,
		files,
		launch(stage) {
			const route = loopback?.route();
			const access = route ? loopbackVariables(route.url) : environment.provider;
			const settings = route ? JSON.stringify({...guard, env: access}) : posix.join(stage.root, settingsFile);
			const env = {
				...environment.base,
				...access,
				// An empty configuration has no login, so nothing is refreshed or reported.
				...(model === offlineModel && {CLAUDE_CONFIG_DIR: posix.join(stage.root, 'config')}),
				...(!staging.withMemory && {CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1'}),
				// A plugin's hooks need a folder for its data, which is none of the user's business.
				CLAUDE_CODE_PLUGIN_CACHE_DIR: posix.join(stage.root, 'plugin-data'),
				// For hooks that list the skills or call `claude` themselves.
				SKILLWATCH_CLAUDE: program,
				SKILLWATCH_SETTINGS: settings,
				SKILLWATCH_PLUGINS: JSON.stringify(staging.plugins.map((folder) => posix.join(stage.root, folder))),
			};
			return new Session(
				stage,
				{program, args: claudeArguments(setup, stage.root, settings), env, folder: workFolder},
				route,
			);
		},
	};
}
