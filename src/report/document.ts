// What a report says, before any layout. The terminal, Markdown and HTML each have one renderer for it.
import type {Suite} from './junit.ts';
import type {Change} from './terminal/variant-diff.ts';
import type {Line, Tone} from './text/line.ts';
import type {Markup} from './text/markup.ts';
import type {Column} from './text/table.ts';

type Format = 'terminal' | 'markdown' | 'html';

export type TableColumn = Column & {
	/** The title on a narrow terminal. */
	readonly short?: string;
	/** A tight terminal moves the column to a second table, and no terminal has room for one that is `filesOnly`. */
	readonly place?: 'second' | 'filesOnly';
};

export type Table = {
	readonly kind: 'table';
	readonly columns: readonly TableColumn[];
	/** `notes` are what the row's figures should be read with. */
	readonly rows: readonly {readonly cells: readonly Line[]; readonly notes?: readonly string[]}[];
	readonly foot?: readonly string[];
	/** A terminal with at least this many columns is not tight, and shows the whole table. */
	readonly tightBelow?: number;
};

/** One line of a list's item. A terminal wraps it under `indent`, and cuts one that has none. */
export type ItemLine = {
	readonly label?: Line;
	readonly text: Line;
	readonly indent?: string;
	/** It stays when the text is cut. */
	readonly end?: Line;
};

export type List = {
	readonly kind: 'list';
	readonly title?: string;
	/** A terminal counts the spare items, and `more` says where to find them. */
	readonly items: readonly {readonly lines: readonly ItemLine[]; readonly isSpare?: boolean}[];
	readonly more?: string;
};

export type Block = {readonly only?: readonly Format[]} & (
	| Table
	| List
	| {readonly kind: 'paragraph'; readonly lines: readonly Line[]}
	| {readonly kind: 'notes'; readonly texts: readonly string[]; readonly tone?: Tone}
	| {readonly kind: 'diff'; readonly change: Change}
	| {readonly kind: 'terminal'; readonly draw: (width: number) => Line[]}
	| {readonly kind: 'html'; readonly draw: () => Markup[]}
);

export type Section = {
	/** A terminal leaves it out, unless `alwaysTitled`. */
	readonly title?: string;
	readonly alwaysTitled?: boolean;
	/** A comment shows only its title until it is opened. */
	readonly folded?: boolean;
	readonly blocks: readonly Block[];
};

/** All but the sections is the head and foot of a file. */
export type Document = {
	readonly command: 'run' | 'compare' | 'eval';
	readonly headline: Line;
	readonly setUp: string;
	/** Set when some of the figures are not Claude's. */
	readonly caveat?: string;
	/** Why the measurement is incomplete, if it is. */
	readonly incomplete?: string;
	readonly sections: readonly Section[];
	readonly footer: readonly string[];
	/** The same result as tests, for JUnit. */
	readonly suites: () => readonly Suite[];
};

export function only(formats: readonly Format[], blocks: readonly Block[]): Block[] {
	return blocks.map((block) => ({...block, only: formats}));
}

export const inTerminal = (...blocks: Block[]): Block[] => only(['terminal'], blocks);
export const inFiles = (...blocks: Block[]): Block[] => only(['markdown', 'html'], blocks);

export function paragraphOf(...lines: readonly Line[]): Block {
	return {kind: 'paragraph', lines};
}

export function warnings(texts: readonly string[]): Block {
	return {kind: 'notes', texts, tone: 'warn'};
}

function isShown(block: Block, format: Format): boolean {
	if (block.only && !block.only.includes(format)) return false;
	if (block.kind === 'terminal' || block.kind === 'html') return block.kind === format;
	if (block.kind === 'table') return block.rows.length > 0;
	if (block.kind === 'list') return block.items.length > 0;
	return block.kind !== 'notes' || block.texts.length > 0;
}

/** Without the blocks of other formats, and without anything that is empty. */
export function sectionsFor(format: Format, sections: readonly Section[]): Section[] {
	return sections
		.map((section) => ({...section, blocks: section.blocks.filter((block) => isShown(block, format))}))
		.filter(({blocks}) => blocks.length > 0);
}

/** For a file, where a row cannot have a line of notes under it. */
export function withNotesColumn({columns, rows}: Table): {columns: readonly Column[]; rows: (readonly Line[])[]} {
	if (rows.every(({notes = []}) => notes.length === 0)) return {columns, rows: rows.map(({cells}) => cells)};
	return {
		columns: [...columns, {title: 'Notes'}],
		rows: rows.map(({cells, notes = []}) => [...cells, [{text: notes.join('; '), tone: 'warn'}]]),
	};
}
