import * as z from 'zod';
import type {Listing} from '../../../core/listing.ts';
import {listingHeading, listingSection, parseListing} from './listing-text.ts';

const contentSchema = z.union([z.string(), z.array(z.looseObject({text: z.string().optional()}))]);

export const requestSchema = z.looseObject({
	model: z.string(),
	stream: z.boolean().optional(),
	system: contentSchema.optional(),
	messages: z.array(z.looseObject({role: z.string(), content: contentSchema})),
});

export type ModelRequest = z.infer<typeof requestSchema>;

export function textsOf(content: ModelRequest['system']): string[] {
	return typeof content === 'string' ? [content] : (content ?? []).flatMap(({text}) => text ?? []);
}

export type Reading = {
	readonly prompt: string;
	readonly listing: Listing;
	readonly hookTexts: readonly string[];
	/** The other texts that precede the model's first message, without the listing's entries and the hooks' text. */
	readonly context: readonly string[];
};

const hookOpening = /^(?:UserPromptSubmit|SessionStart)(?::\w+)? hook (?:success|additional context): /m;
const hookClosing = /\n<\/system-reminder>|\n\nToday's date is /;

function splitHookTexts(text: string): {hookTexts: string[]; rest: string} {
	const [before = '', ...parts] = text.split(hookOpening);
	const hookTexts = parts.map((part) => part.split(hookClosing, 1)[0] ?? '');
	const rest = [before, ...parts.map((part, index) => part.slice(hookTexts[index]?.length))];
	return {hookTexts, rest: rest.join('')};
}

/**
 * Newer models get the listing and hook text in a system message after the prompt, older ones in blocks before it.
 * An @-mention puts user messages of its own before the prompt's.
 */
export function readRequest({messages}: ModelRequest): Reading {
	const firstReply = messages.findIndex(({role}) => role === 'assistant');
	const opening = firstReply === -1 ? messages : messages.slice(0, firstReply);
	const textsBy = (wanted: string): string[] =>
		opening.filter(({role}) => role === wanted).flatMap(({content}) => textsOf(content));
	const [said, system] = [textsBy('user'), textsBy('system')];
	const place = said.findLastIndex((text) => !text.startsWith('<system-reminder>'));
	const around = [...system, ...said.toSpliced(place, 1)];
	const holder =
		around.find((text) => text.startsWith(`<system-reminder>\n${listingHeading}`)) ??
		system.find((text) => text.includes(listingHeading));
	const context = around.map((text) => (text === holder ? text.replace(listingSection(text), '') : text));
	return {
		prompt: said.at(place) ?? '',
		listing: parseListing(holder ?? ''),
		hookTexts: around.flatMap((text) => splitHookTexts(text).hookTexts),
		context: context.map((text) => splitHookTexts(text).rest),
	};
}
