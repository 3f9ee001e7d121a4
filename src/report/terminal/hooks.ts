import {isOffline} from '../../core/arm.ts';
import {tally, unique} from '../../core/lists.ts';
import type {HookRun} from '../../core/shot.ts';
import {count} from '../../core/text.ts';
import type {ArmResults} from '../../engine/results.ts';
import {paragraph, styled, wrap, type Line, type Tone} from '../text/line.ts';
import {present} from '../text/words.ts';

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
export function hookRunLines(
	{event, delivery, detail, text, stderr}: HookRun,
	width: number,
	indent: string,
	longest = Number.POSITIVE_INFINITY,
): Line[] {
	const body = [
		...(text ? paragraph(text, width, `${indent}│ `, 'dim') : []),
		...(stderr ? paragraph(`stderr: ${stderr}`, width, `${indent}│ `, 'warn') : []),
	];
	const title = [indent, `${event} hook: `, styled(tones[delivery], delivery), detail ? ` (${detail})` : ''];
	const heading = wrap(title, width, `${indent}  `);
	return [...heading, ...body.slice(0, longest), ...(body.length > longest ? [[styled('dim', `${indent}│ …`)]] : [])];
}

/** Whether an arm's hooks did what its label suggests. */
export function hookNotes({arm, results}: ArmResults): string[] {
	const shots = results.flatMap((result) => result.shots.map(({shot}) => shot)).filter(({hooks}) => hooks.length > 0);
	const runs = shots.flatMap(({hooks}) => hooks);
	const {hooks, stateless} = arm.staging;
	const counts = tally(shots.flatMap((shot) => unique(shot.hooks.map(({delivery}) => delivery)))).filter(
		([delivery]) => delivery !== 'gate',
	);
	const details = unique(
		runs.flatMap(({delivery, detail}) => (detail && (delivery === 'gate' || delivery === 'ignored') ? [detail] : [])),
	);
	const mayPay =
		!stateless &&
		!isOffline(arm) &&
		hooks.some(({handler}) => handler.type !== 'prompt') &&
		runs.every(({costUsd}) => costUsd === undefined);
	const deliveries = counts.map(([delivery, times]) => `${delivery} in ${times}`).join(', ');
	return present(
		deliveries && `hook text ${deliveries} of ${count(shots.length, 'shot')}.`,
		...details.map((detail) => `${detail}.`),
		mayPay && 'what its hooks spend themselves is not counted.',
	);
}
