import {isAuthoring} from './authoring.ts';
import type {WatchLoop} from './loop.ts';
import {cancelReading, isReading} from './review/read.ts';
import {cancelRun, warmUp} from './runs.ts';
import type {TaskKind} from './state.ts';

const tasks: readonly TaskKind[] = ['main', 'answers', 'authoring', 'tried', 'deeper', 'grid', 'holdout'];

/** Stops all that takes shots. Those that have finished stay in the store. */
export function cancelAll(loop: WatchLoop): void {
	const {state, session} = loop;
	const {authoring, progress, running} = state;
	const wasReading = isReading(state.review) && cancelReading(loop);
	if (!running && session.scheduler.isIdle && !isAuthoring(state))
		return loop.tell(wasReading ? 'Stopped reading the sessions.' : 'Nothing is running.');
	cancelRun(loop);
	for (const task of tasks) {
		loop.cancel(task);
		const {finished = 0, total = 1} = progress[task] ?? {};
		if (task in progress && finished < total)
			loop.dispatch({type: 'progressed', task, progress: {finished, total, cancelled: true}});
	}
	if (authoring && isAuthoring(state)) loop.set({authoring: {...authoring, failure: 'Cancelled.'}});
	session.scheduler.pause(false);
	warmUp(loop);
	return loop.tell('Cancelled. The shots that had finished are kept.');
}
