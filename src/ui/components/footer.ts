import {describeProblem, isError} from '../../core/problem.ts';
import {isResumable} from '../../engine/halt.ts';
import {cut, toned, widthOf, wrap, type Line} from '../../report/text/line.ts';
import type {WatchView} from '../../watch/selectors.ts';
import type {Focus, Input} from '../input/focus.ts';
import {bindings} from '../input/keys.ts';

const tones = {info: undefined, warning: 'warn', error: 'bad'} as const;
const cursor = '▏';

function hints(pairs: readonly (readonly [key: string, word: string])[]): Line {
	return pairs.flatMap(([key, word]) => [' ', toned('strong', key), toned('dim', ` ${word} `)]);
}

function inputLines({label, typing}: Input, width: number, room: number): Line[] {
	const start = [' ', toned('accent', `${label}: `), typing.before, toned('accent', cursor)];
	const rows = wrap([...start, typing.after], width - 1, ' ');
	const first = Math.max(0, wrap(start, width - 1, ' ').length - room);
	return [
		...rows.slice(first, first + room),
		[
			...hints([
				['↵', 'done'],
				['Esc', 'cancel'],
				['Ctrl-U', 'clear'],
			]),
			toned('accent', first > 0 ? ` ${label}` : ''),
		],
	];
}

function messageLines(view: WatchView, width: number): Line[] {
	const {
		question,
		notice,
		project,
		observed,
		queue: {halt},
	} = view;
	const say = (text: string, tone: 'warn' | 'bad' | undefined, rows: number): Line[] => {
		const all = wrap([' ', toned(tone, text)], width - 1, ' ');
		return all.length <= rows ? all : [...all.slice(0, rows - 1), cut([...(all[rows - 1] ?? []), ' …'], width)];
	};
	if (question) return say(question.text, 'warn', 8);
	if (halt)
		return say(
			`${halt.message} Press ${isResumable(halt) ? `p to ${halt.extension ? `add ${halt.extension} and ` : ''}continue` : 'r to try again'}.`,
			isResumable(halt) ? 'warn' : 'bad',
			3,
		);
	// A broken file stays in view until it is fixed, whatever else is said.
	const errors = [...project.problems, ...observed.installProblems].filter(isError);
	const standing = errors.find(({file}) => project.held.includes(file)) ?? errors[0];
	const repeated = standing && notice?.problem && describeProblem(notice.problem) === describeProblem(standing);
	const reminder =
		standing && !repeated
			? say(
					`${errors.length > 1 ? `${errors.length} errors, l lists them. ` : ''}${describeProblem(standing)}`,
					'bad',
					notice ? 1 : 2,
				)
			: [];
	const lines = [
		...reminder,
		...(notice
			? say([notice.text, notice.keys].filter(Boolean).join(' '), tones[notice.level], notice.level === 'info' ? 2 : 3)
			: []),
	];
	return lines.length > 0 ? lines : [[]];
}

function keyLine(view: WatchView, {page}: Focus, width: number): Line {
	const pairs = bindings.flatMap(({label, footer, isOffered}) =>
		footer?.slice(1).includes(page) && (isOffered?.(view) ?? true) ? [[label, footer[0]] as const] : [],
	);
	const help = hints([['?', 'help']]);
	while (pairs.length > 0 && widthOf([...hints(pairs), ...help]) > width) pairs.pop();
	return [...hints(pairs), ...help];
}

/** What is being typed or said, and the keys that matter here. */
export function footerLines(view: WatchView, focus: Focus, width: number, height: number): Line[] {
	const lines = focus.input
		? inputLines(focus.input, width, Math.max(1, Math.floor(height / 3)))
		: [
				...messageLines(view, width),
				view.question
					? hints([['y', 'yes'], ['n', 'no'], ...(view.question.rows ? [['j k', 'scroll'] as const] : [])])
					: keyLine(view, focus, width),
			];
	return lines.map((line) => cut(line, width));
}
