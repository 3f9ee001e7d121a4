// A history as a case writes it: a list of messages, or the path of a file.
import {dirname, isAbsolute, resolve} from 'node:path';
import type {History} from '../../../core/history.ts';
import {orUndefined} from '../../../core/or-undefined.ts';
import {notFound, refuse, type Problem} from '../../../core/problem.ts';
import {clip, count, decodeData, garbledLine, notUnicode, oneLine, parseJson} from '../../../core/text.ts';
import {fromWorkingFolder} from '../../../platform/environment.ts';
import {readFrom, withOpenFile} from '../../../platform/files.ts';
import {Disk, sizeOf} from '../../files/disk.ts';
import {asObject} from '../../files/json-file.ts';
import {resolveWritten} from '../../files/links.ts';
import {conversationIn, historyOf} from '../../sessions/history-of.ts';
import {sessionRecordSchema, type SessionRecord} from '../../sessions/records.ts';
import {fieldsOf, meaningOf, squash, type Fields} from '../spellings.ts';
import {entriesIn, itemsOf, limits, ParseError, parserOf, textOf, typedText, type Report, type Tree} from '../tree.ts';
import type {WrittenCase} from '../written-case.ts';
import {parseTree} from './parse.ts';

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
function messageListIn(tree: Tree): Tree {
	return (entriesIn(tree).length === 1 && fieldsOf(tree).get('history')) || tree;
}

export function isMessageList(tree: Tree): boolean {
	const list = messageListIn(tree);
	return list.kind === 'list' && list.items.length > 0 && list.items.every((item) => messagesIn(item));
}

function recordOf({role, text, line}: Message): SessionRecord {
	const content = typedText(text);
	if (content !== undefined) return {type: role, message: {content}};
	const advice = 'Give it text, in double quotes if it contains ": " or starts with a symbol.';
	throw new ParseError(line, `the ${role} message has no text. ${advice}`);
}

