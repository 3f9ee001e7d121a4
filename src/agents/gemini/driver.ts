import {existsSync, statSync} from 'node:fs';
import {join} from 'node:path';
import {workFolder} from '../../core/snapshot.ts';
import {currentEnv, fromWorkingFolder, homeFolder} from '../../platform/environment.ts';
import {realPath} from '../../platform/folders.ts';
import type {Driver, Launch, Server, Setup, SetupContext} from '../driver/driver.ts';
import {baseVariables, dueTimesIn, loginMounts} from '../driver/stage.ts';
import {generatedFile, generatedJson, linkedFile} from '../shared/staged-files.ts';
import {pickVariables} from '../shared/variables.ts';
import {
	dueTimesSchema,
	encryptedFile,
	findAccount,
	findEnvFile,
	keyAuth,
	loginFile,
	loginFiles,
	providerVariables,
	saveThroughLinkScript,
	secretVariables,
} from './account.ts';
import {AcpServer} from './acp-server.ts';
import {serve} from './request.ts';
import {authVariable, policy, readManaged, readSettingsFiles, shotSettings} from './settings.ts';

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
		return AcpServer.start(launch, command, settingsFiles);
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
	loginAdvice: 'Set GEMINI_API_KEY, or run "gemini" once and sign in.',
	setUp,
	serve,
};
