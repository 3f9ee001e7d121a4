import * as z from 'zod';
import {leadingSign} from './case.ts';
import type {Listing} from './listing.ts';
import {longestText, type Step} from './shot.ts';
import {clip} from './text.ts';

/** What an arm's first request costs at list price, in dollars, judged by its size. */
export const requestPriceSchema = z.object({
	/** Its input when nothing is in the prompt cache. */
	coldUsd: z.number(),
	/** Its input when only the part that all prompts share is cached. */
	newPromptUsd: z.number(),
	/** Its input when the same prompt was sent a moment ago. */
	repeatUsd: z.number(),
	/** One more character of a prompt that is not cached. */
	characterUsd: z.number(),
	outputTokenUsd: z.number(),
	/** How long an entry lasts after its last use, and the price of one token. Probes of earlier versions lack it. */
	cache: z.object({lifeMs: z.number(), writeUsd: z.number(), readUsd: z.number()}).optional(),
	/** The agent does not know the model, and uses another's prices. */
	isAssumed: z.boolean().optional(),
});

export type RequestPrice = z.infer<typeof requestPriceSchema>;

/** Parts of a request that must be the same in every shot of an arm, by the name that messages use. Long ones are hashes. */
export type Traits = Readonly<Record<string, string>>;

/** What an agent really sent for a shot, reduced to hashes and the listing. */
export type SentRequest = {
	readonly traits: Traits;
	readonly listing: Listing;
	/** After a history: the skills that are listed beside the prompt. */
	readonly listedLate?: readonly string[];
	/** A hash of the rest of the messages: all but the prompt, the listing and the hooks' text. */
	readonly context: string;
	/** Set when the request is wrong for any arm, such as "it holds messages from an earlier shot". */
	readonly problem?: string;
	/** Whether the process had taken a shot before. */
	readonly reused: boolean;
	/** Whether the agent changed the request after the API rejected it. */
	readonly fellBack: boolean;
};

/** The agent logged no request for the shot. */
export type Unlogged = {readonly unlogged: true; readonly reused: boolean};

/** The agent has no way to show its requests. The text says so. */
export type Unverifiable = {readonly unverifiable: string};

export function noListing(prompt: string): string {
	const sign = leadingSign(prompt);
	const advice = sign && `. Claude Code may leave it out for a prompt that starts with "${sign}": put a word first`;
	return `it has no skill listing${advice ?? ''}`;
}

/** The reason of a shot that does not count. */
export function describeMismatch(difference: string): string {
	return `wrong request: ${difference}`;
}

const opening = /^\s*(?:<(think|thinking|thought|reasoning)>|\[THINK\])/;
const closing = '</think>';

/**
 * Takes apart a reply whose server left the thinking in its text. Thinking comes first, and may still be unfinished.
 * Some chat templates write the opening tag themselves, so only the closing one arrives, on a line of its own.
 */
export function splitThinking(text: string): {readonly thinking: string; readonly answer: string} {
	const opened = opening.exec(text);
	const end = opened ? (opened[1] ? `</${opened[1]}>` : '[/THINK]') : `\n${closing}\n`;
	const [start, at] = [opened?.[0].length ?? 0, text.indexOf(end)];
	if (opened && at === -1) return {thinking: text.slice(start), answer: ''};
	if (!opened && (at === -1 || text.lastIndexOf('<think>', at) !== -1)) return {thinking: '', answer: text};
	return {thinking: text.slice(start, at), answer: text.slice(at + end.length).trimStart()};
}

/** A trace's `thinking` with one more block. What follows a Skill call in `steps` does not explain that choice. */
export function addThinking(kept: string | undefined, block: string, steps: readonly Step[]): string | undefined {
	if (steps.some(({kind}) => kind === 'skill')) return kept;
	return clip([kept, block.trim()].filter(Boolean).join('\n\n'), longestText);
}
