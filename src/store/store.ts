import QuickLRU from 'quick-lru';
import * as z from 'zod';
import {maskCredentials, unmaskCredentials} from '../core/credentials.ts';
import {hashBytes, hashOf} from '../core/hash.ts';
import {unique} from '../core/lists.ts';
import {memo} from '../core/memo.ts';
import {orUndefined} from '../core/or-undefined.ts';
import {UserError} from '../core/problem.ts';
import {probeSchema, type Probe} from '../core/runner.ts';
import type {Snapshot} from '../core/snapshot.ts';
import {parseJson} from '../core/text.ts';
import {CostHistory} from './cost-history.ts';
import {protectStores} from './purge.ts';
import {Reviewed, SavedResults} from './saved-results.ts';
import {PoolIndex} from './shot-index.ts';
import {checkFormat, hashSchema, Journal, storeFailed, storeFolder, StoreFolder} from './store-folder.ts';
import {StoredShots} from './stored-shots.ts';
import {VariantFiles} from './stored-variant.ts';

const entrySchema = z.discriminatedUnion('type', [
	z.object({type: z.literal('variant'), id: hashSchema, at: z.number(), note: z.string(), from: hashSchema.optional()}),
	z.object({type: z.literal('name'), id: hashSchema, name: z.string()}),
	z.object({type: z.literal('pin'), id: hashSchema.nullable()}),
	z.object({type: z.literal('ref'), ref: z.string()}),
	z.object({type: z.literal('baseline'), id: hashSchema, label: z.string()}),
	z.object({type: z.literal('commit'), key: z.string(), id: hashSchema}),
	z.object({type: z.literal('probe'), key: z.string(), blob: hashSchema}),
	z.object({type: z.literal('served'), key: z.string(), model: z.string()}),
]);

type StoreEntry = z.infer<typeof entrySchema>;

export type VariantRecord = {
	readonly id: string;
	/** v1, v2, … in order of first appearance. Going back to earlier content goes back to its number. */
	readonly label: string;
	readonly name?: string;
	readonly at: number;
	readonly note: string;
	/** The id of the variant that it was made from, where that is known. */
	readonly from?: string;
};

const openPools = 24;

/** Variants and shots on disk. docs/store.md gives the format. */
export class Store {
	readonly folder: string;
	/** The id of the variant that the user pinned as the baseline. */
	pinned: string | undefined;
	/** The git ref that the user picked as the baseline. A pin comes first. */
	baselineRef: string | undefined;
	/** The baseline that was last used without a pin or a picked ref. */
	lastBaseline: {readonly id: string; readonly label: string} | undefined;
	/** The credentials in use, none of which is ever stored. */
	secrets: readonly string[] = [];
	/** The secrets in the project's private files. They are hidden in shots. */
	privateValues: readonly string[] = [];
	readonly costs: CostHistory;
	readonly index: PoolIndex;
	readonly saved: SavedResults;
	readonly reviewed: Reviewed;
	private readonly root: string;
	private readonly journal: Journal<StoreEntry>;
	private readonly files: VariantFiles;
	private readonly byId = new Map<string, VariantRecord>();
	private readonly commits = new Map<string, string>();
	/** The blobs of each key, the latest last. */
	private readonly probes = new Map<string, readonly string[]>();
	private readonly served = new Map<string, string>();
	private readonly pools = new QuickLRU<string, StoredShots>({maxSize: openPools});
	private readonly disk: StoreFolder;

	/** Personal skills and each choice of plugins have their own timeline, so that a restore never removes the rest. */
	constructor(
		{root, user, plugin = []}: {root: string; user: boolean; plugin?: readonly string[]},
		readonly warn: (message: string) => void,
		secrets: readonly string[] = [],
		privateValues: readonly string[] = [],
	) {
		this.root = root;
		this.folder = storeFolder(root);
		checkFormat(this.folder);
		this.protect(secrets, privateValues);
		this.disk = new StoreFolder(this.folder, warn, () => this.keepNumbers());
		this.files = new VariantFiles(this.disk, root);
		this.costs = new CostHistory(this.disk);
		this.index = new PoolIndex(this.disk);
		this.saved = new SavedResults(this.disk);
		this.reviewed = new Reviewed(this.disk);
		const timeline = plugin.length > 0 ? `plugins-${hashOf(unique(plugin).sort())}` : 'variants';
		const name = `${user ? 'personal' : timeline}.jsonl`;
		this.journal = new Journal(this.disk, name, entrySchema, (entry) => this.apply(entry));
		this.journal.refresh();
	}

	/** Adds to the secrets, and removes them and any private file from what is stored already. */
	protect(secrets: readonly string[], privateValues: readonly string[] = []): void {
		this.secrets = unique([...this.secrets, ...secrets]);
		this.privateValues = unique([...this.privateValues, ...privateValues]);
		protectStores(this.root, {secrets: this.secrets, privateValues: this.privateValues}, this.warn);
	}

	// The folder may be deleted while in use, as by "git clean". Variants must then keep their numbers.
	private keepNumbers(): void {
		for (const {id, at, note, from, name} of this.variants()) {
			this.journal.writeNow({type: 'variant', id, at, note, from});
			if (name) this.journal.writeNow({type: 'name', id, name});
		}
	}

