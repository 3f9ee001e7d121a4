import {groupBy} from '../../core/lists.ts';
import {asObject} from '../files/json-file.ts';
import {blocksOf, type SessionRecord} from './records.ts';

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

function resultIds(record: SessionRecord): string[] {
	return blocksOf(record).flatMap(({type, tool_use_id: id}) => (type === 'tool_result' ? [String(id)] : []));
}

export function callIds(record: SessionRecord): string[] {
	return blocksOf(record).flatMap(({type, id}) => (type === 'tool_use' ? [String(id)] : []));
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
		typeof record.sourceToolUseID === 'string' ? [record.sourceToolUseID] : resultIds(record),
	);
	const ordered = [...branch].reverse().filter(isMessage);
	return [
		...new Set(
			ordered.flatMap((record) => {
				const reply = (record.type === 'assistant' && replies.get(record.message?.id ?? '')) || [record];
				const missing = reply.flatMap(callIds).flatMap((id) => answers.get(id) ?? []);
				return [...reply, ...missing.filter((answer) => !branch.has(answer))];
			}),
		),
	];
}
