import {join} from 'node:path';
import {hashBytes} from '../../core/hash.ts';
import {memo} from '../../core/memo.ts';
import {UserError} from '../../core/problem.ts';
import {currentEnv} from '../../platform/environment.ts';
import {readIfThere} from '../../project/edit/write-file.ts';
import type {Driver, Launch, Server, Setup, SetupContext} from '../driver/driver.ts';
import {dueTimesIn} from '../driver/stage.ts';
import {ConfigError, type ModelId} from './connection.ts';
import {serve} from './loopback.ts';
import {defaultModelProgram, featureVariables, filesFor, loopbackProgram, realProgram} from './program.ts';
import {OpenCodeServer} from './server.ts';
import {brokenConfig, Credentials, dueTimesSchema, readUserConfig, splitSecrets} from './user-config.ts';

function parseModel(name: string): ModelId {
	const [, providerID, modelID] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
	if (providerID !== undefined && modelID !== undefined) return {providerID, modelID};
	throw new UserError(
		`OpenCode names a model as provider/model, and "${name}" is not one. "opencode models" lists them.`,
	);
}

/** An administrator's config, which OpenCode applies over any other. */
function managedFiles(): {readonly path: string; readonly hash: string}[] {
	const folders: Partial<Record<NodeJS.Platform, string>> = {
		darwin: '/Library/Application Support/opencode',
		win32: join(currentEnv().ProgramData ?? String.raw`C:\ProgramData`, 'opencode'),
	};
	return ['opencode.json', 'opencode.jsonc'].flatMap((name) => {
		const path = join(folders[process.platform] ?? '/etc/opencode', name);
		const content = readIfThere(path);
		return content ? [{path, hash: hashBytes(content)}] : [];
	});
}

async function setUp({binary, root, passEnv}: SetupContext): Promise<Setup> {
	const user = readUserConfig(root);
	const {config, agentName, agentFile} = user;
	const credentials = new Credentials(config);
	// An agent's Markdown file may name a model too.
	const named = agentFile === undefined ? (config.agent?.[agentName]?.model ?? config.model) : undefined;
	const configured = named ? parseModel(named) : undefined;
	const {identity, ...account} = credentials.describe(configured?.providerID);
	const managed = managedFiles();
	const asked = new Map<'model', Promise<ModelId>>();

	const start = async ({workspace, model: given, loopbackUrl}: Launch): Promise<Server> => {
		const sources = {binary, passEnv, config, credentials, root: workspace.root};
		const known = given === undefined ? configured : parseModel(given);
		const ask = async (): Promise<ModelId> => {
			const server = await OpenCodeServer.start(workspace, defaultModelProgram(sources));
			return server.askDefaultModel().finally(() => server.close());
		};
		// Asking takes a process of its own, so it is done once, and only if the config does not say.
		const model = known ?? (await memo(asked, 'model', ask));
		const program = loopbackUrl ? loopbackProgram(sources, model, loopbackUrl) : realProgram(sources, model);
		return OpenCodeServer.start(workspace, {...program, model});
	};

	return {
		...account,
		identity: [identity, splitSecrets(config.provider ?? {}).rest, featureVariables(), managed],
		personal: managed.map(
			({path}) => `OpenCode applies the managed config ${path}, with any rules, plugins and MCP servers in it.`,
		),
		dueTimes: dueTimesIn(credentials.loginFile, dueTimesSchema),
		files: filesFor(user, credentials),
		start: (launch) =>
			start(launch).catch((error: unknown) => {
				if (!(error instanceof ConfigError)) throw error;
				const sources = [...user.sources, ...(agentFile === undefined ? [] : [agentFile])];
				throw brokenConfig(sources.join(' or '), `is not valid (${error.message})`);
			}),
	};
}

export const driver: Driver = {
	id: 'opencode',
	packageName: 'opencode-ai',
	oldestVersion: '1.19.5',
	skillFolders: ['.agents/skills', '.claude/skills', '.opencode/skills', '.opencode/skill'],
	findsNested: true,
	// A process holds about 500 MB, and its sessions do not affect each other.
	shotsPerProcess: 32,
	loginAdvice: 'Run "opencode auth login", or set the key of a provider, such as ANTHROPIC_API_KEY.',
	setUp,
	serve,
};
