import {readdirSync, readFileSync} from 'node:fs';
import {StringDecoder} from 'node:string_decoder';
import {execa, execaSync} from 'execa';
import {onExit} from 'signal-exit';
import type {Child, Command, Exit} from '../sandbox/sandbox.ts';

const longestLine = 32_000_000;
const keptStderr = 4000;
const live = new Set<number>();

onExit(() => {
	for (const pid of live) killTree(pid);
});

function childrenOf(pid: number): number[] {
	try {
		const listed =
			process.platform === 'linux'
				? readdirSync(`/proc/${pid}/task`)
						.map((task) => readChildren(`/proc/${pid}/task/${task}/children`))
						.join(' ')
				: execaSync('pgrep', ['-P', String(pid)], {reject: false}).stdout;
		return listed.split(/\s+/).filter(Boolean).map(Number);
	} catch {
		return [];
	}
}

function readChildren(path: string): string {
	try {
		return readFileSync(path, 'utf8');
	} catch {
		return '';
	}
}

function signal(pid: number): void {
	try {
		process.kill(pid, 'SIGKILL');
	} catch {
		// It has already gone.
	}
}

// Hooks run in process groups of their own, so the group of `claude` alone would miss them.
function killTree(pid: number): void {
	if (process.platform === 'win32') {
		execaSync('taskkill', ['/pid', String(pid), '/T', '/F'], {reject: false});
		return;
	}
	const family = [pid];
	for (const member of family) family.push(...childrenOf(member));
	for (const member of family) {
		signal(-member);
		signal(member);
	}
}

/** Splits chunks into lines, whole even when a character is cut between two chunks. */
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

/** Starts a process in a group of its own. Whatever way skillwatch ends, short of SIGKILL, the group ends too. */
export function startProcess({program, args, env, folder, onLine}: Command): Child {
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
	if (pid !== undefined) live.add(pid);
	const lines = splitLines(onLine);
	let stderr = '';
	child.stdout?.on('data', (chunk: Buffer) => lines.push(chunk));
	child.stderr?.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-keptStderr)));
	child.stdin?.on('error', () => {});
	child.on('exit', () => {
		if (pid !== undefined && live.delete(pid)) signal(-pid);
		// A stray grandchild may hold the pipes open.
		setTimeout(() => [child.stdout, child.stderr].forEach((stream) => stream?.destroy()), 500).unref();
	});

	const exited = child.then(({exitCode, signal: killedBy, originalMessage}): Exit => {
		lines.end();
		const how = killedBy
			? `was ended by ${killedBy}`
			: exitCode === undefined
				? `did not start (${originalMessage})`
				: `exited with code ${exitCode}`;
		return {how, ok: exitCode === 0, stderr: stderr.trim()};
	});
	return {
		exited,
		write: (line) => void child.stdin?.write(`${line}\n`),
		kill() {
			if (pid !== undefined && live.has(pid)) killTree(pid);
		},
	};
}
