import * as z from 'zod';
import type {History, HistoryEntry} from '../../core/history.ts';
import {clip, oneLine, parseJson} from '../../core/text.ts';
import {asObject} from '../files/json-file.ts';

// The records of Claude Code's session files. The format is undocumented, so only what is needed is required.
const optionalText = z.string().optional().catch(undefined);
const flag = z.boolean().optional().catch(undefined);

const blockSchema = z.looseObject({type: z.string(), text: optionalText});

export const sessionRecordSchema = z.looseObject({
	type: z.string(),
	/** The records that have one form a tree. The others are bookkeeping. */
	uuid: optionalText,
	// Every session has a null here, and `catch` is slow.
	parentUuid: z.preprocess((value) => value ?? undefined, optionalText).optional(),
	isSidechain: flag,
	isMeta: flag,
	isCompactSummary: flag,
	message: z
		.looseObject({id: optionalText, content: z.union([z.string(), z.array(blockSchema)])})
		.optional()
		.catch(undefined),
});

export const treeTypes: ReadonlySet<string> = new Set(['user', 'assistant', 'attachment', 'system', 'progress']);

/** The other types that are known. Some repeat prompts and calls, and none adds one. */
export const bookkeepingTypes: ReadonlySet<string> = new Set(
	`agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route api-request-shape
	atis-latch attribution-snapshot call-started content-replacement cost-state custom-title file-history-delta
	file-history-snapshot last-prompt mode permission-mode pr-link queue-operation summary tag tools-used
	worktree-state`.split(/\s+/),
);

export type Block = z.infer<typeof blockSchema>;
export type SessionRecord = z.infer<typeof sessionRecordSchema>;

/** What a record of the type `user` is. Only a `prompt` was written by the user for the model. */
type UserKind = 'tool-result' | 'meta' | 'summary' | 'command' | 'notice' | 'plan' | 'prompt';

const command = /^<command-(?:message|name)>/;
const notice = /^(?:<task-notification>|<local-command-|<bash-|<user-prompt-submit-hook>|\[Request interrupted)/;

// Early versions call the field `command`, and run commands with a tool of their own.
const callSchema = z.object({skill: z.string().optional(), command: z.string().optional()});
const callTools = new Set<unknown>(['Skill', 'SlashCommand']);
const longestName = 200;

export function parseSessionRecord(line: string): SessionRecord | undefined {
	return sessionRecordSchema.safeParse(parseJson(line)).data;
}

export function blocksOf({message}: SessionRecord): readonly Block[] {
	const content = message?.content ?? [];
	return typeof content === 'string' ? [{type: 'text', text: content}] : content;
}

/** Its text blocks, without those in which an editor says what is open or selected. */
export function textOf(record: SessionRecord): string {
	return blocksOf(record)
		.flatMap(({type, text}) => (type === 'text' && text !== undefined && !text.startsWith('<ide_') ? [text] : []))
		.join('\n');
}

export function userKindOf(record: SessionRecord): UserKind {
	if (blocksOf(record).some(({type}) => type === 'tool_result')) return 'tool-result';
	if (record.isMeta) return 'meta';
	if (record.isCompactSummary) return 'summary';
	const text = textOf(record).trimStart();
	if (command.test(text)) return 'command';
	if (notice.test(text)) return 'notice';
	return record.planContent !== undefined || text.startsWith('Implement the following plan') ? 'plan' : 'prompt';
}

function tagOf(text: string, tag: string): string {
	const start = text.indexOf(`<${tag}>`);
	const end = text.indexOf(`</${tag}>`, start);
	return start === -1 || end === -1 ? '' : text.slice(start + tag.length + 2, end).trim();
}

function nameIn(text: string): string {
	return text.slice(0, longestName).trim().replace(/^\//, '');
}

/** What was typed for a record of the kind `command`. `name` has no slash, and `typed` is the whole line. */
export function commandIn(text: string): {name: string; typed: string} {
	const name = nameIn(tagOf(text, 'command-name'));
	return {name, typed: `/${name} ${tagOf(text, 'command-args')}`.trim()};
}

/** The skill that a block calls, as the model wrote it. */
export function calledSkill({type, name: tool, input}: Block): string | undefined {
	if (type !== 'tool_use' || !callTools.has(tool)) return undefined;
	const {skill, command} = callSchema.safeParse(input).data ?? {};
	return nameIn(skill ?? command?.trim().split(/\s/, 1)[0] ?? '') || undefined;
}

export function isThinking({type}: Block): boolean {
	return type === 'thinking' || type === 'redacted_thinking';
}

/** One part of a conversation, to show. A `note` is text that Claude Code added, such as a skill's body. */
export type Message = {
	readonly from: 'user' | 'summary' | 'assistant' | 'call' | 'result' | 'note';
	readonly text: string;
};

function textsIn(value: unknown): string[] {
	if (typeof value === 'string') return [value];
	return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

function messageOf(record: SessionRecord, block: Block): Message {
	if (block.type === 'tool_use')
		return {from: 'call', text: `${String(block.name)}(${textsIn(block.input).join(', ')})`};
	if (block.type === 'tool_result') {
		const parts = [block.content].flat().map((part) => asObject(part)?.text ?? part);
		return {from: 'result', text: textsIn(parts).join('\n')};
	}
	const text = block.text ?? JSON.stringify(block);
	if (record.type === 'assistant') return {from: 'assistant', text};
	const kind = userKindOf(record);
	if (kind === 'command') return {from: 'user', text: text.includes('<command-name>') ? commandIn(text).typed : text};
	return {from: (kind === 'prompt' || kind === 'plan') && !text.startsWith('<ide_') ? 'user' : 'note', text};
}

/** Every block of the records, in full. */
export function messagesOf(records: readonly SessionRecord[]): Message[] {
	return records.flatMap((record): Message[] =>
		record.type === 'attachment'
			? [{from: 'note', text: textsIn(record.attachment).join('\n')}]
			: blocksOf(record).map((block) => messageOf(record, block)),
	);
}

const longestText = 600;
const longestInput = 60;

function shortMessageOf({kind, text, calls}: HistoryEntry): Message[] {
	const said = oneLine(clip(text, longestText));
	if (kind === 'prompt' || kind === 'summary') return [{from: kind === 'prompt' ? 'user' : kind, text: said}];
	const called = calls.map(({tool, input}) => `${tool}(${clip(input, longestInput)})`);
	return kind === 'reply' ? [{from: 'assistant', text: [said, ...called].filter(Boolean).join(' → ')}] : [];
}

/** What was said and called, in short, without tool results. */
export function shortMessagesOf({entries}: History): Message[] {
	return entries.flatMap(shortMessageOf);
}
