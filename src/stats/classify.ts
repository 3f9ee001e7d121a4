import {isHeld, isPositive, wantedSkills, type Expectation} from '../core/case.ts';
import {unique} from '../core/lists.ts';
import type {NameIndex} from '../core/names.ts';
import {questionTool, type Outcome, type Trace} from '../core/shot.ts';

export type Classification = {
	readonly outcome: Outcome;
	/** Every name called, in order: the listed name for a real skill, and as written otherwise. */
	readonly skills: readonly string[];
	/** Those that Claude Code would have loaded. */
	readonly fired: readonly string[];
	/** Whether it reached for another tool first and ran out of turns, whatever the outcome. */
	readonly explored: boolean;
	readonly reason?: string;
};

/** The first outcome that fits, in the order of docs/cases.md. The skills that were `loaded` before need no call. */
export function classify(
	trace: Trace,
	expectation: Expectation,
	lookUp: NameIndex,
	loaded: readonly string[] = [],
): Classification {
	const calls = trace.steps.flatMap((step) => {
		if (step.kind !== 'skill') return [];
		const [only, ...others] = step.rejected === 'unknown' ? [] : lookUp(step.name);
		return [{name: only !== undefined && others.length === 0 ? only : step.name, rejected: step.rejected}];
	});
	const skills = unique(calls.map(({name}) => name));
	const fired = unique(calls.filter(({rejected}) => !rejected).map(({name}) => name));
	const asked = trace.steps.some((step) => step.kind === 'tool' && step.name === questionTool);
	const explored = !asked && trace.end === 'stopped' && trace.steps.find(({kind}) => kind !== 'text')?.kind === 'tool';
	const classifyAs = (outcome: Outcome, reason?: string): Classification => ({
		outcome,
		skills,
		fired,
		explored: explored && fired.length === 0,
		reason,
	});
	if (trace.end === 'failed') return classifyAs('error', trace.reason);

	const {forbid} = expectation;
	const wanted = wantedSkills(expectation);
	const held = isHeld(expectation, [...fired, ...loaded]);
	if (calls.some(({name, rejected}) => rejected !== 'unknown' && forbid.includes(name)))
		return classifyAs('false-fire');
	// A reply that broke off proves the calls that it made, and nothing about those that it did not.
	if (trace.end === 'broken' && !(held && isPositive(expectation))) return classifyAs('error', trace.reason);
	if (calls.some(({rejected}) => rejected === 'unknown') && !fired.some((name) => wanted.includes(name)))
		return classifyAs('invented');
	if (held) return classifyAs('pass');
	if (fired.some((name) => !wanted.includes(name))) return classifyAs('wrong-skill');
	if (asked && fired.length === 0) return classifyAs('asked');
	return classifyAs(explored ? 'explored' : 'missed');
}
