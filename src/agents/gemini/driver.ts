import {existsSync, statSync} from 'node:fs';
import {join} from 'node:path';
import * as z from 'zod';
import {workFolder} from '../../core/snapshot.ts';
import {hostOf} from '../../core/text.ts';
import {currentEnv, fromWorkingFolder, homeFolder} from '../../platform/environment.ts';
import {realPath} from '../../platform/folders.ts';
import type {Driver, Launch, Server, Setup, SetupContext} from '../driver/driver.ts';
import {baseVariables, dueTimesIn, loginMounts} from '../driver/stage.ts';
import {generatedFile, generatedJson, linkedFile} from '../shared/staged-files.ts';
import {pickVariables, type Variables} from '../shared/variables.ts';
import {AcpServer} from './acp-server.ts';
import {serve} from './request.ts';
import {authVariable, policy, readManaged, readSettingsFiles, shotSettings} from './settings.ts';

const loginFile = 'oauth_creds.json';

// Google's library refreshes a token five minutes before it expires.
const dueTimesSchema = z.object({expiry_date: z.number()}).transform(({expiry_date: at}) => [at - 300_000]);

/**
 * Runs inside Gemini CLI, which saves a refreshed login by renaming a file over it. That would replace our link, and leave
 * the new token in the scratch home. It is synchronous, so that no signal handler runs halfway through.
 */
const saveThroughLinkScript = String.raw`
const fs = require('node:fs');
const {rename} = fs.promises;
fs.promises.rename = async (from, to) => {
	if (!String(to).endsWith('${loginFile}') || !fs.lstatSync(to, {throwIfNoEntry: false})?.isSymbolicLink())
		return rename(from, to);
	const real = fs.realpathSync(to);
	const beside = real + '.' + require('node:crypto').randomUUID() + '.tmp';
	fs.copyFileSync(from, beside);
	fs.renameSync(beside, real);
	fs.rmSync(from);
};
require('node:module').syncBuiltinESMExports();
`;

// How the user signs in, from their settings, their variables and which files exist.
type Account = Pick<Setup, 'billing' | 'account' | 'gateway'> & {
	/** Gemini CLI's own name for the way to sign in. */
	readonly authType: string;
};

const keyAuth = 'gemini-api-key';

const encryptedFile = 'gemini-credentials.json';

/** In `.gemini`. They are linked into the scratch home, where Gemini CLI reads them itself. */
const loginFiles = [loginFile, 'google_accounts.json', encryptedFile];

/** Choose the provider, and must not reach a probe. */
const providerVariables =
	/^(?:GEMINI_(?:API_KEY(?:_AUTH_MECHANISM)?|CLI_(?:CUSTOM_HEADERS|USE_COMPUTE_ADC)|FORCE_(?:ENCRYPTED_)?FILE_STORAGE)|GOOGLE_(?:API_KEY|APPLICATION_CREDENTIALS|(?:GEMINI|VERTEX)_BASE_URL|GENAI_\w+|CLOUD_(?:PROJECT(?:_ID)?|QUOTA_PROJECT|LOCATION|ACCESS_TOKEN))|CODE_ASSIST_(?:ENDPOINT|API_VERSION)|CLOUDSDK_CONFIG|CLOUD_SHELL|DBUS_SESSION_BUS_ADDRESS)$/;

const secretVariables = ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_CLOUD_ACCESS_TOKEN', 'GEMINI_CLI_CUSTOM_HEADERS'];

function authTypeOf(env: Variables): string {
	if (env.GOOGLE_GENAI_USE_GCA === 'true') return 'oauth-personal';
	if (env.GOOGLE_GENAI_USE_VERTEXAI === 'true') return 'vertex-ai';
	if (env.GEMINI_API_KEY) return keyAuth;
	if (env.GOOGLE_GEMINI_BASE_URL) return 'gateway';
	const isOnGoogleCloud = env.CLOUD_SHELL === 'true' || env.GEMINI_CLI_USE_COMPUTE_ADC === 'true';
	return isOnGoogleCloud ? 'compute-default-credentials' : keyAuth;
}

