import {clip, count, joiner} from '../core/text.ts';
import {sectionsFor, withNotesColumn, type Block, type Document, type ItemLine, type Table} from './document.ts';
import type {Change} from './terminal/variant-diff.ts';
import {plainText, printable} from './text/line.ts';

// GitHub finds mentions, references and links after it has read backslashes and entities, so only code is inert.
// A word stays outside code only if it is plainly a word or a figure.
const plainWord =
	/^["'(]*(?:[+±-]?[\p{L}\p{N}][\p{L}\p{M}\p{N}%'’/–-]*(?!')(?:\.\d+s?)*|\$\d+\.\d+|[·→–—…✓✗?!.,]+(?![…?!.,]))["'),.:;?!…]*$/u;
const reference = /gh-\d|www\.|\b[\da-f]{7,40}\b/i;

/** Parsers give up on very long fences, so long runs of backticks are broken up. */
function fenced(text: string, shortest: number): {fence: string; body: string} {
	const body = text.replaceAll(/`{8}(?=`)/g, `$&${joiner}`);
	const longest = (body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
	return {fence: '`'.repeat(Math.max(shortest, longest + 1)), body};
}

function codeSpan(text: string): string {
	const {fence, body} = fenced(text, 1);
	const padding = fence.length > 1 ? ' ' : '';
	return `${fence}${padding}${body}${padding}${fence}`;
}

/** Any text as one line of Markdown that shows it and does nothing else. */
export function inline(text: string): string {
	const runs: {plain: boolean; words: string[]}[] = [];
	for (const word of printable(text).split(/\s+/)) {
		const plain = word === '' || (plainWord.test(word) && !reference.test(word));
		const last = runs.at(-1);
		if (last?.plain === plain) last.words.push(word);
		else runs.push({plain, words: [word]});
	}
	return runs
		.map(({plain, words}) => (plain ? words.join(' ') : codeSpan(words.join(' '))))
		.join(' ')
		.replace(/^( ?\d+)([.)])(?= |$)/, String.raw`$1\$2`);
}

/** A template whose values are text. Keep something between two values, or their code spans would run together. */
function markdown(template: TemplateStringsArray, ...values: readonly string[]): string {
	return template.map((part, index) => part + inline(clip(values[index] ?? '', 2000))).join('');
}

/** A bar ends a cell even inside code, and a backslash before it would undo its escape. */
export function tableRow(cells: readonly string[]): string {
	const escaped = cells.map((cell) =>
		inline(clip(cell, 160))
			.replaceAll(String.raw`\|`, `\\${joiner}|`)
			.replaceAll('|', String.raw`\|`),
	);
	return `| ${escaped.join(' | ')} |`;
}

function diffBlock(rows: readonly string[]): string {
	const {fence, body} = fenced(rows.map((row) => printable(clip(row, 200))).join('\n'), 3);
	return `${fence}diff\n${body}\n${fence}`;
}

/** `rows` may be left out to fit; the rest may not. */
type Part = {readonly head?: string; readonly rows: readonly string[]; readonly foot?: string; readonly noun: string};

// GitHub takes 65,536 characters in a comment. The rest is room for the left-out notices and the poster's own words.
const mostBytes = 60_000;

/** A comment that a CI job finds again by this line can be updated in place. It is not shown. */
const commentMarker = '<!-- skillwatch compare -->';

function tablePart(table: Table): Part {
	const {columns, rows} = withNotesColumn(table);
	const rule = `|${columns.map(({align}) => (align === 'right' ? '--:' : '---')).join('|')}|`;
	return {
		head: `${tableRow(columns.map((column) => column.title))}\n${rule}\n`,
		rows: rows.map((cells) => `${tableRow(cells.map(plainText))}\n`),
		foot: table.foot?.map((text) => markdown`${text}`).join('\n\n'),
		noun: 'row',
	};
}

