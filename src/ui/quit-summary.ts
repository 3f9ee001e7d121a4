import {caveatOf} from '../core/arm.ts';
import {bareName} from '../core/names.ts';
import {spentLine} from '../report/terminal/heading.ts';
import {changeSummary} from '../report/terminal/variant-diff.ts';
import {cut, styled, wrap, type Line} from '../report/text/line.ts';
import {promptLine} from '../report/text/words.ts';
import {takerOf, type CaseDiff} from '../stats/compare.ts';
import type {WatchView} from '../watch/selectors.ts';
import {answerLine, checkedText} from './panes/result.ts';

const mostLost = 5;

function lostLines(lost: readonly CaseDiff[], label: string, width: number): Line[] {
	const rows = lost.slice(0, mostLost).map(({item, after}) => {
		const takenBy = takerOf(after);
		const taker = takenBy ? ` to ${bareName(takenBy)}` : '';
		return cut(['  ', styled('bad', `${label}${taker}`), ': ', ...promptLine(item)], width);
	});
	return lost.length > mostLost ? [...rows, [`  and ${lost.length - mostLost} more`]] : rows;
}

function resultLines(view: WatchView, width: number): Line[] {
	const {retest, running, shown} = view;
	if (!retest) return wrap(['The model sees no difference.'], width);
	const {compared, lost, open} = retest;
	const caveat = caveatOf(shown);
	const sentence = [
		styled('warn', running ? 'The run was cut short. ' : ''),
		...answerLine(view, retest),
		styled('dim', compared > 0 ? ` ${checkedText(view)}${caveat ? ` (${caveat})` : ''}` : ''),
	];
	const doubtful = open.filter(({direction}) => direction === 'lost').map(({diff}) => diff);
	return [...wrap(sentence, width), ...lostLines(lost, 'lost', width), ...lostLines(doubtful, 'maybe lost', width)];
}

/** What stays in the terminal after the workbench: what changed, the result, and what was spent. */
export function quitSummary(view: WatchView, width: number): Line[] {
	const {baseline, shown, live, showsPast, status} = view;
	const kind = showsPast ? 'a variant from the timeline' : 'a scratch edit that was not written';
	const elsewhere = `${shown.variant} is ${kind}. Your files hold ${live.variant}.`;
	const title = styled('strong', `${baseline.variant} → ${shown.variant}`);
	const comparison =
		baseline.snapshot.id === shown.snapshot.id
			? wrap(
					[
						shown.snapshot.id === live.snapshot.id
							? `No change since ${baseline.variant}.`
							: `${shown.variant} is the baseline.`,
					],
					width,
				)
			: [cut([title, '  ', ...changeSummary(baseline.snapshot, shown.snapshot)], width), ...resultLines(view, width)];
	return [
		...comparison,
		...(shown.snapshot.id === live.snapshot.id ? [] : wrap([styled('warn', elsewhere)], width)),
		[styled('dim', spentLine(status.spending))],
	];
}
