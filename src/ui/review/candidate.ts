// What is shown of one candidate: why it is listed, and the conversation around it.
import {basename} from 'node:path';
import type {Candidate, Reason} from '../../commands/usage/candidate.ts';
import {needsHistory, type ReviewItem} from '../../commands/usage/review/review-items.ts';
import {count} from '../../core/text.ts';
import type {Message} from '../../project/sessions/records.ts';
import {labelled, messageLines} from '../../report/terminal/messages.ts';
import {sections, styled, wrap, type Line} from '../../report/text/line.ts';
import type {Review} from '../../watch/review/read.ts';

type NameOf = (name: string) => string;

const reasons: Readonly<Record<Reason, (skill: string) => string>> = {
	fired: (skill) => `The model loaded ${skill}, rightly or not.`,
	'loaded-by-hand': (skill) => `You then loaded ${skill} by hand: a miss, or just the next step.`,
	'asked-in-words': (skill) => `You then asked for ${skill} in words, so it may be a miss.`,
	resembles: (skill) => `It has words of the description of ${skill}, which did not fire.`,
};

export function originOf({at, cwd}: Candidate): string {
	return [at.slice(0, 10), basename(cwd)].filter(Boolean).join(' · ');
}

function reasonLines(item: ReviewItem, nameOf: NameOf, width: number): Line[] {
	const {reason, skill, fired, earlierPrompts} = item.candidate;
	const others = fired.filter((name) => name !== skill).map(nameOf);
	const also = others.length > 0 ? ` The model ${reason === 'fired' ? 'also ' : ''}loaded ${others.join(', ')}.` : '';
	const short = `A short prompt after ${count(earlierPrompts, 'other')}, so its history is offered with it.`;
	return [
		...wrap([reasons[reason](nameOf(skill)), also], width),
		...(needsHistory(item) ? wrap([styled('warn', short)], width) : []),
	];
}

function statusLines({context}: Review, item: ReviewItem, width: number): Line[] {
	if (context?.item !== item) return [[styled('dim', 'Reading its session…')]];
	return context.failure ? wrap([styled('warn', context.failure)], width) : [];
}

/** The messages nearest to the prompt that fit, after a row that counts the rest if there is room for it. */
function nearest(messages: readonly Message[], side: 'before' | 'after', width: number, room: number): Line[] {
	const said = messages.filter(({from}) => from !== 'result' && from !== 'note');
	const all = said.length > 0 ? said : messages;
	const each = Math.max(1, Math.min(6, Math.floor(room / Math.min(all.length, 5))));
	const drawn = all.map((message) => messageLines(message, width, each));
	if (drawn.flat().length <= room) return drawn.flat();
	const more: Line[] = room > 2 ? labelled('', '…', width, 1, 'dim') : [];
	const kept: Line[][] = [];
	for (const lines of side === 'before' ? drawn.toReversed() : drawn) {
		if (kept.flat().length + lines.length + more.length > room) break;
		kept.push(lines);
	}
	return side === 'before' ? [...more, ...kept.reverse().flat()] : [...kept.flat(), ...more];
}

/** As much as fits in `room`. */
export function candidateSummary(
	review: Review,
	item: ReviewItem,
	nameOf: NameOf,
	width: number,
	room: number,
): Line[] {
	const {earlier = [], replies = [], next = []} = (review.context?.item === item && review.context.surroundings) || {};
	const gap: Line[] = room >= 16 ? [[]] : [];
	const top = [...reasonLines(item, nameOf, width), ...statusLines(review, item, width), ...(room >= 9 ? [[]] : [])];
	const prompt = labelled('prompt', item.prompt, width, Math.max(1, Math.floor(room / 4)), 'strong');
	const then = next.slice(-1).flatMap(({text}) => labelled('next', text, width, Math.ceil(room / 12)));
	const left = Math.max(0, room - top.length - prompt.length - then.length - 3 * gap.length);
	const half = nearest(earlier, 'before', width, Math.ceil(left / 2));
	const after = nearest(replies, 'after', width, left - half.length);
	const before = nearest(earlier, 'before', width, left - after.length);
	const blocks = [before, prompt, after, then].filter((block) => block.length > 0);
	return [...top, ...(gap.length > 0 ? sections(...blocks) : blocks.flat())];
}

// Rows of a message on the page that scrolls.
const mostRows = 12;

export function candidateInFull(review: Review, item: ReviewItem, nameOf: NameOf, width: number): Line[] {
	const {earlier = [], replies = [], next = []} = (review.context?.item === item && review.context.surroundings) || {};
	const part = (title: string, messages: readonly Message[]): Line[] =>
		messages.length === 0
			? []
			: [[styled('strong', title)], ...messages.flatMap((message) => messageLines(message, width, mostRows))];
	return sections(
		[...reasonLines(item, nameOf, width), ...statusLines(review, item, width)],
		labelled('prompt', item.prompt, width, undefined, 'strong'),
		part('What the model did', replies),
		part('What you typed next', next),
		part('The last messages before it', earlier),
		wrap([styled('dim', item.candidate.file)], width),
	);
}
