import type {Transcript} from '../core/shot.ts';
import {clip, count, escapeRegExp, oneLine} from '../core/text.ts';
import {checkComplexity} from '../rules/complexity.ts';
import {runGuarded} from '../rules/regex-timeout.ts';
import type {CallPattern, MechanicalGrader, Written} from './grader-schema.ts';
import {describeSubject, readSubject} from './grader-subject.ts';

export type GraderFinding = {readonly passed: boolean; readonly evidence: string};

function checkRegex({pattern, flags, match, target}: Written<'regex'>, transcript: Transcript): GraderFinding {
	const [text, place] = [readSubject(target, transcript), describeSubject(target)];
	if (text === undefined) return {passed: false, evidence: `${place} is not there`};
	if (match.startsWith('count:')) {
		const wanted = Number(match.slice('count:'.length));
		const found = text.match(new RegExp(pattern, `${flags.replace('g', '')}g`))?.length ?? 0;
		return {passed: found === wanted, evidence: `${count(found, 'match', 'matches')} in ${place}; wanted ${wanted}`};
	}
	const found = new RegExp(pattern, flags).exec(text)?.[0];
	return {
		passed: (found !== undefined) === (match === 'contains'),
		evidence:
			found === undefined
				? `nothing in ${place} matches /${pattern}/${flags}`
				: `${place} has "${clip(oneLine(found), 160)}"`,
	};
}

function positionsOf({tool, input_match: pattern = ''}: CallPattern, {calls}: Transcript): number[] {
	const matcher = new RegExp(pattern);
	return calls.flatMap(({name, input}, index) => (name === tool && matcher.test(input) ? [index] : []));
}

function describeCall({tool, input_match: pattern}: CallPattern): string {
	return pattern === undefined ? tool : `${tool} with /${pattern}/`;
}

function checkUse(grader: Written<'tool_used'>, transcript: Transcript): GraderFinding {
	const {min, max = Infinity} = grader;
	const {length} = positionsOf(grader, transcript);
	const wanted = max === Infinity ? `at least ${min}` : min === max ? `${min}` : `${min} to ${max}`;
	return {
		passed: length >= min && length <= max,
		evidence: `${count(length, 'call')} of ${describeCall(grader)}; wanted ${wanted}`,
	};
}

function checkOrder({before, after}: Written<'tool_order'>, transcript: Transcript): GraderFinding {
	const [[first], [second]] = [positionsOf(before, transcript), positionsOf(after, transcript)];
	if (first === undefined || second === undefined)
		return {passed: false, evidence: `no call of ${describeCall(first === undefined ? before : after)}`};
	return {
		passed: first < second,
		evidence: `${describeCall(before)} was call ${first + 1}, and ${describeCall(after)} call ${second + 1}`,
	};
}

const wildcards: Readonly<Record<string, string>> = {'**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]'};

// A glob library would also expand braces and drop a leading "./", which `claude plugin eval` takes literally.
function compileGlob(glob: string): RegExp {
	return new RegExp(
		`^${checkComplexity(glob).replaceAll(/\*\*\/?|[^]/g, (part) => wildcards[part] ?? escapeRegExp(part))}$`,
	);
}

function checkFile({path, exists}: Written<'file_exists'>, {created}: Transcript): GraderFinding {
	const matcher = compileGlob(path);
	const found = created.find((name) => matcher.test(name));
	return {
		passed: (found !== undefined) === exists,
		evidence: found === undefined ? `no created file matches ${path}` : `${found} was created`,
	};
}

function check(grader: MechanicalGrader, transcript: Transcript): GraderFinding {
	switch (grader.type) {
		case 'regex':
			return checkRegex(grader, transcript);
		case 'tool_used':
			return checkUse(grader, transcript);
		case 'tool_order':
			return checkOrder(grader, transcript);
		case 'file_exists':
			return checkFile(grader, transcript);
	}
}

/** Undefined when the grader's pattern never finished, which says nothing of the answer. */
export function gradeMechanically(grader: MechanicalGrader, transcript: Transcript): GraderFinding | undefined {
	let finding: GraderFinding | undefined;
	runGuarded([() => (finding = check(grader, transcript)).passed]);
	return finding;
}
