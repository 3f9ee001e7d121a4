import {clip, joiner} from '../../core/text.ts';
import {printable} from '../text/line.ts';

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
export function markdown(template: TemplateStringsArray, ...values: readonly string[]): string {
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

export function diffBlock(rows: readonly string[]): string {
	const {fence, body} = fenced(rows.map((row) => printable(clip(row, 200))).join('\n'), 3);
	return `${fence}diff\n${body}\n${fence}`;
}
