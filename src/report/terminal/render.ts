import {sectionsFor, type Block, type ItemLine, type List, type Section, type Table} from '../document.ts';
import {cut, sections, styled, widthOf, wrap, type Line} from '../text/line.ts';
import {table} from '../text/table.ts';
import {changeLines} from './variant-diff.ts';

const narrowestForLongTitles = 100;

function tableLines({columns, rows, foot = [], tightBelow = Infinity}: Table, width: number): Line[] {
	const isTight = width < tightBelow;
	const shown = columns
		.map((column, index) => ({...column, index, spare: isTight ? column.spare : undefined}))
		.filter(({place}) => place !== 'filesOnly');
	const cellsOf = (own: typeof shown): Line[][] => rows.map(({cells}) => own.map(({index}) => cells[index] ?? []));
	const first = shown.filter(({place}) => !isTight || place !== 'second');
	const second = shown.filter((column, index) => index === 0 || !first.includes(column));
	const isShort = width < narrowestForLongTitles || widthOf(table(first, cellsOf(first), Infinity)[0] ?? []) > width;
	const titled = first.map((column) => ({...column, title: (isShort && column.short) || column.title}));
	const notesUnder = (row: number): Line[] =>
		(rows[row]?.notes ?? []).flatMap((note) => wrap([styled('warn', `  ${note}`)], width, '    '));
	return sections(
		[
			...table(titled, cellsOf(first), width, notesUnder),
			...foot.flatMap((text) => wrap([styled('dim', text)], width)),
		],
		second.length > 1 && table(second, cellsOf(second), width),
	);
}

function itemLines({label = [], text, indent, end = []}: ItemLine, width: number): Line[] {
	if (indent !== undefined) return wrap([...label, ...text, ...end], width, indent);
	const kept = cut([...label, ...text], Math.max(Math.floor(width / 2), width - widthOf(end)));
	return [cut([...kept, ...end], width)];
}

function listLines({title, items, more}: List, width: number): Line[] {
	const shown = items.filter(({isSpare}) => !isSpare);
	const left = items.length - shown.length;
	return [
		...(title ? [[styled('strong', title)]] : []),
		...shown.flatMap(({lines}) => lines.flatMap((line) => itemLines(line, width))),
		...(more && left > 0 ? wrap([styled('dim', `  and ${left} more; ${more}`)], width, '  ') : []),
	];
}

export function blockLines(block: Block, width: number): Line[] {
	if (block.kind === 'table') return tableLines(block, width);
	if (block.kind === 'list') return listLines(block, width);
	if (block.kind === 'paragraph') return block.lines.flatMap((line) => wrap(line, width));
	if (block.kind === 'notes') return block.texts.flatMap((text) => wrap([styled(block.tone, text)], width, '  '));
	if (block.kind === 'diff') return [[styled('strong', block.change.title)], ...changeLines(block.change, width)];
	return block.kind === 'terminal' ? block.draw(width) : [];
}

/** For a command's output and for a page of the workbench. */
export function terminalLines(all: readonly Section[], width: number): Line[] {
	return sections(
		...sectionsFor('terminal', all).map(({title, alwaysTitled, blocks}) => [
			...(title && alwaysTitled ? [[styled('strong', title)]] : []),
			...sections(...blocks.map((block) => blockLines(block, width))),
		]),
	);
}
