import {needsHistory} from '../../commands/usage/review/review-items.ts';
import {count} from '../../core/text.ts';
import {Latest} from '../../engine/latest.ts';
import {messagesOf} from '../../project/sessions/records.ts';
import {labelled, messageLines} from '../../report/terminal/messages.ts';
import {bar, percent} from '../../report/text/figures.ts';
import {sections, styled, textOf, wrap, type Line} from '../../report/text/line.ts';
import type {Preview, Review} from '../../watch/review/read.ts';
import type {WatchView} from '../../watch/selectors.ts';
import type {Focus} from '../input/focus.ts';
import {shownKey} from '../input/keys.ts';
import type {Page} from '../pages/pages.ts';
import {candidateInFull, originOf} from './candidate.ts';

// The page that shows what keeping a candidate will write, before the question is answered.
const promptRows = 4;
const messageRows = 2;

function sizeText(bytes: number): string {
	return bytes < 1e6 ? `${Math.ceil(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

function historyLines({item, history, plan, failure}: Preview, width: number): Line[] {
	const row = (text: string, tone?: 'warn'): Line[] => labelled('history', text, width, undefined, tone);
	const {earlierPrompts} = item.candidate;
	if (failure) return row(`None. ${failure}`, 'warn');
	if (history && plan?.history) {
		const left = history.attachments > 0 ? `, without ${count(history.attachments, 'attachment')}` : '';
		const size = `${count(history.records.length, 'message')}, ${sizeText(plan.history.content.length)}${left}`;
		return row(`${size}. Each shot of the case sends them to the model.`);
	}
	if (earlierPrompts === 0) return row('None: it was the first prompt.');
	const offer = `${shownKey('history')} adds the ${count(earlierPrompts, 'earlier prompt')} and the replies`;
	return needsHistory(item) ? row(`None, though it is short. ${offer}.`, 'warn') : row(`None. ${offer}.`);
}

/** `isWhole` shows every text in full. */
function previewLines(preview: Preview, name: string, isWhole: boolean, width: number): Line[] {
	const {item, plan, history, isTracked} = preview;
	if (!plan) return [[styled('dim', 'Copying its history… Esc cancels.')]];
	const credentials = item.credentials + (history?.credentials ?? 0);
	const files = [plan.cases, ...(plan.history ? [plan.history] : [])].map(({label}) => label).join('\n');
	const git = isTracked
		? labelled('git', 'Not kept out: a commit would share all of this.', width, undefined, 'warn')
		: labelled('git', 'Ignored by a .gitignore in that folder, and readable only by you.', width);
	const messages = messagesOf(history?.records ?? []);
	const heading = isWhole ? 'The history' : `The history, each message cut to ${messageRows} rows`;
	return sections(
		[
			...labelled('prompt', item.prompt, width, isWhole ? undefined : promptRows, 'strong'),
			...labelled('expects', name === 'none' ? 'no skill' : name, width),
			...historyLines(preview, width),
			...labelled(
				'secrets',
				`${count(credentials, 'credential')} redacted. A password in prose would be missed.`,
				width,
			),
			...labelled('saved', files, width),
			...git,
		],
		messages.length === 0
			? []
			: [
					...wrap([styled('strong', heading)], width),
					...messages.flatMap((message) => messageLines(message, width, isWhole ? undefined : messageRows)),
				],
	);
}

const title = 'Prompts from your sessions';
// A history may have megabytes, and the state changes with every shot that finishes.
const laidOut = new Latest<Line[]>();

function statusLines({items, failure, progress, earlier}: Review, isUser: boolean, width: number): Line[] {
	const again = `Press ${shownKey('review')} to read the sessions again.`;
	const whose = isUser ? 'all your Claude Code sessions' : 'the Claude Code sessions of this project';
	if (failure) return sections(wrap([styled('warn', failure)], width), wrap([again], width));
	if (!items)
		return sections(
			wrap([`Reading ${whose}. Nothing is sent.`], width),
			[[...bar(progress, 30).map((span) => styled('accent', textOf(span))), ` ${percent(progress)}`]],
			[[styled('dim', 'Esc cancels.')]],
		);
	const none =
		earlier > 0
			? `Nothing is left to review: ${count(earlier, 'candidate is a case or was', 'candidates are cases or were')} dropped.`
			: `No prompt in ${whose} loaded one of these skills or resembles one.`;
	return sections(
		wrap([none], width),
		wrap([styled('dim', `"skillwatch usage" counts what was found. ${again}`)], width),
	);
}

export function reviewPage(
	{review, nameOf, project}: WatchView,
	{row, isExpanded = false}: Focus,
	width: number,
): Page {
	if (!review) return {title, lines: [[`Press ${shownKey('review')} to read your sessions.`]]};
	const {preview, items = []} = review;
	if (preview) {
		const draw = (): Line[] => previewLines(preview, nameOf(preview.expect), isExpanded, width);
		return {title: 'What will be saved', lines: laidOut.of(preview, [width, isExpanded], draw)};
	}
	const item = items[row];
	if (!item) return {title, lines: statusLines(review, project.options.user, width)};
	return {
		title: `Candidate ${row + 1} of ${items.length} · ${originOf(item.candidate)}`,
		lines: candidateInFull(review, item, nameOf, width),
	};
}
