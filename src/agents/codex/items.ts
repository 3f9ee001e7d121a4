// The items of the Responses API. A request's input and Codex's raw events have the same ones.
import * as z from 'zod';
import {hashOf} from '../../core/hash.ts';
import type {SentParts} from '../driver/driver.ts';
import {isListing, readCatalog, type Catalog} from './listing.ts';

export const itemSchema = z.object({
	type: z.string(),
	role: z.string().optional(),
	content: z.array(z.object({text: z.string().default('')})).nullish(),
	tools: z.array(z.unknown()).optional(),
	name: z.string().optional(),
	input: z.string().optional(),
	arguments: z.unknown().optional(),
	action: z.unknown().optional(),
});

export type Item = z.infer<typeof itemSchema>;

export type Input = {
	readonly prompt: string;
	readonly catalog: Catalog;
	/** The texts before the prompt, without the listing and the date. */
	readonly context: readonly string[];
	readonly tools: readonly unknown[];
	readonly sent: SentParts;
};

export function textOf({content}: Item): string {
	return (content ?? []).map(({text}) => text).join('');
}

function withoutDate({text}: {readonly text: string}): string {
	return text.replaceAll(/<(current_(?:date|time))>.*?<\/\1>/g, '');
}

export function readInput(items: readonly Item[]): Input {
	const at = items.findLastIndex(({role}) => role === 'user');
	const parts = items
		.slice(0, Math.max(at, 0))
		.flatMap(({role, content}) => (content ?? []).map(({text}) => ({role, text})));
	const listing = parts.find(({role, text}) => role === 'developer' && isListing(text));
	const catalog = readCatalog(listing?.text ?? '');
	const others = parts.filter((part) => part !== listing);
	const context = others.map(withoutDate);
	const tools = items.flatMap((item) => item.tools ?? []);
	// Left out are the base instructions, which have no tag and for some models no raw event, and the environment, whose
	// path differs between unconfined processes.
	const instructions = others
		.filter(({role, text}) => (role === 'user' ? !text.startsWith('<environment_context>') : text.startsWith('<')))
		.map(withoutDate);
	// The tools are no trait: a ChatGPT login adds some, and a probe has no login.
	const traits = {'set of instructions': hashOf(instructions)};
	const prompt = items[at];
	return {prompt: prompt ? textOf(prompt) : '', catalog, context, tools, sent: {listing: catalog.skills, traits}};
}
