import type {Listing} from '../core/listing.ts';
import {noListing, type SentRequest} from '../core/sent-request.ts';
import type {Skill} from '../core/snapshot.ts';
import {listingSlots} from './expected-request.ts';

const mostNames = 5;

function quoted(names: readonly string[]): string {
	const shown = names.slice(0, mostNames).map((name) => `"${name}"`);
	return shown.join(', ') + (names.length > mostNames ? ` and ${names.length - mostNames} more` : '');
}

function descriptions(listing: Listing): Map<string, string | null> {
	return new Map(listing.map(({name, description}) => [name, description]));
}

function describeListings(expected: Listing, real: Listing): string {
	const [before, after] = [descriptions(expected), descriptions(real)];
	const changed = [...after.keys()].filter((name) => before.has(name) && before.get(name) !== after.get(name));
	const parts: [string, string[]][] = [
		['adds', [...after.keys()].filter((name) => !before.has(name))],
		['lacks', [...before.keys()].filter((name) => !after.has(name))],
		['has no description for', changed.filter((name) => after.get(name) === null)],
		['has a description for', changed.filter((name) => before.get(name) === null)],
		['has another description for', changed.filter((name) => before.get(name) !== null && after.get(name) !== null)],
	];
	const said = parts.flatMap(([verb, names]) => (names.length > 0 ? [`${verb} ${quoted(names)}`] : []));
	return `its listing ${said.join(' and ') || 'is in another order'}`;
}

/** How a real request differs in one slot, such as "its effort is none instead of medium". */
export function describeDifference(
	name: string,
	[expected, real]: [string, string],
	listings: [Listing, Listing],
): string {
	if (name === listingSlots.names || name === listingSlots.text) return describeListings(...listings);
	if (/^[\da-f]{24}/.test(real)) return `its ${name} is different`;
	const others = real.split(' and ').filter((value) => value !== expected);
	return others.length === 1 && real.includes(' and ')
		? `its ${name} is ${others.join('')} instead of ${expected}, after the API rejected the first request`
		: `its ${name} is ${real} instead of ${expected}`;
}

/** What is wrong with a real listing however steady it is: it would not measure this variant. */
export function listingProblem(
	{listing}: SentRequest,
	predicted: Listing,
	skills: readonly Skill[],
	prompt: string,
): string | undefined {
	if (listing.length === 0) return predicted.length > 0 ? noListing(prompt) : undefined;
	const [before, after] = [descriptions(predicted), descriptions(listing)];
	const own = skills.map(({name}) => name).filter((name) => before.has(name));
	const lacking = own.filter((name) => !after.has(name));
	if (lacking.length > 0) return `its listing lacks ${quoted(lacking)}`;
	const altered = own.filter((name) => before.get(name) && after.get(name) && before.get(name) !== after.get(name));
	return altered.length > 0 ? `its listing has another description for ${quoted(altered)}` : undefined;
}
