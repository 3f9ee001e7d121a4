import {hashOf} from '../core/hash.ts';
import type {Listing} from '../core/listing.ts';
import {noListing, type SentRequest} from '../core/request.ts';
import type {Probe} from '../core/runner.ts';
import type {Skill} from '../core/snapshot.ts';
import type {Store} from '../store/store.ts';

/** One thing that all shots of an arm must share. `key` is its name in the store, and is the same for arms that predict alike. */
export type Slot = {readonly name: string; readonly key: string; readonly predicted: string};

/** The skills that the real listing adds to the predicted one or lacks, and which descriptions it holds. */
export const listingSlots = {names: 'set of listed skills', text: 'listing'} as const;

function namesOf(listing: Listing): Set<string> {
	return new Set(listing.map(({name}) => name));
}

/** What an arm's requests should be: the probe's prediction, except where real requests have steadily differed from it. */
export class ExpectedRequest {
	readonly slots: readonly Slot[];
	private memo: {readonly values: string; readonly key: string; readonly listing: Listing} | undefined;

	constructor(
		private readonly store: Store,
		identity: string,
		readonly probe: Probe,
	) {
		const slot = (name: string, predicted: string, ...scope: unknown[]): Slot => ({
			name,
			predicted,
			key: hashOf('request', identity, probe.model, name, predicted, ...scope),
		});
		this.slots = [
			...Object.entries(probe.traits ?? {}).map(([name, predicted]) => slot(name, predicted)),
			slot(listingSlots.names, '', probe.listing.length > 0),
			slot(listingSlots.text, hashOf(probe.listing)),
		];
	}

	valueOf({key, predicted}: Slot): string {
		return this.store.lastServed(key) ?? predicted;
	}

	/** What a real request holds for a slot. */
	read({name}: Slot, {traits, listing}: SentRequest): string {
		if (name === listingSlots.text) return hashOf(listing);
		if (name !== listingSlots.names) return traits[name] ?? '';
		const [predicted, real] = [namesOf(this.probe.listing), namesOf(listing)];
		const added = [...real].filter((skill) => !predicted.has(skill)).map((skill) => `+${skill}`);
		const lacking = [...predicted].filter((skill) => !real.has(skill)).map((skill) => `-${skill}`);
		return [...added, ...lacking].sort().join(' ');
	}

	/** Stores a real listing, and returns the hash that names it. Undefined when it is the predicted one. */
	keepListing(listing: Listing): string | undefined {
		const hash = hashOf(listing);
		if (hash === this.slots.at(-1)?.predicted) return undefined;
		if (!this.store.knowsProbe(hash)) this.store.keepProbe(hash, {...this.probe, listing});
		return hash;
	}

	listingNamed(hash: string | undefined): Listing {
		return (hash === undefined ? undefined : this.store.lastProbe(hash)?.listing) ?? this.probe.listing;
	}

	private get current(): NonNullable<ExpectedRequest['memo']> {
		const all = this.slots.map((slot) => this.valueOf(slot));
		const values = all.join('\n');
		if (this.memo?.values !== values) this.memo = {values, key: hashOf(all), listing: this.listingNamed(all.at(-1))};
		return this.memo;
	}

	/** Shots are pooled only if they were taken under the same key. */
	get key(): string {
		return this.current.key;
	}

	/** The listing that real requests have, as far as that is known. */
	get listing(): Listing {
		return this.current.listing;
	}
}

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
