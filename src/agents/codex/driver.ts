import {existsSync, readdirSync, readFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import * as z from 'zod';
import {nameList} from '../../core/names.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import {workFolder} from '../../core/snapshot.ts';
import type {StagedFile} from '../../core/staging.ts';
import {count, oneLine, parseJson} from '../../core/text.ts';
import {currentEnv, fromWorkingFolder, homeFolder} from '../../platform/environment.ts';
import {realPath} from '../../platform/folders.ts';
import {runIn, withWorkspace, type Mounts, type Workspace} from '../../sandbox/sandbox.ts';
import {startMs, type Binary, type Driver, type Setup, type SetupContext} from '../driver/driver.ts';
import {refusalIn} from '../driver/json-rpc.ts';
import {baseVariables, dueTimesIn, loginMounts} from '../driver/stage.ts';
import {within, type AgentCommand} from '../shared/agent-process.ts';
import {generatedFile} from '../shared/staged-files.ts';
import {pickVariables, type Variables} from '../shared/variables.ts';
import {apiKey, loopbackOverrides, providerOf, type Account} from './provider.ts';
import {serve} from './request.ts';
import {CodexServer, type Hook} from './server.ts';
import {configSchema, quietConfig, quietFeatures, shotConfig, type UserConfig} from './shot-config.ts';
import {toToml, toTomlValue, type Table} from './toml.ts';

// Starting `codex app-server`. It gets a home inside the workspace, because it writes databases, logs and skills there.
/** Stands in for CODEX_HOME, relative to the workspace's root. */
const scratchHome = 'codex';

type Start = {
	readonly env: Variables;
	readonly mounts: Mounts;
	/** Settings that outrank config.toml, by dotted key. Other users can see them, so they hold no credential. */
	readonly overrides?: Table;
};

function configFile(config: Table): StagedFile {
	return generatedFile(`${scratchHome}/config.toml`, toToml(config));
}

/** A link in the scratch home to an entry of the user's own. */
function linkTo(userHome: string, name: string): StagedFile {
	return {...generatedFile(`${scratchHome}/${name}`, ''), hash: 'link', link: join(userHome, name)};
}

function commandOf(
	{path, folders}: Binary,
	{root}: Workspace,
	args: readonly string[],
	{env, mounts: {writable, readOnly = []}, overrides = {}}: Start,
): AgentCommand {
	// Another HOME hides ~/.agents/skills, and the shell's profile.
	const home = join(root, 'home');
	const settings = Object.entries(overrides).filter(([, value]) => value !== undefined);
	return {
		program: path,
		args: [...args, ...settings.flatMap(([key, value]) => ['-c', `${key}=${toTomlValue(value)}`])],
		env: {HOME: home, ...env, CODEX_HOME: join(root, scratchHome), NO_COLOR: '1'},
		folder: workFolder,
		mounts: {writable, readOnly: [...folders, ...readOnly]},
	};
}

// The login stays where it is. Codex reaches it through a link, which it follows when it refreshes the tokens too.
const loginFile = 'auth.json';

const claimsSchema = z.object({exp: z.number()});

/** Codex refreshes five minutes before the access token expires. A token without an expiry may be due at any time. */
const dueTimesSchema = z.object({tokens: z.object({access_token: z.string()})}).transform(({tokens}) => {
	const claims = Buffer.from(tokens.access_token.split('.')[1] ?? '', 'base64url').toString();
	return [(claimsSchema.safeParse(parseJson(claims)).data?.exp ?? 0) * 1000 - 300_000];
});

/** Asks Codex which kind of login it has. Its answer can show a part of the key, so it is never passed on. */
async function findLogin(context: SetupContext, userHome: string): Promise<Account | undefined> {
	const file = join(userHome, loginFile);
	if (!existsSync(file)) return undefined;
	return withWorkspace(context.sandbox, async (workspace) => {
		await workspace.put([linkTo(userHome, loginFile)]);
		const start = {env: baseVariables(), mounts: {readOnly: [userHome, dirname(realPath(file))]}};
		const command = commandOf(context.binary, workspace, ['login', 'status'], start);
		const {ok, stdout, stderr} = await runIn(workspace, command, startMs);
		if (!ok) return undefined;
		return /API key/.test(stdout + stderr) ? apiKey : {billing: 'login', account: 'Codex login'};
	});
}

// Codex itself reads the user's settings, so its rules for layers and trusted projects apply.
type Found = {
	readonly config: UserConfig;
	/** What the machine's administrator has installed, which any home gets. */
	readonly managedSkills: readonly string[];
	readonly managedHooks: readonly Hook[];
	readonly managedServers: readonly string[];
};

// A relative path in config.toml starts at the folder of the link, so what it names must be there too.
function configLinks(userHome: string): StagedFile[] {
	const file = join(userHome, 'config.toml');
	if (!existsSync(file)) return [];
	const named = [...readFileSync(file, 'utf8').matchAll(/(?:_file|_json)\s*=\s*["'](?:\.\/)?([^"'/\\]+)/g)];
	return readdirSync(userHome)
		.filter((entry) => entry === 'config.toml' || (entry !== loginFile && named.some(([, name]) => name === entry)))
		.map((entry) => linkTo(userHome, entry));
}

// Codex reports a setting that is not set as null.
function parseConfig(result: unknown, mapText: (text: string) => string): UserConfig {
	const plain: unknown = JSON.parse(JSON.stringify(result), (_key, value: unknown) =>
		typeof value === 'string' ? mapText(value) : (value ?? undefined),
	);
	return z.object({config: configSchema}).parse(plain).config;
}

async function ask({binary, root}: SetupContext, workspace: Workspace, userHome: string): Promise<Found> {
	// It starts without the user's settings, so that it starts none of their servers and migrates none of their files.
	await workspace.put([configFile({...quietConfig, features: quietFeatures})]);
	const links = configLinks(userHome);
	const command = commandOf(binary, workspace, ['app-server'], {
		// A path in the settings may start with "~".
		env: {...baseVariables(), HOME: homeFolder()},
		mounts: {readOnly: [userHome, ...links.map(({link = ''}) => link)].map(realPath)},
	});
	const server = new CodexServer({workspace, model: undefined}, command, userHome);
	await server.initialize();
	const [{skills}, hooks, machine] = await Promise.all([
		server.listSkills(),
		server.listHooks(),
		server.request('config/read', {}),
	]);

	await workspace.put(links);
	const scratch = join(workspace.root, scratchHome);
	const inUserHome = (text: string): string => text.replaceAll(scratch, () => userHome);
	const result = await server.request('config/read', {cwd: root}).catch((error: unknown) => {
		const files = [userHome, join(root, '.codex')].map((folder) => join(folder, 'config.toml')).filter(existsSync);
		const reason = oneLine(inUserHome(refusalIn(error))).replace(/^failed to [a-z ]+: /, '');
		const place = files.some((file) => reason.includes(file)) ? '' : ` in ${files.join(' or ')}`;
		throw new UserError(`Codex cannot use the settings${place}: ${reason}`, {code: 'INVALID_FILE'});
	});
	return {
		config: parseConfig(result, inUserHome),
		managedSkills: skills.filter(({scope}) => scope === 'admin').map(({name}) => name),
		managedHooks: hooks.filter(({isManaged, enabled}) => isManaged && enabled),
		managedServers: Object.keys(parseConfig(machine, inUserHome).mcp_servers),
	};
}

function readUserConfig(context: SetupContext, userHome: string): Promise<Found> {
	return withWorkspace(context.sandbox, (workspace) =>
		within(ask(context, workspace, userHome), startMs, 'answer').catch((error: unknown) => {
			if (error instanceof UserError) throw error;
			const message = `Codex could not be asked for its settings in ${userHome}: ${messageOf(error)}`;
			throw new UserError(message, {code: 'AGENT_UNSUPPORTED', cause: error});
		}),
	);
}

function describeManaged({managedSkills, managedHooks}: Found): string[] {
	return [
		managedSkills.length > 0 &&
			`Codex also lists ${count(managedSkills.length, 'skill')} of this machine (${nameList(managedSkills, 3)}).`,
		managedHooks.length > 0 && `Codex runs ${count(managedHooks.length, 'managed hook')} in every shot.`,
	].filter((sentence) => sentence !== false);
}

async function setUp(context: SetupContext): Promise<Setup> {
	const {binary, root, passEnv} = context;
	const userHome = fromWorkingFolder(currentEnv().CODEX_HOME || join(homeFolder(), '.codex'));
	const found = await readUserConfig(context, userHome);
	const {config, managedHooks, managedServers} = found;
	const provider = providerOf(config, {env: currentEnv(), home: homeFolder(), version: binary.version});
	// With the keyring as the store, a login file is an old one that Codex would not use.
	const usesFile = provider.takesLogin && /^(?:file|auto)$/.test(config.cli_auth_credentials_store);
	const login = usesFile ? await findLogin(context, userHome) : undefined;
	const settings = {
		...shotConfig(config, {userHome, root}),
		...provider.config,
		mcp_servers: Object.fromEntries(managedServers.map((name) => [name, {enabled: false}])),
	};
	const {chatgpt_base_url, openai_base_url} = config;
	const catalog = config.model_catalog_json === undefined ? [] : [config.model_catalog_json];

	const startOf = (loopbackUrl: string | undefined): Start => {
		if (loopbackUrl !== undefined)
			return {env: baseVariables(), mounts: {readOnly: catalog}, overrides: loopbackOverrides(provider, loopbackUrl)};
		const {writable, readOnly} = loginMounts(login && join(userHome, loginFile));
		const certificate = pickVariables((name) => name === 'CODEX_CA_CERTIFICATE');
		return {
			env: {...baseVariables(passEnv), ...certificate, ...provider.env},
			mounts: {writable, readOnly: [...readOnly, ...catalog]},
			// Unlike config.toml, these still hold if Codex falls back to its default settings.
			overrides: {...quietConfig, features: quietFeatures, chatgpt_base_url, openai_base_url},
		};
	};
	return {
		...(provider.account.billing === 'none' ? (login ?? provider.account) : provider.account),
		identity: [toToml(provider.config), managedHooks.map(({currentHash}) => currentHash)],
		gateway: provider.gateway,
		secrets: provider.secrets,
		dueTimes: login && dueTimesIn(join(userHome, loginFile), dueTimesSchema),
		personal: describeManaged(found),
		files: [configFile(settings), ...(login ? [linkTo(userHome, loginFile)] : [])],
		start(launch) {
			const command = commandOf(binary, launch.workspace, ['app-server'], startOf(launch.loopbackUrl));
			return CodexServer.start(launch, command, userHome);
		},
	};
}

export const driver: Driver = {
	id: 'codex',
	packageName: '@openai/codex',
	oldestVersion: '0.172.0',
	skillFolders: ['.agents/skills', '.codex/skills'],
	findsNested: true,
	shotsPerProcess: 16,
	loginAdvice:
		'Run "codex login", or set CODEX_API_KEY or the variable that your provider\'s env_key names. A login in the system keyring cannot be used: set cli_auth_credentials_store = "file" in config.toml, and log in again.',
	setUp,
	serve,
};
