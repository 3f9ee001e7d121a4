import {open} from 'node:fs/promises';
import QuickLru from 'quick-lru';
import {UserError, type ErrorCode} from '../../../core/problem.ts';
import {redactAndCount, redacted} from '../../../core/redact.ts';
import {isSecretName} from '../../../core/secret-shapes.ts';
import {Pacer} from '../../../platform/abort.ts';
import {statOf} from '../../../project/files/disk.ts';
import {asObject} from '../../../project/files/json-file.ts';
import {conversationIn} from '../../../project/sessions/history-of.ts';
import {LineReader, type OnLine} from '../../../project/sessions/lines.ts';
import {
	blocksOf,
	isThinking,
	messagesOf,
	parseSessionRecord,
	userKindOf,
	type Message,
	type SessionRecord,
} from '../../../project/sessions/records.ts';
import type {Candidate} from '../candidate.ts';

// A session file may have hundreds of megabytes. Only its links stay in memory, and the records that are needed are read again.
type Place = {readonly start: number; readonly length: number; readonly isTyped: boolean};

/** The records of a file in their order, without their texts, and where each lies in it. */
type SessionIndex = ReadonlyMap<SessionRecord, Place>;

function linksOf(record: SessionRecord): SessionRecord {
	const {type, uuid, parentUuid, isSidechain, isMeta, isCompactSummary, sourceToolUseID, message} = record;
	const content = blocksOf(record).map((block) => ({type: block.type, id: block.id, tool_use_id: block.tool_use_id}));
	const links = {type, uuid, parentUuid, isSidechain, isMeta, isCompactSummary, sourceToolUseID};
	const attachment = {type: asObject(record.attachment)?.type};
	return {...links, attachment, message: message && {id: message.id, content}};
}

