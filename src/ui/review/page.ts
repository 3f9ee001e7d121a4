import {count} from '../../core/text.ts';
import {bar, percent} from '../../report/text/figures.ts';
import {sections, textOf, toned, wrap, type Line} from '../../report/text/line.ts';
import type {Preview, Review} from '../../watch/review/state.ts';
import type {WatchView} from '../../watch/selectors.ts';
import type {Focus} from '../input/focus.ts';
import {keyOf} from '../input/keys.ts';
import type {Page} from '../pages/pages.ts';
import {candidateInFull, originOf} from './candidate.ts';
import {previewLines} from './preview.ts';

const title = 'Prompts from your sessions';
// A history may have megabytes, and the state changes with every shot that finishes.
const laidOut = new WeakMap<Preview, {readonly key: string; readonly lines: Line[]}>();

function statusLines({items, failure, progress, earlier}: Review, isUser: boolean, width: number): Line[] {
	const again = `${keyOf('review')} reads the sessions again.`;
	const whose = isUser ? 'all your Claude Code sessions' : 'the Claude Code sessions of this project';
	if (failure) return sections(wrap([toned('warn', failure)], width), wrap([again], width));
	if (!items)
		return sections(
			wrap([`Reading ${whose}. Nothing is sent.`], width),
			[[...bar(progress, 30).map((span) => toned('accent', textOf(span))), ` ${percent(progress)}`]],
			[[toned('dim', 'Esc cancels.')]],
		);
	const none =
		earlier > 0
			? `Nothing is left to review: ${count(earlier, 'candidate is a case or was', 'candidates are cases or were')} dropped.`
			: `No prompt in ${whose} loaded one of these skills or resembles one.`;
	return sections(
		wrap([none], width),
		wrap([toned('dim', `"skillwatch usage" counts what was found. ${again}`)], width),
	);
}

export function reviewPage(
	{review, nameOf, project}: WatchView,
	{row, isExpanded = false}: Focus,
	width: number,
): Page {
	if (!review) return {title, lines: [[`Press ${keyOf('review')} to read your sessions.`]]};
	const {preview, items = []} = review;
	if (preview) {
		const key = `${width} ${isExpanded}`;
		const known = laidOut.get(preview);
		const lines = known?.key === key ? known.lines : previewLines(preview, nameOf(preview.expect), isExpanded, width);
		laidOut.set(preview, {key, lines});
		return {title: 'What will be saved', lines};
	}
	const item = items[row];
	if (!item) return {title, lines: statusLines(review, project.options.user, width)};
	return {
		title: `Candidate ${row + 1} of ${items.length} · ${originOf(item.candidate)}`,
		lines: candidateInFull(review, item, nameOf, width),
	};
}
