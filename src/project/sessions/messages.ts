import {asObject} from '../files/json-file.ts';
import {type Block, blocksOf, commandIn, type SessionRecord, userKindOf} from './records.ts';
import type {History, HistoryEntry} from '../../core/history.ts';
import {clip, oneLine} from '../../core/text.ts';

/** One part of a conversation, to show. A `note` is text that Claude Code added, such as a skill's body. */
export type Message = {
	readonly from: 'user' | 'summary' | 'assistant' | 'call' | 'result' | 'note';
	readonly text: string;
};

function callText({name, input}: Block): string {
	return `${String(name)}(${textsIn(input).join(', ')})`;
}

function resultText(content: unknown): string {
	return [content]
		.flat()
		.flatMap((part) => textsIn(asObject(part)?.text ?? part))
		.join('\n');
}

function textsIn(value: unknown): string[] {
	if (typeof value === 'string') return [value];
	return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

function messageOf(record: SessionRecord, block: Block): Message {
	if (block.type === 'tool_use') return {from: 'call', text: callText(block)};
	if (block.type === 'tool_result') return {from: 'result', text: resultText(block.content)};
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
