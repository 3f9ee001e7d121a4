import type {History} from '../../core/history.ts';
import {nameList} from '../../core/names.ts';
import type {HookRun} from '../../core/shot.ts';
import {oneLine} from '../../core/text.ts';
import {shortMessagesOf, type Message} from '../../project/sessions/records.ts';
import {cut, paragraph, styled, wrap, type Line, type Tone} from '../text/line.ts';
import {historySummary} from '../text/words.ts';

const labelWidth = 8;
const labels = {user: 'you', summary: 'added', assistant: 'model', call: 'tool', result: 'result', note: 'added'};

function besideLabel(label: string, tone: Tone, columns: number, lines: readonly Line[]): Line[] {
	return lines.map((line, row) => [styled(tone, (row === 0 ? label : '').padEnd(columns)), ...line]);
}

/** Text beside a label. With a limit of `rows`, its line breaks become spaces, and it ends in an ellipsis if it was cut. */
export function labelled(label: string, text: string, width: number, rows?: number, tone?: Tone): Line[] {
	const room = width - labelWidth;
	const start = rows === undefined ? text : text.slice(0, (rows + 1) * room * 2);
	const all = rows === undefined ? paragraph(text, room, '', tone) : wrap([styled(tone, oneLine(start))], room);
	const shown = all.slice(0, rows);
	const isCut = shown.length < all.length || start !== text;
	const lines = shown.map((line, row) => (isCut && row === shown.length - 1 ? cut([...line, ' …'], room) : line));
	return besideLabel(label, tone === 'strong' ? 'accent' : 'dim', labelWidth, lines);
}

export function messageLines({from, text}: Message, width: number, rows?: number): Line[] {
	return labelled(labels[from], text, width, rows, from === 'result' || from === 'note' ? 'dim' : undefined);
}

const mostMessages = 20;
const senderWidth = 13;

/** The last messages of a case's history, in short. */
export function historyLines(history: History, width: number): Line[] {
	const messages = shortMessagesOf(history);
	const [rows, leftOut] = [messages.slice(-mostMessages), messages.length - mostMessages];
	const loaded = history.loaded.length > 0 ? `; it has loaded ${nameList(history.loaded)}` : '';
	const title = [styled('strong', 'Earlier messages'), styled('dim', `  ${historySummary(history)}${loaded}`)];
	return [
		...wrap(title, width, '  '),
		...(leftOut > 0 ? [[styled('dim', `  … ${leftOut} more before these`)]] : []),
		...rows.flatMap(({from, text}) =>
			besideLabel(`  ${from}`, from === 'assistant' ? 'dim' : 'accent', senderWidth, wrap([text], width - senderWidth)),
		),
	];
}

const tones: Readonly<Record<HookRun['delivery'], Tone>> = {
	delivered: 'good',
	silent: 'dim',
	cut: 'warn',
	ignored: 'warn',
	gate: 'warn',
	failed: 'bad',
	blocked: 'bad',
};

/** What became of one hook's text, and the text. */
export function hookRunLines(run: HookRun, width: number, indent: string, longest = Infinity): Line[] {
	const {event, delivery, detail, text, stderr} = run;
	const body = [
		...(text ? paragraph(text, width, `${indent}│ `, 'dim') : []),
		...(stderr ? paragraph(`stderr: ${stderr}`, width, `${indent}│ `, 'warn') : []),
	];
	const title = [indent, `${event} hook: `, styled(tones[delivery], delivery), detail ? ` (${detail})` : ''];
	const heading = wrap(title, width, `${indent}  `);
	return [...heading, ...body.slice(0, longest), ...(body.length > longest ? [[styled('dim', `${indent}│ …`)]] : [])];
}
