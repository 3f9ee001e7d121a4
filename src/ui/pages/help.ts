import {searchWords} from '../../core/text.ts';
import {markLegend} from '../../report/text/figures.ts';
import {fit, sections, styled, widthOf, wrap, type Line} from '../../report/text/line.ts';
import {keyGroups, keyLabel} from '../input/keys.ts';
import {typedText, type Input, type Option} from '../input/text-input.ts';
import {cursorMark, listWindow} from '../panes/pane.ts';
import type {Page} from './pages.ts';

const terms = [
	['shot', 'One prompt, sent once'],
	['variant', 'The skills and hooks as of one save: v1, v2, …'],
	['setup', 'An agent, a model and a hook that a variant is measured with'],
	['baseline', 'The variant that the shown one is compared with'],
	['listing', 'The names and descriptions that the model gets. It has a budget'],
	['won lost', 'The case moved against the baseline. With "?", new shots have not confirmed it'],
	['▲ ▼', "The skill's rate against the baseline"],
	['*', 'The rate includes earlier results, which no verdict counts'],
	['⚠ ✗', 'The description does not reach the model in full; the skill has an error'],
] as const;

function block(title: string, rows: readonly (readonly [string, string])[], width: number): Line[] {
	const indent = ' '.repeat(12);
	return [
		[styled('strong', title)],
		...rows.flatMap(([key, text]) => wrap([styled('accent', `  ${key.padEnd(10)}`), text], width, indent)),
	];
}

/** The first screen has the ten keys and the words. The other keys follow below it. */
export function helpLines(width: number, room: number): Line[] {
	const [first, ...others] = keyGroups.map(({task, bindings}) => {
		const rows = bindings.flatMap((one) => (one.keys.length > 0 ? [[keyLabel(one), one.help] as const] : []));
		return block(task, rows, width);
	});
	const words = [...block('Words and marks', terms, width), ...wrap(['  ', markLegend], width, '  ')];
	const top = sections(first ?? [], words);
	return [...top, ...Array.from({length: Math.max(1, room - top.length)}, () => []), ...sections(...others)];
}

/** The options that have every typed word, the closest first. A text that is none of them is offered last, where it may be. */
export function matchingOptions({options = [], typing, isOpen}: Input): Option[] {
	const text = typedText(typing).trim();
	const words = searchWords(text);
	const nameOf = ({label, value}: Option): string => label ?? value;
	const rank = (option: Option): number => {
		const name = nameOf(option);
		if (name === text || option.key?.split(' ').includes(text)) return 0;
		if (name.toLowerCase().startsWith(text.toLowerCase())) return 1;
		return words.every((word) => name.toLowerCase().includes(word)) ? 2 : 3;
	};
	const textOf = (option: Option): string =>
		`${nameOf(option)} ${option.detail ?? ''} ${option.key ?? ''}`.toLowerCase();
	const found = options
		.filter((option) => words.every((word) => textOf(option).includes(word)))
		.sort((a, b) => (text === '' ? 0 : rank(a) - rank(b)));
	const isNew = isOpen && text !== '' && !found.some((option) => nameOf(option) === text);
	return isNew ? [...found, {value: text, detail: 'as typed'}] : found;
}

export function optionsPage(input: Input, width: number, room: number): Page {
	const options = matchingOptions(input);
	if (options.length === 0) return {title: input.label, lines: [['Nothing matches.']]};
	const cursor = Math.min(input.place, options.length - 1);
	const widest = (texts: readonly string[]): number => Math.max(...texts.map((text) => widthOf([text])));
	const detailWidth = Math.min(Math.floor(width / 2), widest(options.map(({detail = '', key = ''}) => key + detail)));
	const nameWidth = Math.min(width - 4 - detailWidth, widest(options.map(({label, value}) => label ?? value)));
	const list = listWindow(
		{rows: options, index: cursor},
		room,
		({value, label = value, detail = '', key = ''}, place) => {
			const name = fit([styled(place === cursor ? 'strong' : undefined, label)], key + detail ? nameWidth : width - 4);
			return [[cursorMark(place === cursor), ' ', ...name, styled('accent', `  ${key}`), styled('dim', detail)]];
		},
	);
	return {...list, title: input.label, foot: list.isWhole ? '' : `${cursor + 1} of ${options.length}`};
}