	private apply(entry: StoreEntry): void {
		if (entry.type === 'pin') this.pinned = entry.id ?? undefined;
		else if (entry.type === 'ref') this.baselineRef = entry.ref;
		else if (entry.type === 'baseline') this.lastBaseline = entry;
		else if (entry.type === 'commit') this.commits.set(entry.key, entry.id);
		else if (entry.type === 'probe') this.probes.set(entry.key, [...(this.probes.get(entry.key) ?? []), entry.blob]);
		else if (entry.type === 'served') this.served.set(entry.key, entry.model);
		else if (entry.type === 'name') {
			const known = this.byId.get(entry.id);
			if (known) this.byId.set(entry.id, {...known, name: entry.name || undefined});
		} else if (!this.byId.has(entry.id)) {
			const {id, at, note, from} = entry;
			this.byId.set(id, {id, at, note, from, label: `v${this.byId.size + 1}`});
		}
	}

	/** Creates the folder and its .gitignore before anything is written to it. */
	prepare(): void {
		this.disk.flush();
	}

	close(): void {
		this.disk.close();
	}

	variants(): VariantRecord[] {
		return [...this.byId.values()];
	}

	variant(id: string): VariantRecord | undefined {
		return this.byId.get(id);
	}

	/** By its label or its name. */
	find(wanted: string): VariantRecord | undefined {
		return this.variants().find(({label, name}) => label === wanted || name === wanted);
	}

	/** Stores a snapshot, unless the same content is already a variant. */
	record(snapshot: Snapshot, note: string, from?: string): VariantRecord {
		this.prepare();
		this.journal.refresh();
		this.files.write(snapshot, this.secrets);
		if (!this.byId.has(snapshot.id))
			this.journal.append({type: 'variant', id: snapshot.id, at: Date.now(), note, from});
		const variant = this.byId.get(snapshot.id);
		if (variant) return variant;
		throw storeFailed(`${this.folder} was changed by something else. Start skillwatch again.`);
	}

	load({id, label}: Pick<VariantRecord, 'id' | 'label'>): Snapshot {
		const snapshot = this.files.read(id, this.secrets);
		if (snapshot) return snapshot;
		throw storeFailed(`The files of ${label} are missing from ${this.folder}. Choose another variant.`);
	}

	/** The content of a variant or a commit, if it can still be read. */
	tryLoad(id: string | undefined): Snapshot | undefined {
		return id === undefined ? undefined : orUndefined(() => this.files.read(id, this.secrets));
	}

	/** The newest variant's content. */
	latest(): Snapshot | undefined {
		return this.tryLoad(this.variants().at(-1)?.id);
	}

	/** The id of the content that `keepCommit` stored under this key. */
	commitId(key: string): string | undefined {
		return this.commits.get(key);
	}

	/** Stores a commit's content. It does not join the timeline. */
	keepCommit(key: string, snapshot: Snapshot): void {
		if (this.commits.get(key) === snapshot.id && this.disk.hasBlob(`${snapshot.id}.json`)) return;
		this.files.write(snapshot, this.secrets);
		this.journal.append({type: 'commit', key, id: snapshot.id});
	}

	name(id: string, name: string): void {
		if (/^v\d+$/.test(name) || this.variants().some((other) => other.name === name && other.id !== id)) {
			throw new UserError(`"${name}" already names another variant. Choose another name.`);
		}
		this.journal.append({type: 'name', id, name});
	}

	pin(id: string | undefined): void {
		this.journal.append({type: 'pin', id: id ?? null});
	}

	/** It takes the place of a pin. */
	pickRef(ref: string): void {
		if (this.pinned !== undefined) this.pin(undefined);
		this.journal.append({type: 'ref', ref});
	}

	keepBaseline(id: string, label: string): void {
		if (this.lastBaseline?.id !== id) this.journal.append({type: 'baseline', id, label});
	}

	pool(fingerprint: string): StoredShots {
		const pool = memo(this.pools, fingerprint, () => new StoredShots(this.disk, fingerprint));
		pool.refresh();
		return pool;
	}

	knowsProbe(key: string): boolean {
		return this.probes.has(key);
	}

	lastProbe(key: string): Probe | undefined {
		return this.readProbe(this.probes.get(key)?.at(-1));
	}

	/** Every probe that was ever stored under the key. */
	probesUnder(key: string): Probe[] {
		return unique(this.probes.get(key) ?? []).flatMap((blob) => this.readProbe(blob) ?? []);
	}

	private readProbe(blob: string | undefined): Probe | undefined {
		const probe = probeSchema.safeParse(blob && parseJson(this.disk.readBlob(blob)?.toString() ?? '')).data;
		return probe && unmaskCredentials(probe, this.secrets);
	}

	keepProbe(key: string, probe: Probe): void {
		const content = Buffer.from(JSON.stringify(maskCredentials(probe, this.secrets)));
		const blob = hashBytes(content);
		if (!this.disk.hasBlob(blob)) this.disk.writeBlob(blob, content);
		if (this.probes.get(key)?.at(-1) !== blob) this.journal.append({type: 'probe', key, blob});
	}

	/** The id that an endpoint last answered with when asked for a model. */
	lastServed(key: string): string | undefined {
		return this.served.get(key);
	}

	keepServed(key: string, model: string): void {
		if (this.served.get(key) !== model) this.journal.append({type: 'served', key, model});
	}
}
