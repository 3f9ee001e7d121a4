import type {Transcript} from '../../../core/shot.ts';
import {clip} from '../../../core/text.ts';
import type {Exchange} from './conclude.ts';

export type Files = Readonly<Record<string, string>>;

const longestTrace = 1_000_000;

/** The main model's messages and calls. `before` and `after` are the working folder's files around the run. */
export function transcriptOf({records, result}: Exchange, before: Files = {}, after: Files = {}): Transcript {
	const messages = records.filter((record) => record.type === 'assistant' || record.type === 'user');
	const blocks = messages.flatMap((record) =>
		record.type === 'assistant' && !record.parent_tool_use_id ? record.message.content : [],
	);
	return {
		// A run that ends at its turn limit has no result text.
		lastMessage: result?.result || (blocks.findLast(({type}) => type === 'text')?.text ?? ''),
		calls: blocks
			.filter(({type}) => type === 'tool_use')
			.map(({name = '', input}) => ({name, input: JSON.stringify(input ?? {})})),
		trace: clip(
			messages
				.map(({type, message}) => JSON.stringify({type, message: {model: message.model, content: message.content}}))
				.join('\n'),
			longestTrace,
		),
		files: {...after},
		created: Object.keys(after).filter((path) => !Object.hasOwn(before, path)),
	};
}
