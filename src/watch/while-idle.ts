import {once} from 'node:events';
import type {WatchLoop} from './loop.ts';

/**
 * Runs work that stops the process's clocks and pipes, which would spoil a running shot or probe. Running shots first
 * `finish`, or are stopped and `retaken` afterwards. It does nothing while other such work is waiting.
 */
export async function whileIdle(
	loop: WatchLoop,
	shots: 'finish' | 'retaken',
	work: () => Promise<void>,
): Promise<void> {
	if (loop.state.opensEditor) return;
	const {scheduler, probes} = loop.session;
	const {paused: wasPaused} = scheduler.status;
	loop.set({opensEditor: true});
	scheduler.pause();
	try {
		if (shots === 'retaken') scheduler.requeueActive();
		while (scheduler.status.active.length > 0) await once(scheduler, 'change');
		await probes.runAll([loop.state.live, loop.state.shown, loop.state.baseline]);
		if (!loop.session.closed) await work();
	} finally {
		loop.set({opensEditor: false});
		scheduler.pause(wasPaused);
	}
}
