import {isOffline} from '../core/arm.ts';
import {count} from '../core/text.ts';
import {armOf} from './arms.ts';
import type {WatchLoop} from './loop.ts';
import {cancelRun, rerun, warmUp} from './runs.ts';
import {deeperTurns} from './side-runs.ts';
import type {WatchState} from './state.ts';
import {showVariant} from './variants.ts';

type Change = Partial<WatchState['choice']>;

function describe({hook, model, turns = 1}: Change): string {
	if (hook !== undefined) return `The hook is now ${hook}.`;
	return model === undefined ? `Every shot now has ${count(turns, 'turn')}.` : `The model is now ${model}.`;
}

/** Measures with another hook, model or number of turns from now on. Each has its own stored shots. */
export async function changeChoice(loop: WatchLoop, change: Change): Promise<void> {
	const {session, state} = loop;
	if (change.model !== undefined) session.requireUsable(change.model);
	const live = armOf(loop, 'live', state.live.snapshot, change);
	cancelRun(loop);
	const baseline = armOf(loop, 'baseline', live.snapshot, change);
	loop.dispatch({type: 'choiceChanged', choice: change, arms: {live, shown: live, showsPast: false, baseline}});
	// An older variant may not have this hook.
	loop.attempt(() =>
		loop.dispatch({type: 'armsChanged', arms: {baseline: armOf(loop, 'baseline', state.baseline.snapshot)}}),
	);
	loop.attempt(() => showVariant(loop, state.shown.snapshot.id));
	loop.tell(describe(change), 'info', {keys: isOffline(live) ? undefined : 'Press r to measure it.'});
	const {shown} = loop.state;
	await session.probes.runAll([shown, loop.state.baseline]);
	if (isOffline(shown) && loop.state.shown === shown) rerun(loop, loop.state.cases);
	else warmUp(loop);
}

export function toggleTurns(loop: WatchLoop): Promise<void> {
	const {turns} = loop.session.settings;
	return changeChoice(loop, {turns: loop.state.live.turns > 1 ? 1 : turns > 1 ? turns : deeperTurns});
}
