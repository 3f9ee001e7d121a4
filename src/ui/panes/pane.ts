import {memo} from '../../core/memo.ts';
import {cut, type Line} from '../../report/text/line.ts';

export type Size = {readonly width: number; readonly height: number};

/** What is drawn in one box. */
export type Pane = {
	readonly title: Line;
	/** Drawn at the right end of the top border, and `foot` at that of the bottom one. */
	readonly aside?: Line;
	readonly foot?: Line;
	readonly lines: readonly Line[];
	/** For each line, the place in the list of the row that it belongs to. */
	readonly places?: readonly (number | undefined)[];
};

export type ListWindow = Pick<Required<Pane>, 'lines' | 'places'> & {readonly isWhole: boolean};

type List<Row> = {readonly rows: readonly Row[]; readonly index: number; readonly top?: number};

/** The lines of a list that fit. It scrolls from `top` only as far as the cursor needs, and draws no other row. */
export function listWindow<Row>(list: List<Row>, room: number, draw: (row: Row, place: number) => Line[]): ListWindow {
	const {rows, index: cursor, top = 0} = list;
	const {length} = rows;
	const drawn = new Map<number, Line[]>();
	const linesOf = (place: number): Line[] =>
		memo(drawn, place, () => rows.slice(place, place + 1).flatMap((row) => draw(row, place)));
	const firstThatShows = (last: number): number => {
		let [first, used] = [last, linesOf(last).length];
		while (first > 0 && (used += linesOf(first - 1).length) <= room) first--;
		return first;
	};
	if (length === 0) return {lines: [], places: [], isWhole: true};
	const earliest = firstThatShows(cursor);
	// After a jump, the cursor goes to the middle.
	const isFar = top > cursor + 1 || top < earliest - 2;
	const wanted = isFar ? Math.ceil((earliest + cursor) / 2) : Math.max(Math.min(top, cursor), earliest);
	const first = wanted + room > length ? Math.min(wanted, firstThatShows(length - 1)) : wanted;
	const [lines, places]: [Line[], number[]] = [[], []];
	let place = first;
	for (; place < length && lines.length < room; place++) {
		lines.push(...linesOf(place));
		places.push(...linesOf(place).map(() => place));
	}
	return {
		lines: lines.slice(0, room),
		places: places.slice(0, room),
		isWhole: first === 0 && place === length && lines.length <= room,
	};
}

/** The cursor of a pane that is not in focus stays visible, since the other panes follow it. */
export function cursorMark(isAt: boolean, isActive = true): Line[number] {
	if (!isAt) return ' ';
	return isActive ? {text: '▸', tone: 'accent'} : {text: '▹', tone: 'dim'};
}

/** At most `room` lines. The last ends in an ellipsis if some are left out. */
export function clipped(lines: readonly Line[], room: number, width: number): Line[] {
	if (lines.length <= room) return [...lines];
	return room < 1 ? [] : [...lines.slice(0, room - 1), cut([...(lines[room - 1] ?? []), ' …'], width)];
}
