import {AsyncResource} from 'node:async_hooks';
import {randomUUID} from 'node:crypto';
import {StringDecoder} from 'node:string_decoder';
import {execa} from 'execa';
import {onExit} from 'signal-exit';
import type {Child, Exit, ProcessSpec} from './child.ts';
import {markVariable, startWatchdog, type Watchdog} from './watchdog.ts';

const cleanups = new Set<() => void>();
let removeHandler: (() => void) | undefined;

// Newest first, so that a process is killed before the folder that it runs in is removed.
function runCleanups(): void {
	for (const cleanup of [...cleanups].reverse()) cleanup();
}

/**
 * Runs `cleanup` if the process exits, until the returned function is called. Exit and signal handlers are installed
 * only while a cleanup is registered.
 */
export function cleanUpOnExit(cleanup: () => void): () => void {
	const bound = AsyncResource.bind(cleanup);
	cleanups.add(bound);
	removeHandler ??= onExit(runCleanups);
	return () => {
		cleanups.delete(bound);
		if (cleanups.size > 0) return;
		removeHandler?.();
		removeHandler = undefined;
	};
}

const longestLine = 32_000_000;
const keptStderr = 4000;
const running = new Set<Watchdog>();

/** Splits chunks into lines, also when a character is split between two chunks. */
export function splitLines(onLine: (line: string) => void): {push(chunk: Buffer): void; end(): void} {
	const decoder = new StringDecoder();
	let rest = '';
	return {
		push(chunk) {
			const [first = '', ...others] = decoder.write(chunk).split('\n');
			const lines = [rest.length > longestLine ? rest : rest + first, ...others];
			rest = lines.pop() ?? '';
			for (const line of lines) onLine(line);
		},
		end() {
			if (rest !== '') onLine(rest + decoder.end());
			rest = '';
		},
	};
}

// All are told before the first is waited for.
function endAll(): void {
	for (const watchdog of running) watchdog.abandon();
	for (const watchdog of running) watchdog.waitSync();
	running.clear();
}

/** Starts a process in its own group. It ends with skillwatch, however that ends. */
export function startProcess({program, args, env, folder, onLine, ...ending}: ProcessSpec): Child {
	const mark = randomUUID();
	const child = execa(program, args, {
		cwd: folder,
		env: {...env, [markVariable]: mark},
		extendEnv: false,
		detached: process.platform !== 'win32',
		buffer: false,
		reject: false,
		cleanup: false,
	});
	const {pid} = child;
	let isRunning = true;
	let pipeTimer: NodeJS.Timeout | undefined;
	const watchdog =
		pid === undefined
			? undefined
			: startWatchdog({...ending, pid, mark, input: child.stdin, isRunning: () => isRunning});
	if (watchdog) running.add(watchdog);
	const cancelCleanup = cleanUpOnExit(endAll);
	const lines = splitLines(onLine);
	let stderr = '';
	child.stdout?.on('data', (chunk: Buffer) => lines.push(chunk));
	child.stderr?.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-keptStderr)));
	child.stdin?.on('error', () => {});
	child.on('exit', () => {
		isRunning = false;
		void watchdog?.end();
		// An orphaned grandchild may hold the pipes open.
		pipeTimer = setTimeout(() => [child.stdout, child.stderr].forEach((stream) => stream?.destroy()), 500).unref();
	});

	const exited = child.then(async ({exitCode, signal: killedBy, originalMessage, code}): Promise<Exit> => {
		clearTimeout(pipeTimer);
		lines.end();
		await watchdog?.end();
		if (watchdog) running.delete(watchdog);
		cancelCleanup();
		const ended = exitCode === undefined ? `did not start (${originalMessage})` : `exited with code ${exitCode}`;
		const how = killedBy ? `was ended by ${killedBy}` : ended;
		return {how, ok: exitCode === 0, stderr: stderr.trim(), ...(code === 'ENOENT' && {notFound: true})};
	});
	return {
		exited,
		write: (line) => void child.stdin?.write(`${line}\n`),
		kill: () => void watchdog?.end(),
	};
}
