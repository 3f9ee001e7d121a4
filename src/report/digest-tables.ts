import {isFailing, summarize, type CaseResult} from '../stats/rates.ts';
import {points, verdictCell} from './terminal/diff.ts';
import {rateText, type ArmDigest, type Digest} from './digest.ts';
import {costText, marks, percent, seconds} from './text/figures.ts';
import {toned, type Line} from './text/line.ts';
import {errorReasons, skillRemarks} from './terminal/rates.ts';
import type {Column} from './text/table.ts';
import {alsoFiredIn} from '../stats/also-fired.ts';
import {movedFacts, movedLine, movedMarks} from './moved-cases.ts';
import {faultText, promptLine} from './text/case-words.ts';
import {skippedIn} from '../app/measurement.ts';

/** A table that is not yet laid out, for the media that lay out their own. */
export type Sheet = {
	readonly title: string;
	readonly columns: readonly Column[];
	readonly rows: readonly (readonly Line[])[];
};

export type Grouping = (results: readonly CaseResult[]) => [string, CaseResult[]][];

const left = (title: string): Column => ({title});
const right = (title: string): Column => ({title, align: 'right'});

/** The rows of several arms in one table, which names the arm only when there is a choice. */
function across(
	arms: readonly ArmDigest[],
	title: string,
	columns: readonly Column[],
	rowsOf: (arm: ArmDigest) => Line[][],
): Sheet {
	const named = arms.length > 1;
	return {
		title,
		columns: named ? [left('Setup'), ...columns] : columns,
		rows: arms.flatMap((arm) => rowsOf(arm).map((row) => (named ? [[arm.label], ...row] : row))),
	};
}

export function armsSheet({arms}: Digest): Sheet {
	const figures = ['Activation', 'True negatives', 'False fires', 'Invented', 'Latency', 'Cost'].map(right);
	return across(arms, 'Overall', [left('Correct'), ...figures], ({summary}) => [
		[
			[rateText(summary)],
			[percent(summary.activation)],
			[percent(summary.trueNegatives)],
			[String(summary.falseFires)],
			[String(summary.invented)],
			[seconds(summary.meanLatencyMs)],
			[costText(summary)],
		],
	]);
}

export function ratesSheet({arms}: Digest, noun: 'Skill' | 'Tag', group: Grouping): Sheet {
	const columns = [left(noun), left('Correct'), right('Activation'), right('False fires')];
	return across(arms, `Rates by ${noun.toLowerCase()}`, columns, (one) => {
		const remarks = noun === 'Skill' ? skillRemarks(one) : undefined;
		return group(one.results).map(([name, own]) => {
			const summary = summarize(own);
			return [
				[name],
				[rateText(summary, remarks?.causeOf(name))],
				[percent(summary.activation)],
				[String(summary.falseFires)],
			];
		});
	});
}

export function alsoFiredSheet({arms}: Digest): Sheet {
	return across(arms, 'Also fired without being wanted', [left('Skill'), right('Shots')], ({results}) =>
		[...alsoFiredIn(results).bySkill].map(([name, shots]) => [[name], [String(shots)]]),
	);
}

export function verdictsSheet({arms, incomplete}: Digest): Sheet {
	const columns = [left('Skill'), left('Verdict'), ...['Rate', 'Change', 'Won', 'Lost', 'Pairs won–lost'].map(right)];
	return across(arms.slice(1), 'Verdicts', columns, ({verdicts}) =>
		verdicts.shown.map((one) => [
			[one.group],
			[incomplete || one.shared + one.added.length === 0 ? toned('dim', 'no verdict') : verdictCell(one)],
			[`${percent(one.before)} → ${percent(one.after)}`],
			[points(one)],
			[String(one.won.length)],
			[String(one.lost.length)],
			[`${one.score.wins}–${one.score.losses}`],
		]),
	);
}

/** One line for each arm's skills that have no row among the verdicts. */
export function foldedTexts({arms}: Digest): string[] {
	return arms.flatMap(({label, verdicts: {folded}}) =>
		folded ? [arms.length > 2 ? `${label}: ${folded}` : folded] : [],
	);
}

export const movedTitle = 'Lost and won';

/** The cases that moved in every later arm. `result` names the arm only when there is a choice. */
export function movedEntries({arms}: Digest): {result: Line; shots: Line; prompt: Line; facts: string}[] {
	return arms.flatMap(({label, moved}) =>
		moved.map((one) => ({
			result: [arms.length > 2 ? `${label}: ` : '', ...movedLine(one)],
			shots: movedMarks(one),
			prompt: promptLine(one.item),
			facts: movedFacts(one),
		})),
	);
}

export function failingSheet({arms, threshold}: Digest): Sheet {
	return across(arms, 'Failing cases', ['Case', 'Shots', 'Mostly', 'Id'].map(left), (one) =>
		one.results
			.filter((result) => isFailing(result, threshold))
			.map((result) => [promptLine(result.item), marks(result, 6), [faultText(one, result)], [result.item.id]]),
	);
}

export function errorsSheet({arms}: Digest): Sheet {
	return across(arms, 'Errors (not counted in rates)', [left('Reason'), right('Shots')], ({results}) =>
		errorReasons(results).map(([reason, times]) => [[reason], [String(times)]]),
	);
}

export function skippedSheet({arms}: Digest): Sheet {
	return across(arms.slice(0, 1), 'Not run', ['Case', 'Why'].map(left), () =>
		skippedIn({arms}).map(({item}) => [[item.id], [item.skip ?? '']]),
	);
}

export const legend =
	'✓ passed · ✗ failed · ? used another tool first · ! error. More turns might change a shot that used another tool first or was stopped early. A rate is the mean over its cases, and errors are in none.';
