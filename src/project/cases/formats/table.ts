import {CsvError, parse} from 'csv-parse/sync';
import * as z from 'zod';
import {clip} from '../../../core/text.ts';
import {meaningOf, squash} from '../spellings.ts';
import {limits, lineFinder, ParseError, tooManyCases, type Tree} from '../tree.ts';

type Header = {readonly line: number; readonly delimiter: string};

const headerSearch = 40;
const mostColumns = 1000;
// A column's name is read again for each row.
const longestName = 200;
const openQuote = 'has a double quote that is never closed. Close it, and write a quote inside a cell twice ("").';
const recordsSchema = z.array(z.object({record: z.array(z.string()), info: z.object({lines: z.number()})}));

/** The first row that names a prompt column, under any title rows. Of the delimiters, the one that names most wins. */
export function findHeader(text: string): Header | undefined {
	for (const [index, row] of text.split('\n', headerSearch).entries()) {
		if (/^\s*(?:- |[{[])|^\s*[\w-]+:(?:\s|$)/.test(row) && !/[,;\t|]/.test(row)) continue;
		const readings = [',', ';', '\t', '|'].flatMap((delimiter) => {
			const cells = row.split(delimiter, mostColumns);
			const keys = cells.flatMap((cell) => (cell.includes(':') ? [] : (meaningOf(cell.replaceAll('"', '')) ?? [])));
			return keys.includes('prompt') ? [{delimiter, known: keys.length, cells: cells.length}] : [];
		});
		const [best] = readings.sort((a, b) => b.known - a.known || b.cells - a.cells);
		if (best) return {line: index + 1, delimiter: best.delimiter};
	}
	return undefined;
}

// The parser is lenient about quotes, so it would keep them before a space, and run an open one into the next rows.
function tidyQuotes(body: string, {line, delimiter}: Header): string {
	const quoted = new RegExp(
		String.raw`((?<![^\n${delimiter}]) *"[^"]*(?:""[^"]*)*")([ \u00A0]*(?![^\n${delimiter}]))?`,
		'g',
	);
	return body.replaceAll(quoted, (whole: string, cell: string, _spaces: unknown, offset: number) => {
		const next = body[offset + whole.length] ?? '\n';
		if (next !== '\n' && next !== delimiter && cell.includes('\n'))
			throw new ParseError(line - 1 + lineFinder(body)(offset), openQuote);
		return cell;
	});
}

function readRecords(text: string, header: Header): {cells: string[]; line: number}[] {
	const {line, delimiter} = header;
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
			skip_empty_lines: true,
			skip_records_with_empty_values: true,
			to: limits.cases * 2,
		};
		return recordsSchema
			.parse(parse(tidyQuotes(body, header), options))
			.map(({record, info}) => ({cells: record, line: line + info.lines - record.join('').split('\n').length}));
	} catch (error) {
		if (!(error instanceof CsvError)) throw error;
		const unclosed = body.split('\n').findIndex((row) => (row.split('"').length - 1) % 2 === 1);
		throw new ParseError(line + Math.max(0, unclosed), openQuote);
	}
}

/** CSV or TSV as a list of maps, one a row. */
export function parseTableCases(text: string, header: Header): Tree {
	const [first, ...rows] = readRecords(text, header);
	const names = first?.cells.map((name) => clip(name.trim(), longestName)) ?? [];
	if (rows.length + 1 >= limits.cases * 2) throw new ParseError(1, tooManyCases);
	const columns = [...names.entries()].filter(([, name]) => name !== '');
	if (columns.length * rows.length > limits.values)
		throw new ParseError(header.line, `has over ${limits.values} cells. Remove the columns that are not needed.`);
	const isFiller = (cells: readonly string[]): boolean => {
		const filled = cells.filter((cell) => cell.trim() !== '');
		const isRemark = filled.length === 1 && names.length > 1 && /^\s*#(?!\d)/.test(cells[0] ?? '');
		return filled.length === 0 || isRemark || names.every((name, index) => squash(name) === squash(cells[index] ?? ''));
	};
	const items = rows.flatMap(({cells, line}): Tree[] => {
		if (isFiller(cells)) return [];
		if (cells.slice(names.length).some((cell) => cell.trim() !== '')) {
			const advice = `Put a prompt that contains "${header.delimiter}" in double quotes.`;
			throw new ParseError(line, `has more cells than the header's ${names.length}. ${advice}`);
		}
		const cellAt = (index: number): Tree => ({kind: 'text', text: cells[index] ?? '', line, isCell: true});
		return [{kind: 'map', line, entries: columns.map(([index, name]) => [name, cellAt(index)])}];
	});
	return {kind: 'list', line: header.line, items};
}