/** The file of variables that Gemini CLI would load from this home. It often holds the API key. */
function findEnvFile(home: string): string | undefined {
	return [join(home, '.gemini', '.env'), join(home, '.env')].find((path) => existsSync(path));
}

export function findAccount(home: string, selectedType: string | undefined, env: Variables): Account {
	const authType = selectedType || authTypeOf(env);
	const none: Account = {authType, billing: 'none', account: 'no credential'};
	if (authType === 'vertex-ai')
		return {authType, billing: 'cloud', account: 'Vertex AI', gateway: hostOf(env.GOOGLE_VERTEX_BASE_URL)};
	if (authType === keyAuth || authType === 'gateway') {
		// A user who has chosen a key in Gemini CLI may have it in the system's keychain.
		const hasKey = authType === 'gateway' || selectedType || env.GEMINI_API_KEY || findEnvFile(home);
		return hasKey ? {authType, billing: 'key', account: 'API key', gateway: hostOf(env.GOOGLE_GEMINI_BASE_URL)} : none;
	}
	const gateway = hostOf(env.CODE_ASSIST_ENDPOINT);
	if (authType !== 'oauth-personal') return {authType, billing: 'cloud', account: 'Google Cloud', gateway};
	const hasLogin =
		existsSync(join(home, '.gemini', loginFile)) ||
		env.GOOGLE_APPLICATION_CREDENTIALS ||
		env.GOOGLE_CLOUD_ACCESS_TOKEN ||
		env.GEMINI_FORCE_ENCRYPTED_FILE_STORAGE;
	return hasLogin ? {authType, billing: 'login', account: 'Google login', gateway} : none;
}

// Gemini CLI gets a scratch home with the settings that are kept, and with links to the user's login.
const scratchHome = 'home';
const policyFile = 'policy.toml';
const preloadFile = 'save-login.cjs';
const shapingVariables = /^(?:GEMINI_MODEL|GEMINI_CLI_SYSTEM_(?:SETTINGS|DEFAULTS)_PATH)$/;

// A variable that is set here cannot be changed by the user's .env file.
const fixedVariables = {
	GEMINI_CLI_NO_RELAUNCH: '1',
	GEMINI_CLI_TRUST_WORKSPACE: 'true',
	GEMINI_SANDBOX: 'false',
	GEMINI_SYSTEM_MD: 'false',
	GEMINI_WRITE_SYSTEM_MD: 'false',
	NO_BROWSER: 'true',
	NO_COLOR: '1',
	// Skills are listed in the order in which their files are found, which varies with several threads.
	UV_THREADPOOL_SIZE: '1',
};

function loopbackVariables(url: string): Record<string, string> {
	return {
		...Object.fromEntries(secretVariables.map((name) => [name, ''])),
		[authVariable]: keyAuth,
		GEMINI_API_KEY: 'not-a-key',
		GOOGLE_GEMINI_BASE_URL: url,
	};
}

