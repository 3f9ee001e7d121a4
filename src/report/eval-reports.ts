import {sum} from '../core/lists.ts';
import {isBelow, type CaseScore, type Run} from '../grading/scores.ts';
import {armTitle, markText, scoreText, sheetOf, type EvalDigest} from './eval-digest.ts';
import {section, sheetHtml} from './html/parts.ts';
import {pageHtml} from './html/report.ts';
import {suitesXml, type Test} from './junit/report.ts';
import {markdown, tableRow} from './markdown/escape.ts';
import {markup, type Markup} from './text/markup.ts';

// With rows of at most 160 characters a cell, this keeps a comment within GitHub's limit.
const mostRows = 60;

function gradeLines({graders, error}: Run): string[] {
	return [
		...graders.map((grader) => `${markText(grader)} ${grader.name}: ${grader.evidence}`),
		...(error ? [error] : []),
	];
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

function junit(digest: EvalDigest): string {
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

function toMarkdown({heading, outcome, notes, grids}: EvalDigest): string {
	const tables = grids.map(({title, head, rows}) => {
		const more = rows.length > mostRows ? `\n\n${rows.length - mostRows} more rows are left out.` : '';
		return `${markdown`### ${title}`}\n\n${[tableRow(head), `|${'---|'.repeat(head.length)}`, ...rows.slice(0, mostRows).map(tableRow)].join('\n')}${more}`;
	});
	const remarks = [
		...notes.slice(0, 15).map((note) => markdown`- ${note.slice(0, 400)}`),
		...(notes.length > 15 ? [`- and ${notes.length - 15} more`] : []),
	];
	return `${[markdown`## ${outcome}`, markdown`skillwatch eval · ${heading}`, remarks.join('\n'), ...tables].filter(Boolean).join('\n\n')}\n`;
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

function html(digest: EvalDigest): string {
	const {heading, outcome, notes, grids, open} = digest;
	const sheets = grids.map(sheetOf).map(sheetHtml);
	const body = [
		...sheets,
		section(
			'Answers',
			open.map((one) => answersHtml(one, digest)),
		),
	];
	return pageHtml({command: 'eval', headline: [outcome], setUp: heading, notes, body, footer: []});
}

export const evalFormats = {junit, markdown: toMarkdown, html};
