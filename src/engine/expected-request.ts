import {hashOf} from '../core/hash.ts';
import type {Listing} from '../core/listing.ts';
import type {Probe} from '../core/runner.ts';
import type {SentRequest} from '../core/sent-request.ts';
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
