import {posix} from 'node:path';
import * as z from 'zod';
import {offlineModel} from '../../core/arm.ts';
import {hashOf} from '../../core/hash.ts';
import {memo} from '../../core/memo.ts';
import type {ProviderSettings} from '../../core/runner.ts';
import {workFolder} from '../../core/snapshot.ts';
import type {StagedFile} from '../../core/staging.ts';
import {pickKeys} from '../../project/claude-settings.ts';
import {LocalSandbox} from '../../sandbox/local.ts';
import {withWorkspace, type Workspace} from '../../sandbox/sandbox.ts';
import {slotsFolder} from '../../sandbox/slots.ts';
import {filesKey, generatedFile, generatedJson} from '../shared/staged-files.ts';
import type {Variables} from '../shared/variables.ts';
import {readAccount, type Account} from './auth/billing.ts';
import {loopbackVariables, withoutThisMachine} from './auth/environment.ts';
import {LoginRefresher, loginWithoutNetwork, type LoginAccess} from './auth/login.ts';
import {setsProvider} from './auth/policy.ts';
import type {Connection} from './connect.ts';
import {openRoute, requireLoopback} from './loopback.ts';
import {hasSessionStart} from './pool/reuse.ts';
import {askSettings, ClaudeProcess} from './protocol/claude-process.ts';
import {
	armSettings,
	armVariables,
	claudeArguments,
	effortKeys,
	grantsMoreThanReading,
	type Conversation,
	type LaunchConfig,
} from './staging/arguments.ts';
import {ToolGate, withoutMemoryAbove} from './staging/guard.ts';
import {projectSettings} from './staging/mounts.ts';
import {copyForProcess, homeMounts, readUserConfig, stateFile, userConfigFolder} from './staging/user-config.ts';

/**
 * What a process is for. A `shot` goes to the user's provider, perhaps from another machine. `probe` and `hooks` go to the
 * loopback recorder, without and with the arm's hooks. `account` is asked about the user's account, and gets no prompt.
 */
export type Use = 'shot' | 'probe' | 'hooks' | 'account';

/** `ready` settles when the process can take a prompt. */
export type Started = {readonly claude: ClaudeProcess; ready: Promise<unknown>};

/** The files and the command line of an arm. */
export type LaunchSpec = {
	readonly id: string;
	/** Processes started under another key cannot be brought up to date, and are ended. */
	readonly startKey: string;
	readonly files: readonly StagedFile[];
	/** For other programs on the machine where it runs: Node, and variables without a credential. */
	readonly machine: {readonly node: string; readonly env: Variables};
	/** What a new process must wait for, if anything. */
	readonly beforeStart?: () => Promise<void> | undefined;
	readonly start: (stage: Workspace, conversation?: Conversation) => Started;
};

type Access = Account & {
	/** From `readUserConfig`. */
	readonly userConfig: readonly StagedFile[];
	/** Set only where the stored login pays. No other process can find it, so none refreshes it. */
	readonly login?: LoginAccess;
};

const keyVariables = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'];
const settingsFile = 'guard.json';
// A remote process may first have to wait for its sandbox to be started again, or created again.
const remoteStartMs = 300_000;
const appliedSchema = z.object({applied: z.object({effort: z.string().nullish()})});

/** Starts `claude` for each use, under each reading of the user's settings. */
export class Launcher {
	readonly refresher: LoginRefresher;
	private readonly accounts = new WeakMap<ProviderSettings, Account>();
	private readonly efforts = new Map<string, Promise<unknown>>();
	/** Read once, so that a skill that the user loads meanwhile changes the listing in no arm. */
	private readonly userConfig = {withLogin: readUserConfig(true), without: readUserConfig(false)};

	constructor(readonly connection: Connection) {
		this.refresher = new LoginRefresher(new LocalSandbox(connection.root, false));
	}

	accountOf(own: ProviderSettings): Account {
		return memo(this.accounts, own, () => readAccount(this.connection, own, this.connection.policy));
	}

	private accessOf(own: ProviderSettings, use: Use): Access {
		const {binary, fleet, loopback} = this.connection;
		const {withLogin: files, without} = this.userConfig;
		const account = this.accountOf(own);
		if (use === 'probe' || use === 'hooks') return {...account, userConfig: without};
		if (fleet) return {...(use === 'shot' ? withoutThisMachine(account) : account), userConfig: []};
		if (account.stated) return {...account, userConfig: without};
		if (use === 'account') return {...account, userConfig: files, login: loginWithoutNetwork(loopback)};
		const idle = {program: binary.path, env: {...account.base, ...account.provider}, files, settings: account.helpers};
		return {...account, userConfig: files, login: this.refresher.accessFor(idle)};
	}

	/**
	 * A shot does not load the user's settings. Which of their effort keys holds for a model changes between versions, so a
	 * `claude` that has only those keys is asked.
	 */
	private async applyEffort(claude: ClaudeProcess, config: LaunchConfig, env: Variables): Promise<void> {
		const chosen = pickKeys(config.session?.settings ?? {}, effortKeys);
		if (Object.keys(chosen).length === 0) return;
		const {binary, local, loopback} = this.connection;
		const {model = config.model, timeoutMs} = claude;
		const own = config.staging.files.filter(({path}) => path === projectSettings);
		const state = this.userConfig.without.filter(({path}) => path === stateFile);
		const files = [...state, ...own, generatedJson(`${userConfigFolder}/settings.json`, chosen)];
		const command = {program: binary.path, env, files, settings: {model}, sources: 'user,project', timeoutMs};
		const key = hashOf(model, chosen, filesKey(own));
		const answer = await memo(this.efforts, key, () => askSettings(local, loopback, command));
		const effortLevel = appliedSchema.parse(answer).applied.effort;
		if (effortLevel) await claude.control('apply_flag_settings', {settings: {effortLevel}});
	}

