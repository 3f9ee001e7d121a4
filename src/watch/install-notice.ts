import type {Arm} from '../core/arm.ts';
import {describeProblem, isError, unmuted} from '../core/problem.ts';
import type {WatchLoop} from './loop.ts';

/** Waits for the arm's install test, and says what is new since `before`. Shots do not wait for this. */
export async function tellOfInstall(loop: WatchLoop, next: Arm, before?: Arm): Promise<void> {
	const {probes, settings} = loop.session;
	await probes.testInstall(next);
	if (loop.session.closed || loop.state.live !== next) return;
	const old = before ? probes.installProblems(before) : [];
	const known = new Set(old.map(({message}) => message));
	const problems = unmuted(probes.installProblems(next), settings.mute);
	const added = problems.filter(({message, severity}) => severity !== 'note' && !known.has(message));
	const problem = added.find(isError) ?? added[0];
	if (problem) {
		const more = added.length > 1 ? ` (and ${added.length - 1} more)` : '';
		const keys = more ? 'Press l for all.' : undefined;
		loop.tell(describeProblem(problem) + more, isError(problem) ? 'error' : 'warning', {problem, keys});
	} else if (old.some(isError) && !probes.installProblems(next).some(isError))
		loop.tell('A real session now loads this project.', 'info', {keys: 'Press r to run.'});
}
