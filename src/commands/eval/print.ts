import {terminalLines} from '../../report/terminal/render.ts';
import {paragraph, sections, sideBySide, styled, wrap, type Line} from '../../report/text/line.ts';
import {armTitle, evalDocument, markText, scoreText, type EvalDigest} from './digest.ts';
import {isBelow, type ArmScore, type CaseScore, type Scores} from './scores.ts';

function answerColumn(scores: Scores, {name, runs, score}: ArmScore, width: number, longest: number): Line[] {
	// The worst answer is the one with something to teach.
	const [run] = runs.toSorted((a, b) => (a.score ?? 2) - (b.score ?? 2));
	const title: Line = [
		styled('accent', armTitle(scores, name)),
		` ${scoreText(score)}`,
		styled('dim', runs.length > 1 ? ` over ${runs.length} runs; the lowest:` : ''),
	];
	if (!run) return [title, [styled('dim', 'no answer yet')]];
	const marks = run.graders.flatMap((grader) =>
		wrap(
			[
				styled(grader.passed === null ? 'dim' : grader.passed ? 'good' : 'bad', markText(grader)),
				` ${grader.name}: `,
				styled('dim', grader.evidence),
			],
			width,
			'  ',
		),
	);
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

export function evalSummary(digest: EvalDigest, width: number): Line[] {
	return terminalLines(evalDocument(digest).sections, width);
}

const shownRows = 12;

/** The summary, and the answers of the cases that need a look. */
export function evalText(digest: EvalDigest, width: number): Line[] {
	const {scores, open, threshold} = digest;
	const troubled = open.filter((one) => isBelow(one, threshold) || (one.delta ?? 0) < 0);
	return sections(...troubled.map((one) => answersText(scores, one, width, shownRows)), evalSummary(digest, width));
}
