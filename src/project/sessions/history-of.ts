import {makeHistory, type History, type HistoryEntry} from '../../core/history.ts';
import {asObject, type JsonObject} from '../files/json-file.ts';
import {callIds} from './conversation.ts';
import {
	type Block,
	blocksOf,
	calledSkill,
	commandIn,
	isThinking,
	type SessionRecord,
	textOf,
	userKindOf,
} from './records.ts';

const keptFields = ['isMeta', 'isCompactSummary', 'sourceToolUseID', 'origin'];
const oldListing = /^<system-reminder>\s*The following skills are available/;

const forked = /\(forked execution\)/;

// A signature on thinking holds for one model and account only, and an old listing would flatter every edit.
function isSent(block: Block): boolean {
	const {type, text} = block;
	if (type === 'text') return Boolean(text?.trim()) && !oldListing.test(text ?? '');
	return !isThinking(block);
}

function replyEntry(content: readonly Block[]): HistoryEntry {
	const record = {type: 'assistant', message: {role: 'assistant', content: [...content]}};
	const calls = content
		.filter(({type}) => type === 'tool_use')
		.map((block) => ({tool: String(block.name), input: calledSkill(block) ?? JSON.stringify(block.input ?? {})}));
	return {kind: 'reply', text: textOf(record), calls, record};
}

function userEntry(source: SessionRecord, blocks: readonly Block[]): HistoryEntry {
	const content = typeof source.message?.content === 'string' ? source.message.content : [...blocks];
	const fields = keptFields.flatMap((name) => (source[name] ? [[name, source[name]] as const] : []));
	const record = {type: 'user', message: {role: 'user', content}, ...Object.fromEntries(fields)};
	const [kind, text] = [userKindOf(source), textOf(record)];
	if (kind === 'command') return {kind: 'prompt', text: commandIn(text).typed, calls: [], record};
	const kinds = {plan: 'prompt', meta: 'context', notice: 'context'} as const;
	return {kind: kind === 'plan' || kind === 'meta' || kind === 'notice' ? kinds[kind] : kind, text, calls: [], record};
}

function entriesOf(records: readonly SessionRecord[]): HistoryEntry[] {
	const entries: HistoryEntry[] = [];
	let reply: Block[] = [];
	for (const record of records) {
		const blocks = blocksOf(record).filter(isSent);
		if (record.type === 'assistant') {
			// Claude Code shows an API error as a reply, and does not send it again.
			if (record.isApiErrorMessage !== true) reply.push(...blocks);
			continue;
		}
		const {attachment} = record;
		if (blocks.length === 0 && !attachment) continue;
		if (reply.length > 0) entries.push(replyEntry(reply));
		reply = [];
		entries.push(
			attachment
				? {kind: 'context', text: '', calls: [], record: {type: 'attachment', attachment}}
				: userEntry(record, blocks),
		);
	}
	return reply.length > 0 ? [...entries, replyEntry(reply)] : entries;
}

// A call that was refused loads nothing, and a forked skill's text goes to a subagent.
function loadedIn(records: readonly SessionRecord[]): string[] {
	const blocks = records.flatMap(blocksOf);
	const succeeded = new Set(
		blocks
			.filter(({type, is_error: failed, content}) => type === 'tool_result' && !failed && !isForked(content))
			.map(({tool_use_id: id}) => id),
	);
	const called = blocks.flatMap((block) => (succeeded.has(block.id) ? (calledSkill(block) ?? []) : []));
	const typed = records.flatMap((record, index) => {
		const body = records[index + 1];
		const isLoaded = record.type === 'user' && userKindOf(record) === 'command' && body?.isMeta && isBody(body);
		return isLoaded ? commandIn(textOf(record)).name || [] : [];
	});
	// After a compaction, Claude Code sends the text of the loaded skills again.
	const restored = records.flatMap(({attachment}) => {
		const {type, skills}: JsonObject = asObject(attachment) ?? {};
		return type === 'invoked_skills' && Array.isArray(skills) ? skills.map((one) => String(asObject(one)?.name)) : [];
	});
	return [...called, ...typed, ...restored];
}

function isForked(content: unknown): boolean {
	return forked.test(JSON.stringify(content ?? '').slice(0, 300));
}

function isBody(record: SessionRecord): boolean {
	return !textOf(record).startsWith('<local-command-');
}

/** The records without a last reply whose tool calls have no results, as when a session was copied in mid-turn. */
function withoutOpenCalls(records: readonly SessionRecord[]): readonly SessionRecord[] {
	const last = records.findLastIndex(({type}) => type !== 'assistant');
	return records.slice(last + 1).some((record) => callIds(record).length > 0) ? records.slice(0, last + 1) : records;
}

/** The history that a conversation's records make. */
export function historyOf(records: readonly SessionRecord[], file?: string): History {
	const whole = withoutOpenCalls(records);
	return makeHistory(entriesOf(whole), loadedIn(whole), file);
}
