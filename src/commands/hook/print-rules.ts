import {count} from '../../core/text.ts';
import type {RuleScore} from '../../diagnose/rule-scores.ts';
import {sections, styled, wrap, type Line} from '../../report/text/line.ts';
import {table} from '../../report/text/table.ts';
import {promptLine} from '../../report/text/words.ts';
import type {Evaluation, Scored} from '../../rules/score.ts';

function scoredLines({skill, score, priority, parts, dropped}: Scored, width: number): Line[] {
	const mark = dropped ? styled('dim', '· ') : styled('good', '✓ ');
	const title = [mark, styled('accent', skill), `  ${score}`, styled('dim', `  priority ${priority}`)];
	return [
		...wrap([...title, styled('warn', dropped ? `  ${dropped}` : '')], width, '  '),
		...parts.flatMap(({points, reason}) => wrap([`    +${points} `, reason], width, '       ')),
	];
}

/** Each score with its parts, and why a rule that scored is not suggested. */
export function explainLines({matches, dropped, related, paths, skipped}: Evaluation, width: number): Line[] {
	return sections(
		matches.length > 0
			? matches.flatMap((match) => scoredLines(match, width))
			: [['No rule matches, so the hook says nothing.']],
		dropped.flatMap((match) => scoredLines(match, width)),
		[
			...(related.length > 0 ? wrap([styled('dim', 'Related: '), related.join(', ')], width) : []),
			...(paths.length > 0 ? wrap([styled('dim', 'Paths: '), paths.join(', ')], width) : []),
			...skipped.flatMap((note) => wrap([styled('warn', note)], width)),
		],
	);
}

/** What the rules suggest for each case, the wrong ones first. */
export function ruleScoresText(
	scores: readonly RuleScore[],
	before: ReadonlyMap<string, boolean>,
	width: number,
): Line[] {
	const rows = scores
		.toSorted((a, b) => Number(a.right) - Number(b.right))
		.map(({item, evaluation, right}): Line[] => {
			const tone = right ? 'good' : 'bad';
			const moved = before.get(item.id) === !right ? [styled(tone, right ? 'won' : 'lost')] : [];
			const suggested = evaluation.matches.slice(0, 2).map(({skill, score}) => `${skill} ${score}`);
			return [
				[styled(tone, right ? '✓ ' : '✗ '), ...promptLine(item)],
				moved,
				[suggested.join(', ') || styled('dim', 'nothing')],
			];
		});
	const heading = `The rules alone are right on ${scores.filter(({right}) => right).length} of ${count(scores.length, 'case')}. Shots show whether the model follows them.`;
	return sections(
		wrap([heading], width),
		table([{title: 'Case'}, {title: ''}, {title: 'Suggested, with scores'}], rows, width),
	);
}
