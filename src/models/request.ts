import * as z from 'zod';
import {listingHeading, parseListing, type Listing} from '../core/listing.ts';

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

export type Reading = {readonly prompt: string; readonly listing: Listing; readonly hookTexts: readonly string[]};

const hookOpening = /^(?:UserPromptSubmit|SessionStart)(?::\w+)? hook (?:success|additional context): /m;
const hookClosing = /\n<\/system-reminder>|\n\nToday's date is /;

/** Newer models get the listing and hook text in a system message after the prompt, older ones in blocks before it. */
export function readRequest({messages}: ModelRequest): Reading {
	const said = textsOf(messages.find(({role}) => role === 'user')?.content);
	const prompt = said.findLast((text) => !text.startsWith('<system-reminder>')) ?? said.at(-1) ?? '';
	const system = messages.filter(({role}) => role === 'system').flatMap(({content}) => textsOf(content));
	const around = [...system, ...said.filter((text) => text !== prompt)];
	const holder =
		around.find((text) => text.startsWith(`<system-reminder>\n${listingHeading}`)) ??
		system.find((text) => text.includes(listingHeading));
	const hookTexts = around
		.flatMap((text) => text.split(hookOpening).slice(1))
		.map((text) => text.split(hookClosing)[0] ?? '');
	return {prompt, listing: parseListing(holder ?? ''), hookTexts};
}
