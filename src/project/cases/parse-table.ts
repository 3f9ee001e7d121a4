import {CsvError, parse} from 'csv-parse/sync';
import {z} from 'zod';
import {meaningOf, squash} from './spellings.ts';
import {Unreadable, type Tree} from './tree.ts';

export type Header = {readonly line: number; readonly delimiter: string};

const headerSearch = 40;
const recordsSchema = z.array(z.object({record: z.array(z.string()), info: z.object({lines: z.number()})}));

/** The first row that names a prompt column, under any title rows. Of the delimiters, the one that names most wins. */
export function findHeader(text: string): Header | undefined {
	for (const [index, row] of text.split('\n', headerSearch).entries()) {
		if (/^\s*(?:- |[{[])|^\s*[\w-]+:(?:\s|$)/.test(row) && !/[,;\t|]/.test(row)) continue;
		const readings = [',', ';', '\t', '|'].map((delimiter) => ({
			delimiter,
			keys: row.split(delimiter).map((cell) => (cell.includes(':') ? undefined : meaningOf(cell.replaceAll('"', '')))),
		}));
		const named = readings
			.filter(({keys}) => keys.includes('prompt'))
			.map(({delimiter, keys}) => ({delimiter, known: keys.filter(Boolean).length, cells: keys.length}));
		const [best] = named.sort((a, b) => b.known - a.known || b.cells - a.cells);
		if (best) return {line: index + 1, delimiter: best.delimiter};
	}
	return undefined;
}

function readRecords(text: string, {line, delimiter}: Header): {cells: string[]; line: number}[] {
	const body = text
		.split('\n')
		.slice(line - 1)
		.join('\n');
	try {
		const options = {
			delimiter,
			record_delimiter: '\n',
			relax_column_count: true,
			relax_quotes: true,
			ltrim: delimiter !== '\t',
			info: true,
		};
		// Spaces after a closing quote would make the quotes part of the cell.
		const tidy = body.replaceAll(
			new RegExp(String.raw`((?:^|[${delimiter}]) *"(?:[^"]|"")*")[ \u00A0]+(?=[${delimiter}]|$)`, 'gm'),
			'$1',
		);
		return recordsSchema
			.parse(parse(tidy, options))
			.map(({record, info}) => ({cells: record, line: line + info.lines - record.join('').split('\n').length}));
	} catch (error) {
		if (!(error instanceof CsvError)) throw error;
		const unclosed = body.split('\n').findIndex((row) => (row.split('"').length - 1) % 2 === 1);
		throw new Unreadable(
			line + Math.max(0, unclosed),
			`has a double quote that is never closed. Close it, and write a quote inside a cell twice ("").`,
		);
	}
}

/** CSV or TSV as a list of maps, one a row. */
export function parseTableCases(text: string, header: Header): Tree {
	const [first, ...rows] = readRecords(text, header);
	const names = first?.cells.map((name) => name.trim()) ?? [];
	const isFiller = (cells: readonly string[]): boolean => {
		const filled = cells.filter((cell) => cell.trim() !== '');
		const isRemark = filled.length === 1 && names.length > 1 && /^\s*#/.test(cells[0] ?? '');
		return filled.length === 0 || isRemark || names.every((name, index) => squash(name) === squash(cells[index] ?? ''));
	};
	const items = rows
		.filter(({cells}) => !isFiller(cells))
		.map(({cells, line}): Tree => {
			if (cells.slice(names.length).some((cell) => cell.trim() !== '')) {
				throw new Unreadable(
					line,
					`has more cells than the header's ${names.length}. Put a prompt that holds "${header.delimiter}" in double quotes.`,
				);
			}
			const entries = names.map(
				(name, index) => [name, {kind: 'text', text: cells[index] ?? '', line, isCell: true}] as const,
			);
			return {kind: 'map', line, entries};
		});
	return {kind: 'list', line: header.line, items};
}
