import {asObject} from '../../project/files/json-file.ts';
import {blocksOf, userKindOf, type Block, type SessionRecord} from '../../project/sessions/records.ts';

/** One part of a conversation, to show. A `note` is text that Claude Code added, such as a skill's body. */
export type Message = {readonly from: 'user' | 'model' | 'call' | 'result' | 'note'; readonly text: string};

function commandIn(text: string): string {
	const part = (tag: string): string => new RegExp(`<command-${tag}>([^<]*)`).exec(text)?.[1] ?? '';
	return `${part('name')} ${part('args')}`.trim() || text;
}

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
	if (record.type === 'assistant') return {from: 'model', text};
	const kind = userKindOf(record);
	if (kind === 'command') return {from: 'user', text: commandIn(text)};
	return {from: (kind === 'prompt' || kind === 'plan') && !text.startsWith('<ide_') ? 'user' : 'note', text};
}

export function messagesOf(records: readonly SessionRecord[]): Message[] {
	return records.flatMap((record): Message[] =>
		record.type === 'attachment'
			? [{from: 'note', text: textsIn(record.attachment).join('\n')}]
			: blocksOf(record).map((block) => messageOf(record, block)),
	);
}
