import {spawn} from '@lydell/node-pty';
import {claude, cli, env} from './world.mjs';

/** A Node program on a pseudo-terminal. `next` gives the moment at which a text is next drawn. */
export function openTerminal(args, cwd) {
	const startedAt = performance.now();
	const terminal = spawn(process.execPath, args, {cwd, env, cols: 120, rows: 40});
	const waiting = new Set();
	terminal.onData((data) => {
		for (const wait of waiting) {
			wait.seen += data;
			if (wait.seen.includes(wait.text) && waiting.delete(wait)) wait.resolve(performance.now());
		}
	});
	const exited = new Promise((resolve) => terminal.onExit(resolve));
	return {
		startedAt,
		pid: terminal.pid,
		type: (keys) => terminal.write(keys),
		next: (text, limitMs = 30_000) =>
			Promise.race([
				new Promise((resolve) => waiting.add({text, seen: '', resolve})),
				new Promise((_resolve, reject) => setTimeout(reject, limitMs, new Error(`"${text}" was never drawn`)).unref()),
			]),
		async close() {
			terminal.kill('SIGTERM');
			await exited;
		},
	};
}

export function openWorkbench(cwd, ...flags) {
	return openTerminal([cli, '--claude', claude, '--yes', '--max-cost', '1000', ...flags], cwd);
}
