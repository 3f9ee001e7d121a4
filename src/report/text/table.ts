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

/**
 * The first column gives way when there is too little room. Without any title there is no header row. `under` gives the
 * lines that follow a row.
 */
export function table(
	columns: readonly Column[],
	rows: readonly (readonly Line[])[],
	width: number,
	under: (row: number) => Line[] = () => [],
): Line[] {
	const header = columns.some(({title}) => title) ? [columns.map(({title}): Line => [styled('dim', title)])] : [];
	const all = [...header, ...rows];
	let shown = columns.map((column, index) => ({
		...column,
		index,
		size: all.reduce((most, row) => Math.max(most, widthOf(cut(row[index] ?? [], widestColumn))), 0),
	}));
	const roomForFirst = (): number => width - sum(shown.slice(1).map(({size}) => size + gap));
	for (const spare of shown.filter((column) => column.spare).sort((a, b) => (b.spare ?? 0) - (a.spare ?? 0))) {
		if (roomForFirst() < Math.min(shown[0]?.size ?? 0, 2 * leastFirst)) shown = shown.filter((one) => one !== spare);
	}
	const first = Math.max(leastFirst, roomForFirst());
	const draw = (row: readonly Line[]): Line => {
		const cells = shown.map(({index, size, align}, place) => {
			const [cell = [], room] = [row[index], index === 0 ? Math.min(size, first) : size];
			return place === shown.length - 1 && align !== 'right' ? cut(cell, room) : fit(cell, room, align);
		});
		return joined(cells, ' '.repeat(gap));
	};
	return [...header.map(draw), ...rows.flatMap((row, index) => [draw(row), ...under(index)])];
}
