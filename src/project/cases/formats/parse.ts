import {parseTree as parseJsonNodes, type Node} from 'jsonc-parser';
import {decodeData, notUnicode} from '../../../core/text.ts';
import {findJsonError} from '../../../rules/json-error.ts';
import {spellingsOf} from '../spellings.ts';
import {limits, lineFinder, ParseError, tooManyCases, type Entry, type Tree} from '../tree.ts';
import {findHeader, parseTableCases} from './table.ts';
import {parseYamlCases} from './yaml.ts';

export function readText(content: Buffer): string {
	if (content.subarray(0, 4).toString('latin1') === 'PK\u0003\u0004')
		throw new ParseError(1, 'is a workbook or an archive. Save the sheet as CSV.');
	const text = decodeData(content);
	if (text.includes('\0')) throw new ParseError(1, notUnicode);
	return text;
}

function parseJsonValue(text: string, firstLine: number): Tree {
	const lineOf = lineFinder(text);
	const tooDeep = `is nested more than ${limits.depth} levels deep. Flatten it into a list of cases.`;
	const convert = (node: Node | undefined, depth: number): Tree => {
		const {type = 'null', offset = 0, length = 0, children = []} = node ?? {};
		const line = firstLine - 1 + lineOf(offset);
		if (type === 'null') return {kind: 'null', line, isTyped: true};
		if (type === 'string') return {kind: 'text', line, text: String(node?.value)};
		if (type !== 'array' && type !== 'object') return {kind: 'text', line, text: text.slice(offset, offset + length)};
		if (depth >= limits.depth) throw new ParseError(line, tooDeep);
		if (type === 'array') return {kind: 'list', line, items: children.map((item) => convert(item, depth + 1))};
		const entryOf = ({children: [key, value] = []}: Node): Entry => [String(key?.value), convert(value, depth + 1)];
		return {kind: 'map', line, entries: children.map(entryOf)};
	};
	// The parser itself goes on after an error, and overflows its stack on deep nesting.
	const error = findJsonError(text, {allowTrailingComma: true});
	if (!error) return convert(parseJsonNodes(text, [], {allowTrailingComma: true}), 1);
	const advice = 'Fix this line: keys and text need straight double quotes, and commas between them.';
	throw new ParseError(firstLine - 1 + error.line, error.isSyntax ? `${error.fault}. ${advice}` : tooDeep);
}

/** JSON with comments and trailing commas, or JSON Lines. */
function parseJsonCases(text: string): Tree {
	const rows = text.split('\n').flatMap((row, index) => (/^\s*(?:$|\/\/|#)/.test(row) ? [] : [{row, line: index + 1}]));
	const isLines = /^\s*\{.*\},?\s*(?:\/\/.*)?$/s.test(rows[0]?.row ?? '') && /^\s*\{/.test(rows[1]?.row ?? '');
	if (!isLines) return parseJsonValue(text, 1);
	if (rows.length > limits.cases) throw new ParseError(1, tooManyCases);
	return {kind: 'list', line: 1, items: rows.map(({row, line}) => parseJsonValue(row.replace(/,\s*$/, ''), line))};
}

function afterComments(text: string): string {
	const filler = /\s+|\/\/.*|\/\*[^]*?\*\/|#.*/y;
	let end = 0;
	while (filler.test(text)) end = filler.lastIndex;
	return text.slice(end);
}

// The format is detected from the content, since even a spreadsheet's ".csv" may contain tabs.
export function parseTree(text: string, file: string): Tree {
	const start = afterComments(text);
	const [isYamlName, isTableName] = [/\.ya?ml$/i.test(file), /\.[ct]sv$/i.test(file)];
	const header = findHeader(text);
	// Only the text above the row counts, since a cell or a sheet's title may contain anything.
	// A row that is itself a comment says nothing, and then what follows it counts.
	const above = afterComments(text.split('\n', header?.line ?? 0).join('\n')) || start;
	const isDocument =
		/^[{[]|^(?:---|- )/.test(above) ||
		/^[\w -]+: *(?:[|>][+-]?)?\n/m.test(above) ||
		(isYamlName && /^[\w-]+: /.test(above));
	if (header && (!isDocument || (isTableName && !/^(?:\[\s*)?\{|^- /.test(start))))
		return parseTableCases(text, header);
	if (isTableName && start !== '' && !/^[{[]|^- /.test(start)) {
		const message = `has no header row with a prompt column. Name one of its columns ${spellingsOf('prompt').slice(0, 3).join(', ')}, and another should_trigger or expect.`;
		throw new ParseError(1, message);
	}
	if (!/^[{[]/.test(start)) return parseYamlCases(text);
	try {
		return parseJsonCases(text);
	} catch (error) {
		if (isYamlName) return parseYamlCases(text);
		throw error;
	}
}
