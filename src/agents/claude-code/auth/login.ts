import {join} from 'node:path';
import {currentEnv, fromWorkingFolder, homeFolder} from '../../../platform/environment.ts';
import {whileLocked} from '../../../platform/watchdog.ts';
import type {Sandbox} from '../../../sandbox/sandbox.ts';
import type {LoopbackServer} from '../../shared/loopback-server.ts';
import type {Variables} from '../../shared/variables.ts';
import {withIdleClaude, type IdleCommand} from '../protocol/claude-process.ts';

/** How a process reaches the user's stored login, which skillwatch itself never reads. */
export type LoginAccess = {
	readonly env: Variables;
	readonly locks: readonly string[];
	/** Undefined when a process may start at once. */
	readonly beforeStart?: () => Promise<void> | undefined;
};

// Claude Code refreshes a token five minutes before it expires, so one that was not due is still good after this.
const checkLastsMs = 60_000;
const startMs = 40_000;

/**
 * Claude Code keeps the login, and the lock around its refresh, in this folder whatever its configuration folder is. So a
 * refresh of ours and one of the user's own `claude` exclude each other. An empty value names the default keychain item.
 */
function storedLogin(): LoginAccess {
	const {CLAUDE_SECURESTORAGE_CONFIG_DIR, CLAUDE_CONFIG_DIR} = currentEnv();
	const named = CLAUDE_SECURESTORAGE_CONFIG_DIR ?? CLAUDE_CONFIG_DIR ?? '';
	const folder = named ? fromWorkingFolder(named) : join(homeFolder(), '.claude');
	return {
		// The keychain item's name is a hash of this text, so an absolute path keeps its spelling.
		env: {CLAUDE_SECURESTORAGE_CONFIG_DIR: named.startsWith('.') ? folder : named},
		locks: ['.oauth_refresh.lock', '.hybrid_oauth_refresh.lock'].map((name) => join(folder, name)),
	};
}

/** For a process that only answers questions. Its proxy is our loopback API, which forwards nothing, so it cannot refresh. */
export function loginWithoutNetwork({origin}: LoopbackServer): LoginAccess {
	const {env, locks} = storedLogin();
	const proxy = {HTTPS_PROXY: origin, https_proxy: origin, NO_PROXY: '127.0.0.1', no_proxy: '127.0.0.1'};
	// Without a base URL, a team's process would try for 20 s to fetch its managed settings.
	return {env: {...env, ...proxy, ANTHROPIC_BASE_URL: origin, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1'}, locks};
}

/** Every `claude` refreshes a token that is due as soon as it starts. So one starts alone, and the others wait for it. */
export class LoginRefresher {
	private running: Promise<void> | undefined;
	private checkedAt = Number.NEGATIVE_INFINITY;
	private closed = false;

	/** `sandbox` need not hide anything: the process runs nothing of the project's. */
	constructor(private readonly sandbox: Sandbox) {}

	accessFor(command: Omit<IdleCommand, 'timeoutMs'>): LoginAccess {
		const {env, locks} = storedLogin();
		const own = {...command, env: {...command.env, ...env}, locks, isRefreshing: true, timeoutMs: startMs};
		const isChecked = (): boolean => this.closed || Date.now() - this.checkedAt < checkLastsMs;
		return {env, locks, beforeStart: () => (isChecked() ? undefined : (this.running ??= this.refresh(own)))};
	}

	private async refresh(command: IdleCommand): Promise<void> {
		// Its lock is taken before its first answer. If it fails, the shots say why.
		await withIdleClaude(this.sandbox, command, async (claude) => {
			await claude.initialize();
			await whileLocked(command.locks ?? []);
		}).catch(() => {});
		this.checkedAt = Date.now();
		this.running = undefined;
	}

	async close(): Promise<void> {
		this.closed = true;
		await this.running;
	}
}
