import {once} from 'node:events';
import {resolve} from 'node:path';
import {execaSync} from 'execa';
import {UserError} from '../../core/problem.ts';
import {count} from '../../core/text.ts';
import type {Bench} from '../../watch/state.ts';

export type Suspend = (work: () => Promise<void>) => Promise<void>;

const waiting = new WeakSet<Bench>();

/**
 * Opens `$VISUAL` or `$EDITOR`. It must run synchronously, or Node steals its first keys. That stops our clocks, which
 * would spoil the shots in flight, so those land first.
 */
export async function openEditor(bench: Bench, file: string, suspend: Suspend): Promise<void> {
	if (waiting.has(bench)) return;
	waiting.add(bench);
	const {engine} = bench.rig;
	const wasPaused = engine.paused;
	engine.pause();
	try {
		if (engine.flights.size > 0)
			bench.tell(`Opening the editor once ${count(engine.flights.size, 'shot')} in flight have landed…`);
		while (engine.flights.size > 0) await once(engine, 'change');
		if (bench.rig.closed) return;
		const editor = process.env.VISUAL || process.env.EDITOR || (process.platform === 'win32' ? 'notepad' : 'vi');
		const path = resolve(bench.project.options.root, file);
		let exitCode: number | undefined;
		bench.notice = undefined;
		await suspend(async () => {
			const [program, ...args] =
				process.platform === 'win32' ? [editor, path] : ['/bin/sh', '-c', `${editor} "$1"`, 'sh', path];
			({exitCode} = execaSync(program, args, {stdio: 'inherit', reject: false}));
		});
		if (exitCode === undefined || exitCode >= 126)
			throw new UserError(`The editor "${editor}" did not run. Set EDITOR, or press i to edit the description here.`);
	} finally {
		waiting.delete(bench);
		engine.pause(wasPaused);
	}
}
