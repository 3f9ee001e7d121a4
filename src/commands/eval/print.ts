import {sum} from '../../core/lists.ts';
import {present} from '../../core/text.ts';
import {
	inFiles,
	inTerminal,
	paragraphOf,
	warnings,
	type Block,
	type Document,
	type Section,
} from '../../report/document.ts';
import type {Suite, Test} from '../../report/junit.ts';
import {tableOf, type Field} from '../../report/tables.ts';
import {terminalLines} from '../../report/terminal/render.ts';
import {paragraph, sideBySide, styled, wrap, type Line} from '../../report/text/line.ts';
import {markup, type Markup} from '../../report/text/markup.ts';
import {armTitle, deltaText, scoreText, type EvalResult} from './eval-result.ts';
import {
	failingCases,
	isBelow,
	isWorse,
	type ArmScore,
	type CaseScore,
	type GroupScore,
	type Run,
	type Scores,
} from './scores.ts';

function markText({passed, scored}: Run['graders'][number]): string {
	return `${passed === null ? '·' : passed ? '✓' : '✗'}${scored ? '' : ' (not scored)'}`;
}

function gradeLines({graders, error}: Run): string[] {
	return present(...graders.map((grader) => `${markText(grader)} ${grader.name}: ${grader.evidence}`), error);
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

function evalSuite(result: EvalResult): Suite {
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

function answerColumn(scores: Scores, {name, runs, score}: ArmScore, width: number, longest: number): Line[] {
	// The worst answer is the one with something to teach.
	const [run] = runs.toSorted((a, b) => (a.score ?? 2) - (b.score ?? 2));
	const title: Line = [
		styled('accent', armTitle(scores, name)),
		` ${scoreText(score)}`,
		styled('dim', runs.length > 1 ? ` over ${runs.length} runs; the lowest:` : ''),
	];
	if (!run) return [title, [styled('dim', 'no answer yet')]];
	const marks = run.graders.flatMap((grader) => {
		const tone = grader.passed === null ? 'dim' : grader.passed ? 'good' : 'bad';
		return wrap([styled(tone, markText(grader)), ` ${grader.name}: `, styled('dim', grader.evidence)], width, '  ');
	});
	const answer = paragraph(run.shot.transcript?.lastMessage ?? '', width);
	return [
		title,
		...marks,
		...(run.error ? wrap([styled('warn', run.error)], width) : []),
		[],
		...answer.slice(0, longest),
		...(answer.length > longest ? [[styled('dim', '…')]] : []),
	];
}

/** The arms' answers side by side, each under its graders' evidence. */
export function answersText(scores: Scores, {item, arms}: CaseScore, width: number, longest: number): Line[] {
	const each = Math.floor(width / arms.length) - 3;
	const columns = arms.map((arm) => answerColumn(scores, arm, each, longest));
	return [...wrap([styled('strong', `${item.id}: `), item.prompt.slice(0, 400)], width), ...sideBySide(columns, each)];
}

function tableSections({scores, open, threshold}: EvalResult): Section[] {
	const {main, holdout} = scores;
	const titles = (main.arms.length > 0 ? main : holdout).arms.map(({name}) => armTitle(scores, name));
	const flags = (one: CaseScore): string =>
		present(
			isBelow(one, threshold) && 'below the threshold',
			(one.delta ?? 0) < -1e-9 && `lower than ${titles[1]}`,
			!one.complete && 'incomplete',
		).join(', ');
	const setups: Field<GroupScore['arms'][number]>[] = [
		{title: 'Setup', cell: (arm) => armTitle(scores, arm.name) + (holdout.arms.includes(arm) ? ', holdout' : '')},
		{title: 'Score', cell: ({score}) => scoreText(score)},
		{title: 'Runs', cell: ({runs}) => String(runs)},
		{title: 'Loaded a skill', cell: ({loaded, runs}) => `${loaded}/${runs}`},
		{title: 'Errors', cell: ({errors}) => String(errors)},
	];
	const cases: Field<CaseScore>[] = [
		{title: 'Case', cell: ({item}) => item.id},
		...titles.map((title, index) => ({title, cell: ({arms}: CaseScore) => scoreText(arms[index]?.score ?? null)})),
		...(titles.length > 1 ? [{title: 'Change', cell: ({delta}: CaseScore) => deltaText(delta)}] : []),
		{title: '', align: 'left', cell: flags},
	];
	const share = ({passed = 0, of = 0} = {}): string => (of === 0 ? '–' : `${passed}/${of}`);
	const graders: Field<GroupScore['graders'][number]>[] = [
		{title: 'Grader', cell: ({name}) => name},
		...titles.map((title, index) => ({title, cell: ({arms}: GroupScore['graders'][number]) => share(arms[index])})),
		{title: '', align: 'left', cell: ({scored}) => (scored ? '' : 'not scored')},
	];
	return [
		{title: 'Setups', blocks: [tableOf(setups, [...main.arms, ...holdout.arms])]},
		{title: 'Cases', blocks: [tableOf(cases, open)]},
		{title: 'Graders', blocks: [tableOf(graders, main.graders)]},
	];
}

function answersHtml({item, arms}: CaseScore, {scores}: EvalResult): Markup {
	const runs = arms.flatMap(({name, runs: own}) =>
		own.map(
			(run, index) =>
				markup`<details><summary>${armTitle(scores, name)}, run ${index + 1}: ${scoreText(run.score)}</summary><pre>${[...gradeLines(run), '', run.shot.transcript?.lastMessage ?? ''].join('\n')}</pre></details>`,
		),
	);
	return markup`<h3>${item.id}</h3><p>${item.prompt}</p>${runs}`;
}

const shownRows = 12;

/** In a terminal, the answers of the cases that need a look come first. */
export function evalDocument(result: EvalResult): Document {
	const {scores, heading, outcome, notes, open, threshold} = result;
	const answers = open
		.filter((one) => isBelow(one, threshold) || (one.delta ?? 0) < 0)
		.map((one): Block => ({kind: 'terminal', draw: (width) => answersText(scores, one, width, shownRows)}));
	const head = paragraphOf([styled('dim', heading)], [styled('strong', outcome)]);
	const sections: Section[] = [
		{blocks: answers},
		{blocks: [...inTerminal(head), ...inFiles(warnings(notes))]},
		...tableSections(result),
		{title: 'Answers', blocks: [{kind: 'html', draw: () => open.map((one) => answersHtml(one, result))}]},
		{blocks: inTerminal(warnings(notes))},
	];
	return {
		command: 'eval',
		headline: [outcome],
		setUp: heading,
		sections,
		footer: [],
		suites: () => [evalSuite(result)],
	};
}

/** Without the first section, for a page that shows the answers of every case. */
export function evalSummary(result: EvalResult, width: number): Line[] {
	return terminalLines(evalDocument(result).sections.slice(1), width);
}
