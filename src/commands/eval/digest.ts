import {sum} from '../../core/lists.ts';
import {count} from '../../core/text.ts';
import {files, only, paragraphOf, warnings, type Document, type Section} from '../../report/document.ts';
import {suitesXml, type Test} from '../../report/junit.ts';
import {tableOf} from '../../report/tables.ts';
import {styled} from '../../report/text/line.ts';
import {markup, type Markup} from '../../report/text/markup.ts';
import type {EvalResult} from './eval-result.ts';
import {isBelow, type CaseScore, type GroupScore, type Run, type Scores} from './scores.ts';

/** An evaluation, with its result in words. */
export type EvalDigest = EvalResult & {readonly outcome: string};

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

function gradeLines({graders, error}: Run): string[] {
	return [
		...graders.map((grader) => `${markText(grader)} ${grader.name}: ${grader.evidence}`),
		...(error ? [error] : []),
	];
}

function groupOutcome(scores: Scores, {arms, delta, verdict, pairs}: GroupScore): string {
	const means = arms.map(({name, score}) => `${armTitle(scores, name)} ${scoreText(score)}`).join(', ');
	return verdict === undefined || delta === null
		? means
		: `${means}: ${deltaText(delta)}, ${verdict} (better in ${count(pairs.wins, 'run')}, worse in ${pairs.losses})`;
}

function tableSections({scores, open, threshold}: EvalResult): Section[] {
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
	const setups = tableOf(
		[
			{title: 'Setup', cell: (arm) => armTitle(scores, arm.name) + (holdout.arms.includes(arm) ? ', holdout' : '')},
			{title: 'Score', cell: ({score}) => scoreText(score)},
			{title: 'Runs', cell: ({runs}) => String(runs)},
			{title: 'Loaded a skill', cell: ({loaded, runs}) => `${loaded}/${runs}`},
			{title: 'Errors', cell: ({errors}) => String(errors)},
		],
		[...main.arms, ...holdout.arms],
	);
	const cases = tableOf(
		[
			{title: 'Case', cell: ({item}) => item.id},
			...titles.map((title, index) => ({title, cell: ({arms}: CaseScore) => scoreText(arms[index]?.score ?? null)})),
			...(isCompared ? [{title: 'Change', cell: ({delta}: CaseScore) => deltaText(delta)}] : []),
			{title: '', align: 'left', cell: flags},
		],
		open,
	);
	const share = ({passed = 0, of = 0} = {}): string => (of === 0 ? '–' : `${passed}/${of}`);
	const graders = tableOf(
		[
			{title: 'Grader', cell: ({name}) => name},
			...titles.map((title, index) => ({title, cell: ({arms}: GroupScore['graders'][number]) => share(arms[index])})),
			{title: '', align: 'left', cell: ({scored}) => (scored ? '' : 'not scored')},
		],
		main.graders,
	);
	return Object.entries({Setups: setups, Cases: cases, Graders: graders}).map(([title, one]) => ({
		title,
		blocks: [one],
	}));
}

function answersHtml({item, arms}: CaseScore, {scores}: EvalDigest): Markup {
	const runs = arms.flatMap(({name, runs: own}) =>
		own.map(
			(run, index) =>
				markup`<details><summary>${armTitle(scores, name)}, run ${index + 1}: ${scoreText(run.score)}</summary><pre>${[...gradeLines(run), '', run.shot.transcript?.lastMessage ?? ''].join('\n')}</pre></details>`,
		),
	);
	return markup`<h3>${item.id}</h3><p>${item.prompt}</p>${runs}`;
}

export function digestEval(result: EvalResult): EvalDigest {
	const {scores} = result;
	const {main, holdout} = scores;
	const outcomes = [
		main.cases.length > 0 && groupOutcome(scores, main),
		holdout.cases.length > 0 && `Holdout: ${groupOutcome(scores, holdout)}`,
	];
	return {...result, outcome: outcomes.filter(Boolean).join('. ') || 'No case could be run'};
}

export function evalDocument(digest: EvalDigest): Document {
	const {heading, outcome, notes, open} = digest;
	const head = paragraphOf([styled('dim', heading)], [styled('strong', outcome)]);
	const sections: Section[] = [
		{blocks: [...only(['terminal'], head), ...only(files, warnings(notes))]},
		...tableSections(digest),
		{title: 'Answers', blocks: [{kind: 'html', draw: () => open.map((one) => answersHtml(one, digest))}]},
		{blocks: only(['terminal'], warnings(notes))},
	];
	return {command: 'eval', headline: [outcome], setUp: heading, sections, footer: []};
}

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
