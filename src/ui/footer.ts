import {isFree} from '../core/arm.ts';
import {dollars} from '../core/figures.ts';
import {describeProblem, isError} from '../core/problem.ts';
import {count, present} from '../core/text.ts';
import {isResumable} from '../engine/halt.ts';
import {cut, styled, widthOf, wrap, type Line} from '../report/text/line.ts';
import {table} from '../report/text/table.ts';
import {duration} from '../session/describe-plan.ts';
import type {PlanFigures} from '../session/json/plan.ts';
import type {WatchView} from '../watch/selectors.ts';
import type {Question} from '../watch/state.ts';
import {skillCursor, type Focus} from './input/focus.ts';
import {hintsFor, previewHints, type Hint} from './input/hints.ts';
import {typedText, type Input} from './input/text-input.ts';
import {showsResult} from './panes/detail.ts';
import {clipped, type Size} from './panes/pane.ts';
import {resultLine} from './panes/result.ts';

const tones = {info: undefined, warning: 'warn', error: 'bad'} as const;
const cursor = '▏';

function hints(pairs: readonly Hint[]): Line {
	return pairs.flatMap(([key, word]) => [' ', styled('strong', key), styled('dim', ` ${word} `)]);
}

/** The last hints are left out until they fit beside `rest`. */
function fittingHints(pairs: readonly Hint[], rest: Line, width: number): Line {
	const fits = (length: number): boolean => widthOf([...hints(pairs.slice(0, length)), ...rest]) <= width;
	return hints(pairs.filter((_pair, index) => fits(index + 1)));
}

const always = hints([
	[':', 'commands'],
	['?', 'help'],
]);

function counter({typing, limit}: Input): Line {
	if (limit === undefined) return [];
	const {length} = Array.from(typedText(typing));
	return [styled(length > limit ? 'bad' : undefined, ` ${length} of ${limit} characters`)];
}

function inputLines(input: Input, width: number, room: number): Line[] {
	const {label, typing, options, history} = input;
	const start = [' ', styled('accent', `${label}: `), typing.before, styled('accent', cursor)];
	const rows = wrap([...start, typing.after], width - 1, ' ');
	const first = Math.max(0, wrap(start, width - 1, ' ').length - room);
	const arrows: Hint[] = options ? [['↑↓', 'choose']] : history?.length ? [['↑↓', 'earlier prompts']] : [];
	const keys = fittingHints([['↵', 'done'], ['Esc', 'cancel'], ...arrows, ['Ctrl-U', 'clear']], counter(input), width);
	const last = [...counter(input), ...keys];
	// The label has scrolled out of sight.
	const named = [...last, styled('accent', ` ${label}`)];
	return [...rows.slice(first, first + room), first > 0 && widthOf(last) + 12 < width ? named : last];
}

function say(line: Line, width: number, rows: number): Line[] {
	return clipped(wrap([' ', ...line], width - 1, ' '), rows, width);
}

function costText({shown}: WatchView, {expectedShots, costKnown, expectedUsd}: PlanFigures): string {
	if (isFree(shown) || expectedShots === 0) return 'free';
	return costKnown ? `~${dollars(expectedUsd)}` : 'cost unknown';
}

function choiceLines(view: WatchView, {choices = [], preferred = 0}: Question, width: number): Line[] {
	const caps = {fits: '', 'may-stop': '', stops: 'over the cap'};
	const rows = choices.map(({label, plan}, index): Line[] => [
		[styled('accent', index === preferred ? ' ▸' : '  '), styled('strong', `${index + 1} `), label],
		// On a narrow screen the label needs the room.
		[width < 70 ? '' : count(plan.expectedShots, 'shot')],
		[costText(view, plan)],
		[duration(plan.seconds)],
		[styled('warn', caps[plan.cap])],
	]);
	const right = {title: '', align: 'right'} as const;
	return table([{title: ''}, {...right, spare: 1}, right, right, {title: '', spare: 2}], rows, width - 1);
}

function questionLines(view: WatchView, focus: Focus, question: Question, {width, height}: Size): Line[] {
	const {text, rows, choices = [], preferred = 0} = question;
	const room = Math.max(2, Math.min(8, height - 9 - choices.length));
	const keys: Hint[] =
		choices.length > 0
			? [
					[`1–${choices.length}`, 'choose'],
					['y', `same as ${preferred + 1}`],
					['n', 'not now'],
				]
			: [['y', 'yes'], ['n', 'no'], ...(rows ? [['j k', 'scroll'] as const] : [])];
	const more = view.review?.preview?.plan ? previewHints(view.review.preview, focus) : [];
	return [
		...say([styled('warn', text)], width, room),
		...choiceLines(view, question, width),
		hints([...keys, ...more]),
	];
}

function messageLines(view: WatchView, focus: Focus, width: number): Line[] {
	const {notice, project, observed} = view;
	const {halt} = view.queue;
	if (halt) {
		const next = isResumable(halt)
			? `p to ${halt.extension ? `add ${halt.extension} and ` : ''}continue`
			: 'r to try again';
		return say([styled(isResumable(halt) ? 'warn' : 'bad', `${halt.message} Press ${next}.`)], width, 3);
	}
	// A broken file stays in view until it is fixed, whatever else is said.
	const errors = [...project.problems, ...observed.installProblems].filter(isError);
	const shown = errors.find(({file}) => project.held.includes(file)) ?? errors[0];
	const repeated = shown && notice?.problem && describeProblem(notice.problem) === describeProblem(shown);
	const others = errors.length > 1 ? `${errors.length} errors, l lists them. ` : '';
	const reminder =
		shown && !repeated ? say([styled('bad', others + describeProblem(shown))], width, notice ? 1 : 2) : [];
	if (notice) {
		const text = present(notice.text, notice.keys)
			.join(' ')
			.replaceAll(/[\w.-]+:[\w:-]*\w/g, view.nameOf);
		return [...reminder, ...say([styled(tones[notice.level], text)], width, notice.level === 'info' ? 2 : 3)];
	}
	// The result of a save is on every page that has no comparison of its own.
	const isShown =
		['diff', 'grid', 'authoring'].includes(focus.page) ||
		(focus.page === 'main' && showsResult(view, skillCursor(view, focus).row));
	const result = isShown ? [] : resultLine(view);
	if (result.length > 0)
		return [...reminder, [styled('dim', ` ${view.baseline.variant} → ${view.shown.variant}: `), ...result]];
	return reminder.length > 0 ? reminder : [[]];
}

/** What is being typed, asked or said, and the keys that matter here. */
export function footerLines(view: WatchView, focus: Focus, size: Size): Line[] {
	const {width, height} = size;
	const lines = (): Line[] => {
		if (focus.input) return inputLines(focus.input, width, Math.max(1, Math.floor(height / 3)));
		if (view.question) return questionLines(view, focus, view.question, size);
		return [...messageLines(view, focus, width), [...fittingHints(hintsFor(view, focus), always, width), ...always]];
	};
	return lines().map((line) => cut(line, width));
}
