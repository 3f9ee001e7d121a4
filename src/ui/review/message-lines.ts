import {oneLine} from '../../core/text.ts';
import {cut, paragraph, toned, wrap, type Line, type Tone} from '../../report/text/line.ts';
import type {Message} from '../../usage/review/messages.ts';

const labelWidth = 8;
const labels = {user: 'you', model: 'model', call: 'tool', result: 'result', note: 'added'} as const;

/** Text beside a label. With a limit of `rows`, its line breaks become spaces, and it ends in an ellipsis if it was cut. */
export function labelled(label: string, text: string, width: number, rows?: number, tone?: Tone): Line[] {
	const room = width - labelWidth;
	const start = rows === undefined ? text : text.slice(0, (rows + 1) * room * 2);
	const all = rows === undefined ? paragraph(text, room, '', tone) : wrap([toned(tone, oneLine(start))], room);
	const shown = all.slice(0, rows);
	const isCut = shown.length < all.length || start !== text;
	return shown.map((line, row) => [
		toned(tone === 'strong' ? 'accent' : 'dim', (row === 0 ? label : '').padEnd(labelWidth)),
		...(isCut && row === shown.length - 1 ? cut([...line, ' …'], room) : line),
	]);
}

export function messageLines({from, text}: Message, width: number, rows?: number): Line[] {
	return labelled(labels[from], text, width, rows, from === 'result' || from === 'note' ? 'dim' : undefined);
}
