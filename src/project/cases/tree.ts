import type {ProblemId} from '../../core/problem-kinds.ts';
import type {Problem} from '../../core/problem.ts';
import type {Parser} from '../files/disk.ts';

/** A file over these limits is rejected before it can take minutes or all memory. docs/cases.md lists them. */
export const limits = {
	fileBytes: 10_000_000,
	historyBytes: 100_000_000,
	cases: 20_000,
	skills: 1000,
	promptCharacters: 100_000,
	depth: 32,
	/** Problems reported for one settings or rules file. Each costs a search for its line. */
	problems: 1000,
	/** Values in a YAML file once its aliases are expanded. */
	values: 2_000_000,
	/** Characters in a YAML file once its aliases are expanded. */
	characters: 50_000_000,
} as const;

export const tooManyCases = `has more than ${limits.cases} cases. Keep a smaller set, or name one with --cases.`;

/** JSON, YAML and tables in one shape, with line numbers. Every scalar is text, as it was typed. */
export type Tree = {readonly line: number} & (
	| {readonly kind: 'text'; readonly text: string; readonly comment?: string; readonly isCell?: boolean}
	| {readonly kind: 'null'; readonly isTyped?: boolean}
	| {readonly kind: 'list'; readonly items: readonly Tree[]}
	| {readonly kind: 'map'; readonly entries: readonly Entry[]}
);

export type Entry = readonly [key: string, value: Tree];

/** A file that cannot be parsed reliably. The message says how to fix it. */
export class ParseError extends Error {
	constructor(
		readonly line: number,
		message: string,
	) {
		super(message);
	}
}

export type Report = (id: ProblemId, severity: Problem['severity'], line: number, message: string) => void;

/** Makes a parser for `Disk.parse`. A `ParseError` is reported under `id`, and the value is then `fallback`. */
export function parserOf<T>(
	id: ProblemId,
	fallback: T,
	read: (content: Buffer, file: string, report: Report) => T,
): Parser<T> {
	return (content, file) => {
		const problems: Problem[] = [];
		const report: Report = (kind, severity, line, message) => {
			// A case has one error at most, but may have any number of unknown keys.
			if (severity === 'error' || problems.length < limits.cases)
				problems.push({id: kind, severity, file, line, message});
		};
		return {value: orReport(report, id, () => read(content, file, report)) ?? fallback, problems};
	};
}

/** What `read` returns, or undefined once its `ParseError` has been reported. */
export function orReport<T>(report: Report, id: ProblemId, read: () => T): T | undefined {
	try {
		return read();
	} catch (error) {
		if (!(error instanceof ParseError)) throw error;
		report(id, 'error', error.line, error.message);
		return undefined;
	}
}

export function entriesIn(tree: Tree | undefined): readonly Entry[] {
	return tree?.kind === 'map' ? tree.entries : [];
}

export function itemsOf(tree: Tree | undefined): readonly Tree[] {
	return tree?.kind === 'list' ? tree.items : tree === undefined || tree.kind === 'null' ? [] : [tree];
}

export function textOf(tree: Tree | undefined): string | undefined {
	if (tree?.kind !== 'text') return undefined;
	return tree.text.replaceAll(/\r\n?/g, '\n').replaceAll(/^[\s\u200B]+|(?<![\s\u200B])[\s\u200B]+$/g, '') || undefined;
}

export function toPlain(tree: Tree): unknown {
	if (tree.kind === 'map') return Object.fromEntries(tree.entries.map(([key, value]) => [key, toPlain(value)]));
	return tree.kind === 'list' ? tree.items.map(toPlain) : tree.kind === 'text' ? tree.text : null;
}

/** Finds the line of an offset without reading the text again each time. */
export function lineFinder(text: string): (offset: number) => number {
	const starts = [0, ...Array.from(text.matchAll(/\n/g), ({index}) => index + 1)];
	return (offset) => {
		let [low, high] = [0, starts.length];
		while (high - low > 1) {
			const middle = (low + high) >> 1;
			if ((starts[middle] ?? 0) <= offset) low = middle;
			else high = middle;
		}
		return low + 1;
	};
}

/** Text as a prompt or a message. YAML ends a plain value at " #", but "#12" can only be text. */
export function typedText(tree: Tree | undefined): string | undefined {
	const text = textOf(tree);
	return text && tree?.kind === 'text' && /^\s#\S/.test(tree.comment ?? '') ? text + tree.comment : text;
}
