// An evaluation's result in words, and as tests.
import {sum} from '../../core/lists.ts';
import {count} from '../../core/text.ts';
import type {Suite, Test} from '../../report/junit.ts';
import {present} from '../../report/text/words.ts';
import type {EvalResult} from './eval-result.ts';
import {failingCases, isWorse, type CaseScore, type GroupScore, type Run, type Scores} from './scores.ts';

export type EvalDigest = EvalResult & {readonly outcome: string};

export function scoreText(score: number | null): string {
	return score === null ? '–' : score.toFixed(2);
}

export function deltaText(delta: number | null): string {
	return delta === null ? '–' : `${delta > 0 ? '+' : ''}${delta.toFixed(2)}`;
}

export function armTitle({evaluation: {options}}: Scores, name: string): string {
	if (typeof options.baseline !== 'object') return name;
	return name === 'with' ? options.current.variant : options.baseline.variant;
}

export function markText({passed, scored}: Run['graders'][number]): string {
	return `${passed === null ? '·' : passed ? '✓' : '✗'}${scored ? '' : ' (not scored)'}`;
}

export function gradeLines({graders, error}: Run): string[] {
	return present(...graders.map((grader) => `${markText(grader)} ${grader.name}: ${grader.evidence}`), error);
}

function groupOutcome(scores: Scores, {arms, delta, verdict, pairs}: GroupScore): string {
	const means = arms.map(({name, score}) => `${armTitle(scores, name)} ${scoreText(score)}`).join(', ');
	return verdict === undefined || delta === null
		? means
		: `${means}: ${deltaText(delta)}, ${verdict} (better in ${count(pairs.wins, 'run')}, worse in ${pairs.losses})`;
}

export function digestEval(result: EvalResult): EvalDigest {
	const {scores} = result;
	const {main, holdout} = scores;
	const outcomes = present(
		main.cases.length > 0 && groupOutcome(scores, main),
		holdout.cases.length > 0 && `Holdout: ${groupOutcome(scores, holdout)}`,
	);
	return {...result, outcome: outcomes.join('. ') || 'No case could be run'};
}

function caseTest(one: CaseScore, {scores, threshold, open}: EvalResult): Test {
	const runs = one.arms.flatMap((arm) => arm.runs);
	const detail = one.arms.flatMap(({name, score, runs: own}) => [
		`${armTitle(scores, name)}: ${scoreText(score)}`,
		...(open.includes(one) ? own.flatMap(gradeLines) : []),
	]);
	const test = {name: one.item.id, file: one.item.file, ms: sum(runs.map(({shot}) => shot.latencyMs)), detail};
	const error = runs.find((run) => run.error)?.error ?? 'the run stopped first';
	if (!one.complete) return {...test, fault: {kind: 'error', message: error}};
	const fails = failingCases(scores, threshold).includes(one);
	return fails ? {...test, fault: {kind: 'failure', message: `${detail[0]}, below ${threshold}`}} : test;
}

export function evalSuite(result: EvalDigest): Suite {
	const {scores, heading, outcome, notes} = result;
	const {cases, evaluation, complete} = scores;
	const failure = isWorse(scores) ? ({kind: 'failure', message: outcome} as const) : undefined;
	const fault = complete ? failure : ({kind: 'error', message: notes[0] ?? outcome} as const);
	const skipped = evaluation.skipped.map(({item, reason: message}): Test => ({
		name: item.id,
		file: item.file,
		fault: {kind: 'skipped', message},
	}));
	const tests = [
		{name: 'the whole evaluation', fault, detail: [outcome]},
		...cases.map((one) => caseTest(one, result)),
		...skipped,
	];
	return {name: heading, tests, properties: {complete: String(complete)}, notes};
}