async function indexSession(file: string, signal: AbortSignal): Promise<SessionIndex> {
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
async function* readRecords(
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
function turnAfter(index: SessionIndex, id: string): {replies: SessionRecord[]; next?: SessionRecord} {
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

/** Messages that no longer depend on their session file. */
export type HistoryCopy = {
	readonly records: readonly SessionRecord[];
	readonly credentials: number;
	/** Images and documents, which can be neither shown nor redacted. In a message, a note takes their place. */
	readonly attachments: number;
};

type Counts = {credentials: number; attachments: number};

const encodedData = /[{,]"(?:base64":|type":"base64")/;

function cleanText(text: string, key: string, known: readonly string[], counts: Counts): string {
	const own = redactAndCount(text, known);
	// In a tool's input, the name that marks a credential is the key.
	const isNamed =
		own.count === 0 &&
		(isSecretName(key) || /^authorization$/i.test(key)) &&
		redactAndCount(JSON.stringify({[key]: text}), []).count > 0;
	counts.credentials += isNamed ? 1 : own.count;
	return isNamed ? redacted : own.text;
}

function clean(value: unknown, key: string, known: readonly string[], counts: Counts): unknown {
	if (typeof value === 'string') return cleanText(value, key, known, counts);
	if (Array.isArray(value)) return value.map((item) => clean(item, key, known, counts));
	const object = asObject(value);
	if (!object) return value;
	if (key === 'content' && (object.type === 'image' || object.type === 'document')) {
		counts.attachments++;
		return {type: 'text', text: `[${object.type} left out]`};
	}
	return Object.fromEntries(
		Object.entries(object).map(([name, item]) => [
			cleanText(name, '', known, counts),
			clean(item, name, known, counts),
		]),
	);
}

/** Undefined for a record that has nothing for the model, such as one of only thinking. */
function replayed(record: SessionRecord, parentUuid: string | null, counts: Counts): object | undefined {
	const {type, uuid, message, attachment, isMeta, isCompactSummary, sourceToolUseID, origin} = record;
	if (type === 'attachment') {
		if (!encodedData.test(JSON.stringify(attachment ?? {}))) return {type, uuid, parentUuid, attachment};
		counts.attachments++;
	}
	if (!message || record.isApiErrorMessage === true) return undefined;
	const content = Array.isArray(message.content)
		? message.content.filter((block) => !isThinking(block))
		: message.content;
	if (content.length === 0) return undefined;
	const {usage: _usage, ...kept} = message;
	const commandName = asObject(record.toolUseResult)?.commandName;
	const toolUseResult = commandName === undefined ? undefined : {commandName};
	const marks = {isMeta, isCompactSummary, sourceToolUseID, origin, toolUseResult};
	return {type, uuid, parentUuid, message: {...kept, content}, ...marks};
}

/** Keeps what a replay needs, links each record to the one before, and redacts every string. */
async function copyHistory(source: AsyncIterable<SessionRecord>, known: readonly string[]): Promise<HistoryCopy> {
	const counts = {credentials: 0, attachments: 0};
	const records: SessionRecord[] = [];
	for await (const record of source) {
		const kept = replayed(record, records.at(-1)?.uuid ?? null, counts);
		// Only texts and attachments change, so it is still a record.
		if (kept) records.push(clean(kept, '', known, counts) as SessionRecord);
	}
	return {records, ...counts};
}

/** What surrounds a prompt in its session, redacted. */
export type Surroundings = Readonly<Record<'earlier' | 'replies' | 'next', readonly Message[]>>;

// The most records to show on either side of a prompt.
const shownRecords = 60;

function noHistory(why: string, {file}: Candidate, code: ErrorCode): UserError {
	return new UserError(`${why}, so it can be kept only without a history: ${file}`, {code});
}

/** Reads around candidates. It indexes one file at a time, and remembers the last few. */
export class SessionReader {
	private readonly indexes = new QuickLru<string, SessionIndex>({maxSize: 4});
	private pending: {file: string; index: Promise<SessionIndex>; controller: AbortController} | undefined;

	constructor(private readonly known: readonly string[]) {}

	async surroundingsOf(candidate: Candidate): Promise<Surroundings> {
		const index = await this.indexOf(candidate);
		const {replies, next} = turnAfter(index, candidate.id);
		const read = async (entries: readonly SessionRecord[]): Promise<Message[]> =>
			messagesOf((await copyHistory(readRecords(candidate.file, index, entries), this.known)).records);
		return {
			earlier: await read(conversationIn([...index.keys()], candidate.id).slice(-shownRecords)),
			replies: await read(replies.slice(0, shownRecords)),
			next: await read(next ? [next] : []),
		};
	}

	/** All that the model had before the prompt. */
	async historyOf(candidate: Candidate): Promise<HistoryCopy> {
		const index = await this.indexOf(candidate);
		const entries = conversationIn([...index.keys()], candidate.id);
		const copy = await copyHistory(readRecords(candidate.file, index, entries), this.known);
		const first = messagesOf(copy.records.filter(({message}) => message).slice(0, 1))[0]?.from;
		if (first === 'user' || first === 'note') return copy;
		throw noHistory('The start of its conversation is missing or damaged', candidate, 'INVALID_FILE');
	}

	/** What waits for the file that is being indexed rejects with an `AbortError`. */
	cancel(): void {
		this.pending?.controller.abort();
		this.pending = undefined;
	}

	private async indexOf(candidate: Candidate): Promise<SessionIndex> {
		const {file, id} = candidate;
		const stats = statOf(file);
		if (!stats) throw noHistory('Its session file is gone', candidate, 'NOT_FOUND');
		const index = await this.load(file, [file, stats.size, stats.mtimeMs].join());
		if ([...index.keys()].some(({uuid}) => uuid === id)) return index;
		throw noHistory('It is no longer in its session file', candidate, 'NOT_FOUND');
	}

	private async load(file: string, key: string): Promise<SessionIndex> {
		const known = this.indexes.get(key);
		if (known) return known;
		// A session that is running grows, and its earlier records stay where they are.
		if (this.pending?.file === file) return this.pending.index;
		this.cancel();
		const controller = new AbortController();
		this.pending = {file, controller, index: indexSession(file, controller.signal)};
		try {
			const index = await this.pending.index;
			this.indexes.set(key, index);
			return index;
		} finally {
			if (!controller.signal.aborted) this.pending = undefined;
		}
	}
}
