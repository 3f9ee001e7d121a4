import type {HookRun} from '../../core/shot.ts';
import {paragraph, styled, wrap, type Line, type Tone} from '../text/line.ts';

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
