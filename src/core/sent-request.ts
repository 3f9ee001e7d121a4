import {leadingSign} from './case.ts';
import type {Listing} from './listing.ts';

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
