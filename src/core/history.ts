import * as z from 'zod';
import {hashOf} from './hash.ts';
import {sum, unique} from './lists.ts';
import {memo} from './memo.ts';

// Claude Code rewrites a resumed conversation in which a call has no result, or an id is used twice. The request would then
// differ from the history. Ids repeat when two histories come from one session, or a gateway numbers each reply's calls.
const messageSchema = z.looseObject({content: z.array(z.record(z.string(), z.unknown()))});

type Block = Readonly<Record<string, unknown>>;
/** The new id of each call that is kept, by its recorded id. */
type Ids = ReadonlyMap<unknown, string>;

function blocksOf({record}: HistoryEntry): readonly Block[] {
	return messageSchema.safeParse(record.message).data?.content ?? [];
}

function keptIds(reply: HistoryEntry, after: readonly HistoryEntry[], taken: Set<string>): Ids {
	const answered = new Set(after.flatMap(blocksOf).map((block) => block.tool_use_id));
	const ids = new Map<unknown, string>();
	for (const {type, id} of blocksOf(reply)) {
		if (type !== 'tool_use' || !answered.has(id)) continue;
		const fresh = taken.has(String(id)) ? `${String(id)}_${taken.size}` : String(id);
		taken.add(fresh);
		ids.set(id, fresh);
	}
	return ids;
}

function withIds(entry: HistoryEntry, ids: Ids): HistoryEntry[] {
	const blocks = blocksOf(entry);
	const content = blocks.flatMap((block): Block[] => {
		if (block.type !== 'tool_use' && block.type !== 'tool_result') return [block];
		const key = block.type === 'tool_use' ? 'id' : 'tool_use_id';
		const id = ids.get(block[key]);
		return id === undefined ? [] : [id === block[key] ? block : {...block, [key]: id}];
	});
	const source = ids.get(entry.record.sourceToolUseID);
	const record = source === undefined ? entry.record : {...entry.record, sourceToolUseID: source};
	if (blocks.every((block, index) => block === content[index])) return [{...entry, record}];
	const isKept = blocks.filter(({type}) => type === 'tool_use').map(({id}) => ids.has(id));
	const calls = entry.calls.filter((_call, index) => isKept[index]);
	const message = {...messageSchema.parse(record.message), content};
	return content.length === 0 ? [] : [{...entry, calls, record: {...record, message}}];
}

/** Drops each call without a result and each result without a call, and gives every call its own id. */
function withPairedCalls(entries: readonly HistoryEntry[]): HistoryEntry[] {
	const groups: HistoryEntry[][] = [[]];
	for (const entry of entries) {
		if (entry.kind === 'reply') groups.push([]);
		groups.at(-1)?.push(entry);
	}
	const taken = new Set<string>();
	return groups.flatMap((group) => {
		const [reply, ...after] = group;
		const ids = reply?.kind === 'reply' ? keptIds(reply, after, taken) : new Map<unknown, string>();
		return group.flatMap((entry) => withIds(entry, ids));
	});
}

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
	const afterFirst = memo(joined, first, () => new WeakMap());
	return memo(afterFirst, second, () =>
		makeHistory([...first.entries, ...second.entries], [...first.loaded, ...second.loaded]),
	);
}

export function turnsOf({entries}: History): number {
	return Math.max(1, entries.filter(({kind}) => kind === 'prompt').length);
}

/** Such as "about 12,000 tokens". */
export function aboutTokens(tokens: number): string {
	return `about ${Number(tokens.toPrecision(2)).toLocaleString('en-US')} tokens`;
}