/** Undefined for an empty list. */
function readMessages(list: Tree, file?: string): History | undefined {
	const messages = itemsOf(list).flatMap((item) => {
		const own = messagesIn(item);
		if (!own) throw new ParseError(item.line, `this is not a message of a history. ${form}`);
		return own;
	});
	const [first, last] = [messages[0], messages.at(-1)];
	if (!first || !last) return undefined;
	if (first.role !== 'user')
		throw new ParseError(first.line, 'the history starts with a reply. Put a "- user: …" message before it.');
	const advice = 'Add "- assistant: …" after it, or make it the prompt.';
	if (last.role !== 'assistant')
		throw new ParseError(last.line, `the history ends with a message that has no reply. ${advice}`);
	return historyOf(messages.map(recordOf), file);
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

const headBytes = 65_536;
const forms = 'Give it a Claude Code session file (.jsonl), or a list of "- user: …" and "- assistant: …".';

// Any record may come first, and a first line may be longer than the part that is looked at.
function isSessionText(head: string): boolean {
	const first = asObject(parseJson(head.trimStart().split('\n', 1)[0] ?? ''));
	if (first && Object.keys(first).some((key) => meaningOf(key) === 'prompt')) return false;
	return /^\s*\{[ \t]*"/.test(head) && /"(?:parentUuid|sessionId|leafUuid)" *:|"message" *: *\{/.test(head);
}

/** Whether the file is a Claude Code session, and so holds no cases. Only its start is read. */
export function isSessionFile(path: string): boolean {
	if (!/\.jsonl$/i.test(path)) return false;
	const head = orUndefined(() => withOpenFile(path, 'r', (descriptor) => readFrom(descriptor, 0, headBytes)));
	return head !== undefined && isSessionText(decodeData(head));
}

function readSession(text: string, file: string, report: Report): History {
	const torn: number[] = [];
	const records = text.split(/\r\n?|\n/).flatMap((line, index): SessionRecord[] => {
		const value = line.trim() === '' ? null : parseJson(line);
		if (value === undefined) torn.push(index + 1);
		return [sessionRecordSchema.safeParse(value).data ?? []].flat();
	});
	const [line] = torn;
	const ids = new Set(records.map(({uuid}) => uuid));
	if (line !== undefined && records.some(({parentUuid}) => parentUuid !== undefined && !ids.has(parentUuid)))
		throw new ParseError(line, 'is not valid JSON, so a part of the conversation is missing. Copy the session again.');
	if (line !== undefined) {
		const message = `is not valid JSON. ${count(torn.length, 'such line is', 'such lines are')} left out of the history. Copy the session again, or delete the line.`;
		report('invalid-history', 'warning', line, message);
	}
	return historyOf(conversationIn(records), file);
}

// A syntax error quotes the text, and a case may name any file on the machine.
function parseMessages(text: string, file: string): Tree {
	try {
		return parseTree(text, file);
	} catch (error) {
		const isOwn = /\.(?:ya?ml|jsonl?)$/i.test(file) && !isAbsolute(file) && !file.startsWith('../');
		throw error instanceof ParseError && !isOwn ? new ParseError(error.line, `is not a history. ${forms}`) : error;
	}
}

const parseHistory = parserOf('invalid-history', undefined, (content, file, report): History | undefined => {
	const text = decodeData(content);
	const isSession = isSessionText(text.slice(0, headBytes));
	// A recorded tool result may hold any character.
	const garbled = isSession ? undefined : garbledLine(text);
	if (garbled) throw new ParseError(garbled, notUnicode);
	const history = isSession
		? readSession(text, file, report)
		: readMessages(messageListIn(parseMessages(text, file)), file);
	const first = history?.entries.find(({kind}) => kind !== 'context');
	if (!first) throw new ParseError(1, `has no messages. ${forms}`);
	if (first.kind === 'reply' || first.kind === 'tool-result')
		throw new ParseError(1, `does not start with a message of the user. ${forms}`);
	return history;
});

function loadHistory(disk: Disk, path: string): History | undefined {
	if (sizeOf(path) <= limits.historyBytes) return disk.parse(path, parseHistory)?.value;
	const message = `is over ${limits.historyBytes / 1e6} MB, and is not read. Keep the turn that you need with "skillwatch usage --review".`;
	disk.report(path, {id: 'invalid-history', severity: 'error', line: 1, message});
	return undefined;
}

/** The case with the file that its history names read. Without its history a case would measure something else. */
export function withHistoryRead(disk: Disk, caseFile: string, item: WrittenCase): WrittenCase {
	const {historyPath: named} = item;
	if (!named) return item;
	// It may be beside the case file, or else be named from the project's root.
	const folders = [dirname(resolve(disk.root, caseFile)), disk.root];
	const path = folders.map((folder) => resolveWritten(folder, named.path)).find((place) => disk.has(place));
	const history = path === undefined ? undefined : loadHistory(disk, path);
	const name = clip(oneLine(named.path), 200);
	if (path === undefined) {
		const message = `the history "${name}" does not exist. Give the path of a file, from this one's folder, or a list of "- user: …" and "- assistant: …".`;
		disk.problems.push({id: 'invalid-history', severity: 'error', file: caseFile, line: named.line, message});
	}
	return history ? {...item, history} : {...item, unreadHistory: `its history "${name}" cannot be read`};
}

/** The history that `--after` names. */
export function readAfter(given: string, root: string): {history: History; problems: readonly Problem[]} {
	const disk = new Disk(root);
	const path = [fromWorkingFolder(), root]
		.map((folder) => resolveWritten(folder, given))
		.find((place) => disk.has(place));
	if (path === undefined) throw notFound(`--after ${given} is not a file. ${forms}`);
	const history = loadHistory(disk, path);
	if (!history) throw refuse(disk.problems);
	return {history, problems: disk.problems};
}