async function setUp({binary, root, passEnv}: SetupContext): Promise<Setup> {
	const home = fromWorkingFolder(currentEnv().GEMINI_CLI_HOME || homeFolder());
	const settingsFiles = readSettingsFiles(home, root);
	const [{settings: user}, {settings: project}] = settingsFiles;
	const settings = shotSettings(user, project);
	const managed = readManaged();
	const provider = pickVariables((name) => providerVariables.test(name));
	const {authType, ...account} = findAccount(home, user.security?.auth?.selectedType, provider);
	const mentioned = [...JSON.stringify(settings).matchAll(/\$\{?(\w+)/g)].map(([, name]) => name);
	const shaping = pickVariables((name) => shapingVariables.test(name) || mentioned.includes(name));
	const envFile = findEnvFile(home);
	const login = join(home, '.gemini', loginFile);
	const usesLogin = account.billing === 'login' && existsSync(login);
	const files = [
		generatedJson(`${scratchHome}/.gemini/settings.json`, settings),
		generatedFile(policyFile, policy),
		...(usesLogin ? [generatedFile(preloadFile, saveThroughLinkScript)] : []),
		// Gemini CLI loads the first one above its working folder, so an empty one ends the search.
		envFile ? linkedFile('.env', envFile) : generatedFile('.env', ''),
		...loginFiles
			.filter((name) => existsSync(join(home, '.gemini', name)))
			.map((name) => linkedFile(`${scratchHome}/.gemini/${name}`, join(home, '.gemini', name))),
	];

	const start = (launch: Launch): Promise<Server> => {
		const {workspace, model, loopbackUrl} = launch;
		const args = ['--acp', '--policy', `${workspace.root}/${policyFile}`, '--approval-mode', 'default'];
		const refreshes = usesLogin && loopbackUrl === undefined;
		const {writable, readOnly} = loginMounts(refreshes ? login : undefined);
		// The encrypted store of a login is saved in place.
		const inPlace = loopbackUrl === undefined ? [join(home, '.gemini', encryptedFile)] : [];
		const saved = [...inPlace, ...(refreshes ? [login] : [])];
		const linked = files.flatMap(({link}) => link ?? []);
		const mounts = {
			writable: [...writable, ...inPlace.map(realPath)],
			readOnly: [...binary.folders, ...readOnly, ...linked].filter((path) => !saved.includes(path)),
		};
		const command = {
			program: binary.path,
			args: [...args, '--allowed-mcp-server-names', 'none', ...(model === undefined ? [] : [`--model=${model}`])],
			folder: workFolder,
			env: {
				...baseVariables(loopbackUrl ? [] : passEnv),
				...shaping,
				...(loopbackUrl ? loopbackVariables(loopbackUrl) : {...provider, [authVariable]: authType}),
				...fixedVariables,
				...(refreshes && {NODE_OPTIONS: `--require ${JSON.stringify(`${workspace.root}/${preloadFile}`)}`}),
				// Google Cloud's own credentials are found through it. All that is Gemini CLI's follows the next one.
				HOME: homeFolder(),
				GEMINI_CLI_HOME: `${workspace.root}/${scratchHome}`,
			},
			mounts,
		};
		return new AcpServer(launch, command, settingsFiles).initialize();
	};

	const publicVariables = Object.entries({...provider, ...shaping}).filter(
		([name]) => !secretVariables.includes(name) && name !== 'DBUS_SESSION_BUS_ADDRESS',
	);
	return {
		...account,
		identity: [
			authType,
			publicVariables.map((entry) => entry.join('=')).sort(),
			settings,
			managed,
			envFile && statSync(envFile).mtimeMs,
		],
		secrets: secretVariables.flatMap((name) => provider[name] || []),
		dueTimes: usesLogin ? dueTimesIn(login, dueTimesSchema) : undefined,
		personal: [
			...(envFile ? [`Gemini CLI loads ${envFile}, which may hold your key. Its other variables apply too.`] : []),
			...managed.map(({path}) => `Gemini CLI applies ${path}, which an administrator manages.`),
		],
		files,
		start,
	};
}

export const driver: Driver = {
	id: 'gemini',
	packageName: '@google/gemini-cli',
	oldestVersion: '0.61.0',
	skillFolders: ['.agents/skills', '.gemini/skills'],
	findsNested: false,
	// A process has one thread, and a shot needs a quarter of a second of it.
	shotsPerProcess: 4,
	// A session cannot be closed, and with 50 skills each adds about 10 MB to the 260 MB of a new process.
	mostShots: 40,
	loginAdvice: 'Set GEMINI_API_KEY, or run "gemini" once and sign in.',
	setUp,
	serve,
};
