import {sum} from '../core/lists.ts';
import {isBelow, type CaseScore} from '../grading/scores.ts';
import {armTitle, gradeLines, scoreText, type EvalDigest} from './eval-digest.ts';
import {suitesXml, type Test} from './junit/report.ts';

function caseTest(one: CaseScore, {scores, threshold, open}: EvalDigest): Test {
	const runs = one.arms.flatMap((arm) => arm.runs);
	const error = one.complete ? undefined : (runs.find((run) => run.error)?.error ?? 'the run stopped first');
	// Against another version, as in the exit code, only the verdict fails.
	const fails = typeof scores.evaluation.options.baseline !== 'object' && isBelow(one, threshold);
	const detail = one.arms.flatMap(({name, score, runs: own}) => [
		`${armTitle(scores, name)}: ${scoreText(score)}`,
		...(open.includes(one) ? own.flatMap(gradeLines) : []),
	]);
	return {
		name: one.item.id,
		file: one.item.file,
		ms: sum(runs.map(({shot}) => shot.latencyMs)),
		fault: error
			? {kind: 'error', message: error}
			: fails
				? {kind: 'failure', message: `${detail[0]}, below ${threshold}`}
				: undefined,
		detail,
	};
}

export function evalJunit(digest: EvalDigest): string {
	const {scores, heading, outcome, notes} = digest;
	const {main, holdout, evaluation, complete} = scores;
	const isWorse =
		typeof evaluation.options.baseline === 'object' && [main, holdout].some(({verdict}) => verdict === 'worse');
	const fault = !complete
		? {kind: 'error' as const, message: notes[0] ?? outcome}
		: isWorse
			? {kind: 'failure' as const, message: outcome}
			: undefined;
	const tests: Test[] = [
		{name: 'the whole evaluation', ms: 0, fault, detail: [outcome]},
		...[...main.cases, ...holdout.cases].map((one) => caseTest(one, digest)),
		...evaluation.skipped.map(({item, reason}): Test => ({
			name: item.id,
			file: item.file,
			ms: 0,
			fault: {kind: 'skipped', message: reason},
			detail: [],
		})),
	];
	return suitesXml('eval', [{name: heading, tests, properties: {complete: String(complete)}, notes}]);
}
