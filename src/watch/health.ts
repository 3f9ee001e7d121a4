import type {WatchLoop} from './loop.ts';
import {listingOf} from './page-data.ts';

// The check reads every skill and case, so it waits until a save's shots are on their way.
const delayMs = 300;

/** Keeps the state's `health` up to date, until the returned function is called. */
export function followHealth(loop: WatchLoop): () => void {
	let checked: readonly unknown[] = [];
	let timer: NodeJS.Timeout | undefined;
	const check = (): void => {
		timer = undefined;
		if (loop.session.closed) return;
		const {problems, budget} = listingOf(loop);
		const [errors = 0, warnings = 0] = ['error', 'warning'].map(
			(level) => problems.filter(({severity}) => severity === level).length,
		);
		const listingShare = budget?.limit ? Math.min(1, budget.used / budget.limit) : undefined;
		loop.dispatch({type: 'checked', health: {errors, warnings, listingShare}});
	};
	const onChange = (isStream = false): void => {
		if (isStream) return;
		const {project, live} = loop.state;
		const {probe, probeFailure, installProblems} = loop.session.results.observe(live);
		const inputs = [project, probe?.listing, probeFailure, installProblems.length];
		if (!(probe ?? probeFailure) || inputs.every((input, index) => input === checked[index])) return;
		checked = inputs;
		timer ??= setTimeout(() => loop.attempt(check), delayMs);
	};
	loop.on('change', onChange);
	onChange();
	return () => {
		loop.off('change', onChange);
		clearTimeout(timer);
	};
}
