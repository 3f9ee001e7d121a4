// A session file may have hundreds of megabytes. Only its links stay in memory, and the records that are needed are read again.
import {open} from 'node:fs/promises';
import {UserError} from '../../core/problem.ts';
import {asObject} from '../../project/files/json-file.ts';
import {blocksOf, parseSessionRecord, type SessionRecord, userKindOf} from '../../project/sessions/records.ts';
import {LineReader, type OnLine} from '../../project/sessions/lines.ts';
import {Pacer} from '../../platform/pacer.ts';

type Place = {readonly start: number; readonly length: number; readonly isTyped: boolean};

/** The records of a file in their order, without their texts, and where each lies in it. */
export type SessionIndex = ReadonlyMap<SessionRecord, Place>;

function linksOf(record: SessionRecord): SessionRecord {
	const {type, uuid, parentUuid, isSidechain, isMeta, isCompactSummary, sourceToolUseID, message} = record;
	const content = blocksOf(record).map((block) => ({type: block.type, id: block.id, tool_use_id: block.tool_use_id}));
	const links = {type, uuid, parentUuid, isSidechain, isMeta, isCompactSummary, sourceToolUseID};
	const attachment = {type: asObject(record.attachment)?.type};
	return {...links, attachment, message: message && {id: message.id, content}};
}

export async function indexSession(file: string, signal: AbortSignal): Promise<SessionIndex> {
	const index = new Map<SessionRecord, Place>();
	let start = 0;
	const onLine: OnLine = (bytes, from, to) => {
		const line = bytes.subarray(from, to);
		const record = line.includes('"uuid"') ? parseSessionRecord(line.toString()) : undefined;
		if (record?.uuid !== undefined) {
			const isTyped = record.type === 'user' && ['prompt', 'command', 'plan'].includes(userKindOf(record));
			index.set(linksOf(record), {start, length: line.length, isTyped});
		}
		start += line.length + 1;
	};
	// No line may be cut, since each record links to the one before.
	const reader = new LineReader(Number.POSITIVE_INFINITY);
	const pacer = new Pacer(signal);
	await pacer.pause();
	for (const _ of reader.read(file, onLine)) if (pacer.isDue) await pacer.pause();
	return index;
}

/** The whole records for these entries of the index. */
export async function* readRecords(
	file: string,
	index: SessionIndex,
	wanted: readonly SessionRecord[],
): AsyncGenerator<SessionRecord> {
	const handle = await open(file);
	try {
		for (const entry of wanted) {
			const {start = 0, length = 0} = index.get(entry) ?? {};
			const record = parseSessionRecord((await handle.read(Buffer.alloc(length), 0, length, start)).buffer.toString());
			if (!record || record.uuid !== entry.uuid)
				throw new UserError(`${file} changed while it was read. Try again.`, {code: 'INVALID_FILE'});
			yield record;
		}
	} finally {
		await handle.close();
	}
}

/** The model's replies to a prompt, and what the user typed after them. */
export function turnAfter(index: SessionIndex, id: string): {replies: SessionRecord[]; next?: SessionRecord} {
	const inTurn = new Set([id]);
	const replies: SessionRecord[] = [];
	for (const [record, {isTyped}] of index) {
		const {uuid = '', parentUuid = '', isSidechain, type} = record;
		if (isSidechain || inTurn.has(uuid) || !inTurn.has(parentUuid)) continue;
		if (isTyped) return {replies, next: record};
		inTurn.add(uuid);
		if (type === 'assistant') replies.push(record);
	}
	return {replies};
}
