import * as z from 'zod';
import {hashSchema, Journal, StoreFolder} from './store-folder.ts';

const entrySchema = z.discriminatedUnion('type', [
	z.object({type: z.literal('pool'), key: z.string(), fingerprint: hashSchema, staging: z.string()}),
	z.object({type: z.literal('identity'), key: z.string(), identity: z.string()}),
]);

type IndexEntry = z.infer<typeof entrySchema>;

/** `staging` is the id of the files that were staged, which some shots have in their key. */
type PoolRef = {readonly fingerprint: string; readonly staging: string};

/** Finds shots that a fingerprint alone would not: those of another version of the agent, or of another session or context. */
export class PoolIndex {
	private readonly pools = new Map<string, PoolRef[]>();
	private readonly listed = new Set<string>();
	private readonly identities = new Map<string, string>();
	private readonly journal: Journal<IndexEntry>;

	constructor(folder: StoreFolder) {
		this.journal = new Journal(folder, 'pools.jsonl', entrySchema, (entry) => this.apply(entry));
		this.journal.refresh();
	}

	private apply(entry: IndexEntry): void {
		if (entry.type === 'pool') {
			this.pools.set(entry.key, [...this.poolsOf(entry.key), entry]);
			this.listed.add(entry.fingerprint);
		} else if (!this.identities.has(entry.key)) this.identities.set(entry.key, entry.identity);
	}

	/** Oldest first. */
	poolsOf(key: string): readonly PoolRef[] {
		return this.pools.get(key) ?? [];
	}

	/** False for a pool of a release that kept no index. */
	has(fingerprint: string): boolean {
		return this.listed.has(fingerprint);
	}

	keepPool(key: string, {fingerprint, staging}: PoolRef): void {
		if (!this.poolsOf(key).some((known) => known.fingerprint === fingerprint && known.staging === staging))
			this.journal.append({type: 'pool', key, fingerprint, staging});
	}

	/** The provider's identity with the first version of the agent that was used, by its identity without a version. */
	firstIdentity(key: string): string | undefined {
		return this.identities.get(key);
	}

	keepIdentity(key: string, identity: string): void {
		if (!this.identities.has(key)) this.journal.append({type: 'identity', key, identity});
	}
}
