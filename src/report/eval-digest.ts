import {count} from '../core/text.ts';
import {isBelow, type CaseScore, type GroupScore, type Run, type Scores} from '../grading/scores.ts';
import type {EvalResult} from '../app/eval-result.ts';
import type {Sheet} from './digest-tables.ts';

export type Grid = {
	readonly title: string;
	readonly head: readonly string[];
	readonly rows: readonly (readonly string[])[];
};

/** An evaluation in words and tables, for any medium to draw. */
export type EvalDigest = EvalResult & {readonly outcome: string; readonly grids: readonly Grid[]};

export function sheetOf({title, head, rows}: Grid): Sheet {
	return {
		title,
		columns: head.map((name, index) => ({title: name, align: index === 0 || name === '' ? 'left' : 'right'})),
		rows: rows.map((row) => row.map((cell) => [cell])),
	};
}

export function scoreText(score: number | null): string {
	return score === null ? '–' : score.toFixed(2);
}

function deltaText(delta: number | null): string {
	return delta === null ? '–' : `${delta > 0 ? '+' : ''}${delta.toFixed(2)}`;
}

export function armTitle({evaluation: {options}}: Scores, name: string): string {
	if (typeof options.baseline !== 'object') return name;
	return name === 'with' ? options.current.variant : options.baseline.variant;
}

export function markText({passed, scored}: Run['graders'][number]): string {
	return `${passed === null ? '·' : passed ? '✓' : '✗'}${scored ? '' : ' (not scored)'}`;
}

function groupOutcome(scores: Scores, {arms, delta, verdict, pairs}: GroupScore): string {
	const means = arms.map(({name, score}) => `${armTitle(scores, name)} ${scoreText(score)}`).join(', ');
	return verdict === undefined || delta === null
		? means
		: `${means}: ${deltaText(delta)}, ${verdict} (better in ${count(pairs.wins, 'run')}, worse in ${pairs.losses})`;
}

function gridsOf(scores: Scores, open: readonly CaseScore[], threshold: number): Grid[] {
	const {main, holdout} = scores;
	const titles = (main.arms.length > 0 ? main : holdout).arms.map(({name}) => armTitle(scores, name));
	const isCompared = titles.length > 1;
	const flags = (one: CaseScore): string =>
		[
			isBelow(one, threshold) && 'below the threshold',
			(one.delta ?? 0) < -1e-9 && `lower than ${titles[1]}`,
			!one.complete && 'incomplete',
		]
			.filter(Boolean)
			.join(', ');
	const armRows = ({arms}: GroupScore, suffix: string): string[][] =>
		arms.map(({name, score, runs, errors, loaded}) => [
			armTitle(scores, name) + suffix,
			scoreText(score),
			String(runs),
			`${loaded}/${runs}`,
			String(errors),
		]);
	return [
		{
			title: 'Setups',
			head: ['Setup', 'Score', 'Runs', 'Loaded a skill', 'Errors'],
			rows: [...armRows(main, ''), ...armRows(holdout, ', holdout')],
		},
		{
			title: 'Cases',
			head: ['Case', ...titles, ...(isCompared ? ['Change'] : []), ''],
			rows: open.map((one) => [
				one.item.id,
				...one.arms.map(({score}) => scoreText(score)),
				...(isCompared ? [deltaText(one.delta)] : []),
				flags(one),
			]),
		},
		{
			title: 'Graders',
			head: ['Grader', ...titles, ''],
			rows: main.graders.map(({name, arms, scored}) => [
				name,
				...arms.map(({passed, of}) => (of === 0 ? '–' : `${passed}/${of}`)),
				scored ? '' : 'not scored',
			]),
		},
	].filter(({rows}) => rows.length > 0);
}

export function digestEval(result: EvalResult): EvalDigest {
	const {scores, open, threshold} = result;
	const {main, holdout} = scores;
	const outcomes = [
		main.cases.length > 0 && groupOutcome(scores, main),
		holdout.cases.length > 0 && `Holdout: ${groupOutcome(scores, holdout)}`,
	];
	return {
		...result,
		outcome: outcomes.filter(Boolean).join('. ') || 'No case could be run',
		grids: gridsOf(scores, open, threshold),
	};
}
