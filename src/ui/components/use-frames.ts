import {useEffect, useReducer} from 'react';
import type {Bench} from '../../watch/state.ts';

const frameMs = 100;

/** Draws again on a change of state, ten times a second at most, and keeps the clocks of shots in flight running. */
export function useFrames(bench: Bench): () => void {
	const [, redraw] = useReducer((frame: number) => frame + 1, 0);
	useEffect(() => {
		let timer: NodeJS.Timeout | undefined;
		const schedule = (): void => {
			timer ??= setTimeout(() => {
				timer = undefined;
				redraw();
				if (bench.rig.engine.flights.size > 0) schedule();
			}, frameMs);
		};
		bench.on('change', schedule);
		schedule();
		return () => {
			bench.off('change', schedule);
			clearTimeout(timer);
		};
	}, [bench]);
	return redraw;
}
