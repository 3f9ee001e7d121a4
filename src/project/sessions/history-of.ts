import {makeHistory, type History, type HistoryEntry} from '../../core/history.ts';
import {groupBy, unique} from '../../core/lists.ts';
import {asObject, type JsonObject} from '../files/json-file.ts';
import {
	blocksOf,
	calledSkill,
	commandIn,
	isThinking,
	textOf,
	userKindOf,
	type Block,
	type SessionRecord,
} from './records.ts';

// What the user brought into the conversation. Other attachments describe the setup of that day, such as its skills.
const userAttachments = new Set([
	'file',
	'directory',
	'pdf_reference',
	'compact_file_reference',
	'selected_lines_in_ide',
	'opened_file_in_ide',
	'queued_command',
	'invoked_skills',
]);

function isMessage({type, message, attachment}: SessionRecord): boolean {
	if (type === 'attachment') return userAttachments.has(String(asObject(attachment)?.type));
	return (type === 'user' || type === 'assistant') && message !== undefined;
}

/** The ids of a record's tool calls, or of the calls that its results answer. */
function idsIn(record: SessionRecord, wanted: 'tool_use' | 'tool_result'): string[] {
	return blocksOf(record).flatMap(({type, id, tool_use_id}) => (type === wanted ? String(tool_use_id ?? id) : []));
}

/**
 * The messages and attached files that the model would get, oldest first: the branch that ends just before the record
 * `before`, or else with the file's last message. It begins at the last compaction, and has no rewound turn or subagent.
 */
export function conversationIn(all: readonly SessionRecord[], before?: string): SessionRecord[] {
	const own = all.filter(({isSidechain}) => !isSidechain);
	// A file that a script wrote may have no links.
	if (!own.some(({parentUuid}) => parentUuid !== undefined) && before === undefined) return own.filter(isMessage);
	const byId = new Map(own.flatMap((record) => (record.uuid === undefined ? [] : [[record.uuid, record] as const])));
	const parentOf = (record: SessionRecord | undefined): SessionRecord | undefined => byId.get(record?.parentUuid ?? '');
	const branch = new Set<SessionRecord>();
	const messages = [...byId.values()].filter(isMessage);
	// Some versions write a reply before its prompt, so the last line need not be the end of its branch.
	const ancestors = new Set<SessionRecord>();
	for (const message of messages)
		for (let above = parentOf(message); above && !ancestors.has(above); above = parentOf(above)) ancestors.add(above);
	let next =
		before === undefined ? messages.findLast((message) => !ancestors.has(message)) : parentOf(byId.get(before));
	for (; next && !branch.has(next); next = parentOf(next)) branch.add(next);

	// The calls of one reply run side by side, and each result hangs on its own call, so one branch lacks some of them.
	const replies = groupBy(messages, ({type, message}) => (type === 'assistant' && message?.id ? [message.id] : []));
	const answers = groupBy(messages, (record) =>
		typeof record.sourceToolUseID === 'string' ? [record.sourceToolUseID] : idsIn(record, 'tool_result'),
	);
	const ordered = [...branch].reverse().filter(isMessage);
	const whole = ordered.flatMap((record) => {
		const reply = (record.type === 'assistant' && replies.get(record.message?.id ?? '')) || [record];
		const missing = reply.flatMap((part) => idsIn(part, 'tool_use')).flatMap((id) => answers.get(id) ?? []);
		return [...reply, ...missing.filter((answer) => !branch.has(answer))];
	});
	return unique(whole);
}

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
		if (attachment) entries.push({kind: 'context', text: '', calls: [], record: {type: 'attachment', attachment}});
		else entries.push(userEntry(record, blocks));
	}
	return reply.length > 0 ? [...entries, replyEntry(reply)] : entries;
}

// A call that was refused loads nothing, and a forked skill's text goes to a subagent.
function loadedIn(records: readonly SessionRecord[]): string[] {
	const blocks = records.flatMap(blocksOf);
	const isForked = (content: unknown): boolean => forked.test(JSON.stringify(content ?? '').slice(0, 300));
	const results = blocks.filter(({type, is_error: failed}) => type === 'tool_result' && !failed);
	const succeeded = new Set(results.filter(({content}) => !isForked(content)).map(({tool_use_id: id}) => id));
	const called = blocks.flatMap((block) => (succeeded.has(block.id) ? (calledSkill(block) ?? []) : []));
	const typed = records.flatMap((record, index) => {
		const body = records[index + 1];
		const hasBody = body?.isMeta && !textOf(body).startsWith('<local-command-');
		return hasBody && record.type === 'user' && userKindOf(record) === 'command'
			? commandIn(textOf(record)).name || []
			: [];
	});
	// After a compaction, Claude Code sends the text of the loaded skills again.
	const restored = records.flatMap(({attachment}) => {
		const {type, skills}: JsonObject = asObject(attachment) ?? {};
		return type === 'invoked_skills' && Array.isArray(skills) ? skills.map((one) => String(asObject(one)?.name)) : [];
	});
	return [...called, ...typed, ...restored];
}

/** The history that a conversation's records make. */
export function historyOf(records: readonly SessionRecord[], file?: string): History {
	// A last reply whose calls have no results is left out, as when a session was copied in mid-turn.
	const end = records.findLastIndex(({type}) => type !== 'assistant') + 1;
	const isOpen = records.slice(end).some((record) => idsIn(record, 'tool_use').length > 0);
	const whole = isOpen ? records.slice(0, end) : records;
	return makeHistory(entriesOf(whole), loadedIn(whole), file);
}