function changeBlock(change: Change): string {
	const title = markdown`<b>${change.title}</b>\n\n`;
	if (change.kind === 'lines') return `${title}${diffBlock(change.rows)}\n\n`;
	const parts = change.parts.map(({text, mark}) => {
		if (mark === '') return markdown`${text}`;
		return mark === '+' ? markdown`<ins>${text}</ins>` : markdown`<del>${text}</del>`;
	});
	return `${title}> ${parts.join('')}\n\n`;
}

function itemLine({label, text, end = []}: ItemLine): string {
	const own = clip(plainText(text).trim().replaceAll(/ +/g, ' '), 300) + plainText(end);
	return label ? markdown`<b>${plainText(label)}</b> ${own}` : markdown`${own}`;
}

function partOf(block: Exclude<Block, {kind: 'diff'}>): Part {
	if (block.kind === 'table') return tablePart(block);
	if (block.kind === 'notes') return {rows: block.texts.map((text) => markdown`- ${text}\n`), noun: 'note'};
	if (block.kind === 'list') {
		const rows = block.items.map(({lines}) => `- ${lines.map(itemLine).join('<br>')}\n`);
		return {head: block.title && markdown`<b>${block.title}</b>\n\n`, rows, noun: 'item'};
	}
	const lines = block.kind === 'paragraph' ? block.lines : [];
	return {head: lines.map((line) => markdown`${plainText(line)}`).join('\n\n'), rows: [], noun: 'line'};
}

/** A section's diffs come first and are one part, so that many of them leave one notice. */
function partsOf(blocks: readonly Block[]): Part[] {
	const rows = blocks.flatMap((block) => (block.kind === 'diff' ? changeBlock(block.change) : []));
	const others = blocks.flatMap((block) => (block.kind === 'diff' ? [] : partOf(block)));
	return rows.length > 0 ? [{rows, noun: 'change'}, ...others] : others;
}

function draw({head = '', rows, foot, noun}: Part, kept: readonly string[] = []): string {
	const missing = rows.length - kept.length;
	const notice = `\n_${count(missing, `more ${noun}`)} left out to fit a comment; the HTML report has everything._\n`;
	return `${head}${kept.join('')}${missing > 0 ? notice : ''}${foot ? `\n${foot}` : ''}`.trimEnd();
}

/** The parts take rows in turn, so that a long one cannot crowd out the others. */
function rowsThatFit(parts: readonly Part[], bytes: number): Map<Part, string[]> {
	const kept = new Map(parts.map((part): [Part, string[]] => [part, []]));
	const deepest = Math.max(0, ...parts.map(({rows}) => rows.length));
	let room = bytes;
	for (let depth = 0; depth < deepest; depth++) {
		for (const [{rows}, own] of kept) {
			const row = rows[depth];
			if (row === undefined || Buffer.byteLength(row) > room) continue;
			room -= Buffer.byteLength(row);
			own.push(row);
		}
	}
	return kept;
}

/** A pull request comment or a job summary: the result first, and the detail folded. */
export function markdownReport({command, headline, caveat, setUp, incomplete, sections, footer}: Document): string {
	const shown = sectionsFor('markdown', sections).map((section) => ({...section, parts: partsOf(section.blocks)}));
	const page = (kept?: ReadonlyMap<Part, string[]>): string =>
		[
			markdown`## ${`${plainText(headline)}${caveat ? ` (${caveat})` : ''}`}`,
			markdown`skillwatch ${command} · ${setUp}`,
			...(incomplete ? [markdown`> [!WARNING]\n> ${incomplete}`] : []),
			...shown.map(({title, folded, parts}) => {
				const body = parts.map((part) => draw(part, kept?.get(part))).join('\n\n');
				if (title === undefined) return body;
				return folded
					? `${markdown`<details><summary>${title}</summary>`}\n\n${body}\n\n</details>`
					: `${markdown`### ${title}`}\n\n${body}`;
			}),
			...(footer.length > 0 ? [markdown`<sub>${footer.join(' ')}</sub>`] : []),
			...(command === 'compare' ? [commentMarker] : []),
		].join('\n\n') + '\n';
	const all = shown.flatMap(({parts}) => parts);
	return page(rowsThatFit(all, mostBytes - Buffer.byteLength(page())));
}
