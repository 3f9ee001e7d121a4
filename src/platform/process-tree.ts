import {StringDecoder} from 'node:string_decoder';
import {execa} from 'execa';
import type {Child, Exit, ProcessSpec} from './child.ts';
import {cleanUpOnExit} from './exit-cleanup.ts';
import {killProcess, killTree} from './kill-tree.ts';

const longestLine = 32_000_000;
const keptStderr = 4000;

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

/** Starts a process in its own group. The group is killed when skillwatch exits, except by SIGKILL. */
export function startProcess({program, args, env, folder, onLine}: ProcessSpec): Child {
	const child = execa(program, args, {
		cwd: folder,
		env,
		extendEnv: false,
		detached: process.platform !== 'win32',
		buffer: false,
		reject: false,
		cleanup: false,
	});
	const {pid} = child;
	let isRunning = true;
	let pipeTimer: NodeJS.Timeout | undefined;
	const kill = (): void => {
		if (pid !== undefined && isRunning) killTree(pid);
	};
	const cancelCleanup = cleanUpOnExit(kill);
	const lines = splitLines(onLine);
	let stderr = '';
	child.stdout?.on('data', (chunk: Buffer) => lines.push(chunk));
	child.stderr?.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-keptStderr)));
	child.stdin?.on('error', () => {});
	child.on('exit', () => {
		isRunning = false;
		if (pid !== undefined) killProcess(-pid);
		// An orphaned grandchild may hold the pipes open.
		pipeTimer = setTimeout(() => [child.stdout, child.stderr].forEach((stream) => stream?.destroy()), 500).unref();
	});

	const exited = child.then(({exitCode, signal: killedBy, originalMessage, code}): Exit => {
		clearTimeout(pipeTimer);
		cancelCleanup();
		lines.end();
		const how = killedBy
			? `was ended by ${killedBy}`
			: exitCode === undefined
				? `did not start (${originalMessage})`
				: `exited with code ${exitCode}`;
		return {how, ok: exitCode === 0, stderr: stderr.trim(), ...(code === 'ENOENT' && {notFound: true})};
	});
	return {
		exited,
		write: (line) => void child.stdin?.write(`${line}\n`),
		kill,
	};
}
