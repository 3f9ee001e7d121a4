import {markLegend} from '../../report/text/figures.ts';
import {sections, sideBySide, toned, wrap, type Line} from '../../report/text/line.ts';
import {keyGroups, keyLabel} from '../input/keys.ts';

const terms = [
	['shot', 'One prompt, sent once'],
	['variant', 'The skills and hooks as of one save: v1, v2, …'],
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
		[toned('strong', title)],
		...rows.flatMap(([key, text]) => wrap([toned('accent', `  ${key.padEnd(10)}`), text], width, indent)),
	];
}

export function helpLines(width: number): Line[] {
	const columns = width < 130 ? 1 : 2;
	const each = columns === 1 ? width : Math.floor(width / 2) - 3;
	const blocks = [
		...keyGroups.map(({task, bindings}) =>
			block(
				task,
				bindings.map((binding) => [keyLabel(binding), binding.help]),
				each,
			),
		),
		[...block('Words and marks', terms, each), ...wrap(['  ', markLegend], each, '  ')],
	];
	const half = Math.ceil(blocks.length / 2);
	return columns === 1
		? sections(...blocks)
		: sideBySide([sections(...blocks.slice(0, half)), sections(...blocks.slice(half))], each);
}
