import {once} from 'node:events';
import {resolve} from 'node:path';
import {execaSync} from 'execa';
import {UserError} from '../../core/problem.ts';
import {count} from '../../core/text.ts';
import type {WatchLoop} from '../../watch/loop.ts';

export type Suspend = (work: () => Promise<void>) => Promise<void>;

/**
 * Opens `$VISUAL` or `$EDITOR`. It must run synchronously, or Node steals its first keys. That stops our clocks, which
 * would spoil the running shots, so those finish first.
 */
export async function openEditor(loop: WatchLoop, file: string, suspend: Suspend): Promise<void> {
	if (loop.state.opensEditor) return;
	const {scheduler} = loop.session;
	const {paused: wasPaused, active} = scheduler.status;
	loop.dispatch({type: 'editorOpening', on: true});
	scheduler.pause();
	try {
		if (active.length > 0) loop.tell(`Opening the editor after ${count(active.length, 'running shot')}…`);
		while (scheduler.status.active.length > 0) await once(scheduler, 'change');
		if (loop.session.closed) return;
		const editor = process.env.VISUAL || process.env.EDITOR || (process.platform === 'win32' ? 'notepad' : 'vi');
		const path = resolve(loop.state.project.options.root, file);
		let exitCode: number | undefined;
		loop.dispatch({type: 'noticeSet', notice: undefined});
		await suspend(async () => {
			const [program, ...args] =
				process.platform === 'win32' ? [editor, path] : ['/bin/sh', '-c', `${editor} "$1"`, 'sh', path];
			({exitCode} = execaSync(program, args, {stdio: 'inherit', reject: false}));
		});
		if (exitCode === undefined || exitCode >= 126)
			throw new UserError(`The editor "${editor}" did not run. Set EDITOR, or press i to edit the description here.`);
	} finally {
		loop.dispatch({type: 'editorOpening', on: false});
		scheduler.pause(wasPaused);
	}
}
