// Claude Code rewrites a resumed conversation in which a call has no result, or an id is used twice. The request would then
// differ from the history. Ids repeat when two histories come from one session, or a gateway numbers each reply's calls.
import * as z from 'zod';
import type {HistoryEntry} from './history.ts';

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
export function withPairedCalls(entries: readonly HistoryEntry[]): HistoryEntry[] {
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
