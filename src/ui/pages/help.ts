import {markLegend} from '../../report/text/figures.ts';
import {sections, sideBySide, toned, wrap, type Line} from '../../report/text/line.ts';
import {bindings, groups} from '../input/keys.ts';

function keyLines(some: readonly string[], width: number): Line[] {
	return sections(
		...some.map((group) => [
			[toned('strong', group)],
			...bindings
				.filter((binding) => binding.group === group)
				.flatMap(({label, help}) => wrap([toned('accent', `  ${label.padEnd(10)}`), help], width, ' '.repeat(12))),
		]),
	);
}

export function helpLines(width: number): Line[] {
	const each = Math.floor(width / 2) - 3;
	return sections(
		width < 130
			? keyLines(groups, width)
			: sideBySide([keyLines(groups.slice(0, 2), each), keyLines(groups.slice(2), each)], each),
		wrap([markLegend], width),
		wrap(['▲ ▼ against the baseline  * a caveat on the rate; see the border'], width),
	);
}