	/** Nothing secret goes on the command line. */
	specOf(config: LaunchConfig, use: Use): LaunchSpec {
		const {root, binary, policy, loopback, local, fleet, startMs} = this.connection;
		const {staging, model, turns, task, session} = config;
		if (use === 'shot' && model === offlineModel) return this.specOf(config, 'hooks');
		const {base, provider, helpers, userConfig, login} = this.accessOf(config.providerConfig, use);
		const isFree = use === 'probe' || use === 'hooks';
		const runsHooks = use === 'shot' || use === 'hooks';
		const remote = use === 'shot' ? fleet : undefined;
		const program = remote?.program ?? binary.path;
		const guard = {
			...armSettings(config),
			...(staging.withMemory && !fleet && withoutMemoryAbove(slotsFolder(root))),
			...(!runsHooks && {disableAllHooks: true}),
		};
		const hasKey = keyVariables.some((name) => provider[name]);
		// It starts from an empty configuration, and not from a copy of the user's. Stored fingerprints depend on this.
		const ownState = model === offlineModel || (task?.kind === 'answer' && (hasKey || Boolean(helpers.apiKeyHelper)));
		const [configFolder, configFiles] = ownState ? ['config', []] : [userConfigFolder, userConfig];
		// A hook may keep state there, and any credential but a key may be refreshed there.
		const usesHome = !ownState && !(staging.stateless && (isFree || hasKey));

		const launch = (stage: Workspace, conversation?: Conversation): ClaudeProcess => {
			const inStage = (...path: string[]): string => posix.join(stage.root, ...path);
			const route = isFree ? openRoute(loopback) : undefined;
			const access = route ? loopbackVariables(route.url, setsProvider(policy)) : provider;
			const settings = route ? JSON.stringify({...guard, env: access}) : inStage(settingsFile);
			// A skill that loads is counted in the state, and would change the listing of the other processes.
			const own = turns > 1 && !task ? copyForProcess(stage, configFolder, configFiles) : undefined;
			const isRecorded = conversation?.kind === 'record';
			const env = {
				...base,
				...access,
				...armVariables(config, base),
				...login?.env,
				CLAUDE_CONFIG_DIR: isRecorded ? inStage(conversation.folder, 'config') : inStage(own?.folder ?? configFolder),
				// The system prompt names the memory's folder, and the prompt cache needs one text for all processes.
				...(own && {CLAUDE_CODE_REMOTE_MEMORY_DIR: inStage(configFolder)}),
				// A compaction would be a second paid request, and would change the history.
				...(conversation && {DISABLE_AUTO_COMPACT: '1'}),
				// A plugin's hooks need a folder for its data, which must not be the user's own.
				CLAUDE_CODE_PLUGIN_CACHE_DIR: inStage('plugin-data'),
				// For hooks that list the skills or call `claude` themselves.
				SKILLWATCH_CLAUDE: program,
				SKILLWATCH_SETTINGS: settings,
				SKILLWATCH_PLUGINS: JSON.stringify(staging.plugins.map((folder) => inStage(folder))),
			};
			const command = {
				program,
				args: claudeArguments(config, stage.root, settings, conversation),
				env,
				folder: workFolder,
				locks: login?.locks,
				hidesProject: grantsMoreThanReading(task),
				mounts: usesHome && !remote && local.isSandboxed ? homeMounts(env) : undefined,
				// What a hook notes during the earlier turns must still be there for the last one.
				temporary: conversation && !staging.stateless ? `${conversation.folder}/tmp` : undefined,
			};
			const gate = task ? undefined : new ToolGate(turns, staging, stage.root);
			const timeoutMs = remote ? Math.max(startMs, remoteStartMs) : startMs;
			const claude = new ClaudeProcess(stage, command, {timeoutMs, route, policy, gate, isLogged: !isRecorded});
			if (own) void claude.gone.then(own.remove);
			return claude;
		};
		const prepare = async (claude: ClaudeProcess, conversation?: Conversation): Promise<void> => {
			await claude.initialize(await staging.servers?.record());
			await requireLoopback(claude, this.connection);
			await this.applyEffort(claude, config, base);
			if (conversation?.kind === 'resume') await conversation.prepare(claude);
		};

		const mentioned = staging.mentions?.prompts.map(staging.mentions.of) ?? [];
		const attached = [...mentioned.flatMap(({entries}) => entries), ...mentioned.flatMap(({files}) => files)];
		// A SessionStart hook has run before any prompt, and may have read any file.
		const atStart = runsHooks && hasSessionStart(staging) ? staging.id : staging.startKey;
		const startKey = hashOf(atStart, model, turns, task, session, base, provider, helpers, use);
		return {
			id: hashOf(staging.id, startKey, filesKey(attached)),
			startKey,
			files: [
				...new Map([...attached, ...staging.files].map((file) => [file.path, file])).values(),
				...configFiles,
				...(isFree ? [] : [generatedFile(settingsFile, JSON.stringify({...guard, ...helpers}))]),
			],
			machine: {node: remote ? 'node' : process.execPath, env: base},
			beforeStart: login?.beforeStart,
			start(stage, conversation) {
				const claude = launch(stage, conversation);
				return {claude, ready: prepare(claude, conversation)};
			},
		};
	}

	/** Lends a process that talks to the recorder, in a folder of its own, for a free test. */
	withProcess<T>(spec: LaunchSpec, test: (claude: ClaudeProcess, stage: Workspace) => Promise<T>): Promise<T> {
		return withWorkspace(this.connection.local, async (stage) => {
			await stage.put(spec.files);
			const {claude, ready} = spec.start(stage);
			await ready;
			return test(claude, stage);
		});
	}
}
