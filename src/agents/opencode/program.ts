// What an OpenCode process starts with: its files, variables, config and mounts.
import {existsSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import {pathToFileURL} from 'node:url';
import {workFolder} from '../../core/snapshot.ts';
import type {StagedFile} from '../../core/staging.ts';
import {homeFolder} from '../../platform/environment.ts';
import {realPath} from '../../platform/folders.ts';
import {readIfThere} from '../../project/edit/write-file.ts';
import type {SetupContext} from '../driver/driver.ts';
import {baseVariables, skillsFolder} from '../driver/stage.ts';
import {generatedFile, generatedJson, linkedFile} from '../shared/staged-files.ts';
import {pickVariables, type Variables} from '../shared/variables.ts';
import type {ModelId, Program} from './connection.ts';
import {loopbackScript, onlyUrlVariable, pluginScript} from './scripts.ts';
import {
	clouds,
	Credentials,
	mergeConfigs,
	splitSecrets,
	userFolder,
	type Config,
	type UserConfig,
} from './user-config.ts';

// The files beside the staged project. Only the home of real shots leads to the user's logins.
const places = {
	plugin: 'opencode/plugin.mjs',
	loopback: 'opencode/loopback.mjs',
	config: 'opencode/config',
	state: 'opencode/state',
	freeHome: 'opencode/free-home',
	loginHome: 'opencode/home',
} as const;

// OpenCode writes a refreshed login in place, so it reaches the user's file through the link.
function linkTo(target: string, inHome: string): StagedFile[] {
	return existsSync(target) ? [linkedFile(`${places.loginHome}/${inHome}`, target)] : [];
}

export function filesFor({agentName, agentFile}: UserConfig, {loginFile}: Credentials): StagedFile[] {
	const config = `${places.config}/opencode`;
	const ripgrep = `.cache/opencode/bin/${process.platform === 'win32' ? 'rg.exe' : 'rg'}`;
	const recent = readIfThere(join(userFolder('XDG_STATE_HOME', '.local', 'state'), 'model.json'));
	return [
		generatedFile(places.plugin, pluginScript),
		generatedFile(places.loopback, loopbackScript),
		// OpenCode installs this package into its config folder unless it seems to be there. The plugin does not need it.
		generatedJson(`${config}/package-lock.json`, {packages: {'': {dependencies: {'@opencode-ai/plugin': '*'}}}}),
		generatedFile(`${config}/node_modules/.keep`, ''),
		// Without ripgrep it downloads one, to index files for its screen and for tools, neither of which a shot has.
		...[places.freeHome, places.loginHome].map((home) => ({
			...generatedFile(`${home}/${ripgrep}`, '#!/bin/sh\nexit 1\n'),
			executable: true,
		})),
		...(agentFile === undefined ? [] : [generatedFile(`${config}/agent/${agentName}.md`, readFileSync(agentFile))]),
		// The models that were last picked. The probe shows which one counts, so the others stay out of the fingerprint.
		...(recent ? [{...generatedFile(`${places.state}/opencode/model.json`, recent), hash: 'recent models'}] : []),
		...linkTo(loginFile, '.local/share/opencode/auth.json'),
		...clouds.flatMap(({folder}) => linkTo(join(homeFolder(), folder), folder)),
	];
}

// The variables, config and mounts of a process, for each of its three uses.
type Sources = Pick<SetupContext, 'binary' | 'passEnv'> & {
	readonly config: Config;
	readonly credentials: Credentials;
	/** The workspace's path, as the process sees it. */
	readonly root: string;
};

type Use = {
	readonly home: string;
	readonly config: object;
	readonly env: Variables;
	readonly writable?: readonly string[];
};

// The first two stop the search of parent folders, which for an unsandboxed process may include the user's home.
const switchedOff = [
	'PROJECT_CONFIG',
	'EXTERNAL_SKILLS',
	'CLAUDE_CODE',
	'AUTOUPDATE',
	'MODELS_FETCH',
	'LSP_DOWNLOAD',
	'SHARE',
	'FFF',
].map((name) => [`OPENCODE_DISABLE_${name}`, '1'] as const);

const features =
	/^OPENCODE_(?:ENABLE_(?:EXA|PARALLEL|EXPERIMENTAL_MODELS)|EXPERIMENTAL_(?:EXA|PARALLEL|LSP_TOOL|OUTPUT_TOKEN_MAX))$/;

/** The user's switches that change the tools or the models on offer. */
export function featureVariables(): Variables {
	return pickVariables((name) => features.test(name));
}

// OpenCode would expand "{env:" and "{file:" once more, also in text that came from a file.
function toContent(config: object): string {
	return JSON.stringify(config).replaceAll(/\{(?=env:|file:)/g, String.raw`\u007b`);
}

function programOf({binary, credentials, root}: Sources, {home, config, env, writable = []}: Use): Program {
	const {catalogueFile} = credentials;
	const ours = {
		plugin: [pathToFileURL(join(root, places.plugin)).href],
		skills: {paths: [join(root, workFolder, skillsFolder)]},
		agent: {title: {disable: true}},
		compaction: {auto: false},
		snapshot: false,
		share: 'disabled',
	};
	return {
		program: binary.path,
		env: {
			...env,
			...featureVariables(),
			...Object.fromEntries(switchedOff),
			...(catalogueFile && {OPENCODE_MODELS_PATH: catalogueFile}),
			HOME: join(root, home),
			USERPROFILE: join(root, home),
			XDG_DATA_HOME: join(root, home, '.local', 'share'),
			XDG_CACHE_HOME: join(root, home, '.cache'),
			XDG_CONFIG_HOME: join(root, places.config),
			XDG_STATE_HOME: join(root, places.state),
			GIT_CEILING_DIRECTORIES: root,
			OPENCODE_DB: ':memory:',
			OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER: '1',
			OPENCODE_CONFIG_CONTENT: toContent(mergeConfigs(config, ours)),
		},
		mounts: {writable: writable.map(realPath), readOnly: binary.folders},
	};
}

export function realProgram(sources: Sources, {providerID}: ModelId): Program {
	const {config, credentials, passEnv} = sources;
	const folders = clouds
		.filter(({providers}) => providers.test(providerID))
		.map(({folder}) => join(homeFolder(), folder));
	const own = config.provider?.[providerID];
	return programOf(sources, {
		home: places.loginHome,
		config: {...config, provider: own && {[providerID]: own}, enabled_providers: enabledOf(config, providerID)},
		env: {...baseVariables(passEnv), ...credentials.variablesOf(providerID)},
		writable: [credentials.loginFile, ...folders],
	});
}

// Other providers may ask their own servers for models when OpenCode starts.
function enabledOf({enabled_providers: enabled}: Config, provider: string): string[] {
	return enabled?.filter((id) => id === provider) ?? [provider];
}

/** It has no credential, and its provider's SDK is replaced with one that calls the loopback model. */
export function loopbackProgram(sources: Sources, {providerID, modelID}: ModelId, url: string): Program {
	const {config, root} = sources;
	const npm = pathToFileURL(join(root, places.loopback)).href;
	const own = mergeConfigs(splitSecrets(config.provider?.[providerID] ?? {}).rest, {
		options: {apiKey: 'none', baseURL: url},
		models: {[modelID]: {provider: {npm}}},
	});
	return programOf(sources, {
		home: places.freeHome,
		config: {...config, provider: {[providerID]: own}, enabled_providers: enabledOf(config, providerID)},
		env: {...baseVariables(), [onlyUrlVariable]: url},
	});
}

/** It only says which model is the default. That depends on which credentials there are, and not on their values. */
export function defaultModelProgram(sources: Sources): Program {
	const {config, credentials} = sources;
	const present = Object.keys(credentials.variablesOf(undefined)).map((name) => [name, 'none'] as const);
	return programOf(sources, {
		home: places.loginHome,
		config: {...config, provider: config.provider && splitSecrets(config.provider).rest},
		env: {...baseVariables(), ...Object.fromEntries(present), [onlyUrlVariable]: 'none:'},
	});
}
