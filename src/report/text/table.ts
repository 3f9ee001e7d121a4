import {sum} from '../../core/lists.ts';
import {cut, fit, joined, styled, widthOf, type Line} from './line.ts';

export type Column = {
	readonly title: string;
	readonly align?: 'left' | 'right';
	/** When the table is too wide, columns with a higher number are left out first. Those with none always stay. */
	readonly spare?: number;
};

const gap = 2;
const leastFirst = 14;
// Every row is padded to the widest cell, so one huge cell would multiply the output.
const widestColumn = 1000;

/** The first column gives way when there is too little room. Without any title there is no header row. */
export function table(columns: readonly Column[], rows: readonly (readonly Line[])[], width: number): Line[] {
	const header = columns.some(({title}) => title !== '')
		? [columns.map(({title}): Line => [styled('dim', title)])]
		: [];
	const all = [...header, ...rows];
	let shown = columns.map((column, index) => ({
		...column,
		index,
		width: all.reduce((most, row) => Math.max(most, widthOf(cut(row[index] ?? [], widestColumn))), 0),
	}));
	const roomForFirst = (): number => width - sum(shown.slice(1).map((column) => column.width + gap));
	for (const {index} of shown.filter(({spare}) => spare).sort((a, b) => (b.spare ?? 0) - (a.spare ?? 0))) {
		if (roomForFirst() < Math.min(shown[0]?.width ?? 0, 2 * leastFirst))
			shown = shown.filter((column) => column.index !== index);
	}
	const first = Math.max(leastFirst, roomForFirst());
	const widthFor = ({index, width: own}: (typeof shown)[number]): number => (index === 0 ? Math.min(own, first) : own);
	const cells = all.map((row) => shown.map((column) => fit(row[column.index] ?? [], widthFor(column), column.align)));
	return cells.map((row) => joined(row, ' '.repeat(gap)));
}
