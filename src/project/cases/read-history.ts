// A history as a case writes it: a list of messages, or the path of a file.
import type {History} from '../../core/history.ts';
import {historyOf} from '../sessions/history-of.ts';
import {fieldsOf, squash, type Fields} from './spellings.ts';
import {itemsOf, textOf, ParseError, type Tree} from './tree.ts';
import type {WrittenCase} from './written-case.ts';

type Message = {readonly role: 'user' | 'assistant'; readonly text: Tree; readonly line: number};

const form = 'Write each message as "- user: …" or "- assistant: …".';

function roleOf(word: string | undefined): Message['role'] | undefined {
	const name = squash(word ?? '');
	return name === 'user' || name === 'assistant' ? name : undefined;
}

// Other tools write {role, content}.
function messagesIn(item: Tree): Message[] | undefined {
	if (item.kind !== 'map' || item.entries.length === 0) return undefined;
	const valueOf = (name: string): Tree | undefined => item.entries.find(([key]) => squash(key) === name)?.[1];
	const [role, text] = [roleOf(textOf(valueOf('role'))), valueOf('content') ?? valueOf('text')];
	if (role && text && item.entries.length === 2) return [{role, text, line: item.line}];
	const messages = item.entries.flatMap(([key, value]): Message[] => {
		const own = roleOf(key);
		return own ? [{role: own, text: value, line: value.line}] : [];
	});
	return messages.length === item.entries.length ? messages : undefined;
}

/** A file of messages may hold the bare list, or the list under the key that a case would use. */
export function messageListIn(tree: Tree): Tree {
	return (tree.kind === 'map' && tree.entries.length === 1 && fieldsOf(tree).get('history')) || tree;
}

export function isMessageList(tree: Tree): boolean {
	const list = messageListIn(tree);
	return list.kind === 'list' && list.items.length > 0 && list.items.every((item) => messagesIn(item));
}

// YAML ends a plain value at " #", and "#12" can only be text.
function messageText({role, text, line}: Message): string {
	const [written, comment] = [textOf(text), text.kind === 'text' ? text.comment : undefined];
	if (written === undefined)
		throw new ParseError(
			line,
			`the ${role} message has no text. Give it text, in double quotes if it contains ": " or starts with a symbol.`,
		);
	return comment !== undefined && /^\s#\S/.test(comment) ? written + comment : written;
}

/** Undefined for an empty list. */
export function readMessages(list: Tree, file?: string): History | undefined {
	const messages = itemsOf(list).flatMap((item) => {
		const own = messagesIn(item);
		if (!own) throw new ParseError(item.line, `this is not a message of a history. ${form}`);
		return own;
	});
	const [first, last] = [messages[0], messages.at(-1)];
	if (!first || !last) return undefined;
	if (first.role !== 'user')
		throw new ParseError(first.line, 'the history starts with a reply. Put a "- user: …" message before it.');
	if (last.role !== 'assistant')
		throw new ParseError(
			last.line,
			'the history ends with a message that has no reply. Add "- assistant: …" after it, or make it the prompt.',
		);
	const records = messages.map((message) => ({type: message.role, message: {content: messageText(message)}}));
	return historyOf(records, file);
}

/** The value of a case's `history`. */
export function readHistory(fields: Fields): Pick<WrittenCase, 'history' | 'historyPath' | 'unreadHistory'> {
	const tree = fields.get('history');
	if (tree?.kind === 'text') {
		const path = textOf(tree);
		return {historyPath: path === undefined ? undefined : {path, line: tree.line}};
	}
	try {
		return {history: tree && readMessages(tree)};
	} catch (error) {
		// In another tool's file the key may have a form of its own, which must not stop the other cases.
		if (fields.isOurs || !(error instanceof ParseError)) throw error;
		return {unreadHistory: `its history cannot be read: line ${error.line}: ${error.message}`};
	}
}
