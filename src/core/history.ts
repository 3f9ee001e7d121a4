import {hashOf} from './hash.ts';
import {sum, unique} from './lists.ts';
import {withPairedCalls} from './history-calls.ts';

/**
 * One earlier message. A `prompt` is what the user typed, slash commands included, and a `summary` stands for the turns
 * before a compaction. `context` is what the agent added, such as a skill's body or a mentioned file.
 */
export type HistoryEntry = {
	readonly kind: 'prompt' | 'summary' | 'reply' | 'tool-result' | 'context';
	readonly text: string;
	/** The tool calls of a reply. `input` is JSON, or for a Skill call the skill's name. */
	readonly calls: readonly {readonly tool: string; readonly input: string}[];
	/** As in a Claude Code session file, without ids, dates and usage. */
	readonly record: Readonly<Record<string, unknown>>;
};

/** The messages before a case's prompt. They are sent as they are, and nothing in them is run. */
export type History = {
	/** A hash of all that is sent. */
	readonly key: string;
	readonly entries: readonly HistoryEntry[];
	/** The skills whose text it holds, under the names by which they were called. */
	readonly loaded: readonly string[];
	/** An estimate, from its length. */
	readonly tokens: number;
	/** The file that it was read from, unless it is written in its case. */
	readonly file?: string;
};

export const charactersPerToken = 4;
// An image or a document is billed by what it shows, and not by the length of its data.
const mediaCharacters = 1600 * charactersPerToken;

function tokensOf({record}: HistoryEntry): number {
	const sent = JSON.stringify(record.message ?? record.attachment, (key, value: unknown) =>
		(key === 'data' || key === 'base64') && typeof value === 'string' ? value.slice(0, mediaCharacters) : value,
	);
	return Math.ceil(sent.length / charactersPerToken);
}

export function makeHistory(given: readonly HistoryEntry[], loaded: readonly string[], file?: string): History {
	const entries = withPairedCalls(given);
	const key = hashOf(entries.map(({record}) => record));
	return {key, entries, loaded: unique(loaded), tokens: sum(entries.map(tokensOf)), file};
}

const joined = new WeakMap<History, WeakMap<History, History>>();

/** One conversation after the other. The same two give the same object. */
export function joinHistories(first: History | undefined, second: History | undefined): History | undefined {
	if (!first || !second) return first ?? second;
	const known = joined.get(first) ?? new WeakMap<History, History>();
	const both =
		known.get(second) ?? makeHistory([...first.entries, ...second.entries], [...first.loaded, ...second.loaded]);
	joined.set(first, known.set(second, both));
	return both;
}

export function turnsOf({entries}: History): number {
	return Math.max(1, entries.filter(({kind}) => kind === 'prompt').length);
}

/** Such as "about 12,000 tokens". */
export function aboutTokens(tokens: number): string {
	return `about ${Number(tokens.toPrecision(2)).toLocaleString('en-US')} tokens`;
}
