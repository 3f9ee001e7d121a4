import {spawn, spawnSync} from 'node:child_process';
import {once} from 'node:events';
import {statSync} from 'node:fs';
import {delimiter} from 'node:path';
import type {Writable} from 'node:stream';
import {pollMs, waitUntil} from './abort.ts';
import {runSync, type Ending} from './child.ts';
import {currentEnv} from './environment.ts';

/** Claude Code gives up a refresh after 30 s. */
const longestLockMs = 35_000;

// A lock is renewed while it is held, so an older one was left by a process that died.
function isLocked(locks: readonly string[]): boolean {
	return locks.some((lock) => Date.now() - (statSync(lock, {throwIfNoEntry: false})?.mtimeMs ?? 0) < longestLockMs);
}

/** Settles when none of these lock files is held. */
export async function whileLocked(locks: readonly string[]): Promise<void> {
	await waitUntil(() => !isLocked(locks), longestLockMs);
}

function whileLockedSync(locks: readonly string[]): void {
	const never = new Int32Array(new SharedArrayBuffer(4));
	for (let waitedMs = 0; waitedMs < longestLockMs && isLocked(locks); waitedMs += pollMs)
		Atomics.wait(never, 0, 0, pollMs);
}

/** Set for each process, and inherited by its descendants. */
export const markVariable = 'SKILLWATCH_PROCESS';

/** Ends one process and what it has left behind. */
export type Watchdog = {
	/** Settles when all of them are gone. It may be called again, and after the process has exited. */
	end(): Promise<void>;
	/** The two halves of `end`, for an exit handler. */
	abandon(): void;
	waitSync(): void;
};

type Watched = Ending & {
	readonly pid: number;
	readonly mark: string;
	readonly input: Writable;
	readonly isRunning: () => boolean;
};

// Each prints "p<pid>" and "n<working folder>" for the processes that may descend from ours. macOS hides the environment
// of its own programs, so there an orphan without any mark counts too.
const listByProc = `for file in $(grep -lsF "${markVariable}=$mark" /proc/[0-9]*/environ); do
	file=\${file%/*}; echo "p\${file#/proc/}"; printf 'n%s\\n' "$(readlink "$file/cwd")"
done`;
const listByPs = `found=$(ps axeww -o pid= -o ppid= -o command= | awk -v name=${markVariable}= -v mark="$mark" -v first="$pid" '
	index($0, name mark) || ($2 == 1 && $1 > first && !index($0, name)) {printf "%s%s", comma, $1; comma = ","}')
[ -z "$found" ] || lsof -a -d cwd -p "$found" -Fpn`;

// It waits for a line, or for the end of its input, which means that skillwatch has died.
function scriptFor(list: string): string {
	return `pid=$1 mark=$2 scope=$3 depth=$4 signal=$5; shift 5
read -r line && signal=TERM
locked() { for lock; do [ -e "$lock" ] && [ -n "$(find "$lock" -prune -mmin -2)" ] && return; done; false; }

# The last look is taken while the process is stopped, so that it cannot take a lock unseen.
tries=${longestLockMs / 100}
while [ $# -gt 0 ] && [ $((tries -= 1)) -gt 0 ]; do
	if ! locked "$@"; then kill -STOP "-$pid"; locked "$@" || break; kill -CONT "-$pid"; fi
	sleep 0.1
done

target=-$pid inner=$pid
while [ $((depth -= 1)) -ge 0 ]; do read -r inner others < "/proc/$inner/task/$inner/children"; target=\${inner:--$pid}; done
children=$(cat /proc/$pid/task/*/children || pgrep -P "$pid")
kill "-$signal" "$target"; kill -CONT "-$pid"
tries=75
while kill -0 "$pid" && [ $((tries -= 1)) -gt 0 ]; do sleep 0.02; done
# A hook runs in a process group of its own.
for group in $pid $children; do kill -KILL "-$group"; done

# A hook that has ended may have left processes. A daemon, such as a credential helper's, has left the folder and is spared.
[ -z "$scope" ] || { ${list}
} | while IFS= read -r line; do
	case \${line% (deleted)} in p*) other=\${line#p} ;; "n$scope" | "n$scope"/*) kill -KILL "$other" ;; esac
done`;
}

/**
 * A shell script beside the process, which does its job even if skillwatch is killed. It keeps the process's input open,
 * because Claude Code exits at the end of its input, also in the middle of a refresh.
 */
function startScript({pid, mark, input, locks = [], scope = '', depth = 0, isRefreshing}: Watched): Watchdog {
	const script = scriptFor(process.platform === 'linux' ? listByProc : listByPs);
	const values = [String(pid), mark, scope, String(depth), isRefreshing ? 'KILL' : 'TERM', ...locks];
	const env = {PATH: ['/usr/bin', '/bin', '/usr/sbin', currentEnv().PATH ?? '/sbin'].join(delimiter)};
	const shell = spawn('/bin/sh', ['-c', script, 'skillwatch-watchdog', ...values], {
		cwd: '/',
		env,
		detached: true,
		stdio: ['pipe', 'pipe', 'ignore', input],
	});
	shell.stdin?.on('error', () => {});
	const done = once(shell, 'exit').then(
		() => {},
		// It could not start, as when there are too many open files.
		() => void spawnSync('/bin/sh', ['-c', `kill -KILL -${pid}`]),
	);
	return {
		end() {
			if (shell.stdin?.writable) shell.stdin.end('\n');
			return done;
		},
		abandon: () => void shell.stdin?.destroy(),
		waitSync() {
			// Its output ends when it exits. Nothing else shows that without the event loop.
			// Node aborts if spawnSync is given the stream itself.
			const {fd = -1} = (shell.stdout as {_handle?: {fd?: number}} | null)?._handle ?? {};
			if (fd >= 0) spawnSync('cat', {env, stdio: [fd, 'ignore', 'ignore']});
		},
	};
}

// Windows has no signal that asks a console program to end, and itself ends the children of a process that is killed.
function startTaskkill({pid, isRunning, locks = []}: Watched): Watchdog {
	const kill = (): void => {
		if (isRunning()) runSync('taskkill', ['/pid', String(pid), '/T', '/F']);
	};
	return {
		end: () => whileLocked(locks).then(kill),
		abandon() {},
		waitSync() {
			whileLockedSync(locks);
			kill();
		},
	};
}

export function startWatchdog(watched: Watched): Watchdog {
	return process.platform === 'win32' ? startTaskkill(watched) : startScript(watched);
}
