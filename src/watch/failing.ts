import {isFailing} from '../stats/rates.ts';
import type {WatchLoop} from './loop.ts';
import {latestResult, viewOf} from './selectors.ts';

/** Switches "failing only" on or off. A case with errors counts as failing. */
export function toggleFailing(loop: WatchLoop): void {
	if (loop.state.failing) return loop.dispatch({type: 'failingChosen', ids: undefined});
	const ids = viewOf(loop)
		.all.map(latestResult)
		.filter((result) => isFailing(result, loop.session.settings.threshold) || result.shots.length > result.measured)
		.map(({item}) => item.id);
	if (ids.length === 0) loop.tell('No case is failing.');
	else loop.dispatch({type: 'failingChosen', ids});
}
