import {join} from 'node:path';
import {nameList} from '../../core/names.ts';
import {count} from '../../core/text.ts';
import {currentEnv, fromWorkingFolder, homeFolder} from '../../platform/environment.ts';
import type {Driver, Setup, SetupContext} from '../driver/driver.ts';
import {baseVariables, dueTimesIn, loginMounts} from '../driver/stage.ts';
import {pickVariables} from '../shared/variables.ts';
import {commandOf, configFile, linkTo, toToml, type Start} from './app-server.ts';
import {loopbackOverrides, providerOf} from './provider.ts';
import {serve} from './request.ts';
import {CodexServer} from './server.ts';
import {quietConfig, quietFeatures, shotConfig} from './shot-config.ts';
import {dueTimesSchema, findLogin, loginFile, readUserConfig, type Found} from './user-config.ts';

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
			return CodexServer.start(launch, command, join(userHome, 'config.toml'));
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
