import {readdirSync} from 'node:fs';
import {basename, join} from 'node:path';
import * as z from 'zod';
import {orUndefined} from '../core/or-undefined.ts';
import {shotSchema, type Shot} from '../core/shot.ts';
import {readTail} from '../platform/files.ts';
import {statOf} from '../project/files/disk.ts';
import {Journal, parseLines, StoreFolder} from './store-folder.ts';

const entrySchema = z.object({
	type: z.literal('kind'),
	fingerprint: z.string(),
	kind: z.string(),
	provider: z.string(),
});
const shotEntrySchema = z.object({shot: shotSchema});

type KindEntry = z.infer<typeof entrySchema>;
export type CostKey = Pick<KindEntry, 'kind' | 'provider'>;

type HistoryQuery = {
	readonly kind: string;
	/** Undefined accepts any. */
	readonly provider: string | undefined;
	/** This pool is of the kind, and is read first. */
	readonly fingerprint: string | undefined;
	readonly accepts: (shot: Shot) => boolean;
};

// Only the ends of the newest files are read, so that a large store does not delay a plan.
const tailBytes = 256 * 1024;
const mostPools = 40;

/** Finds the latest stored shots of a kind, whichever variant or process took them. */
export class CostHistory {
	private readonly kinds = new Map<string, CostKey>();
	private readonly journal: Journal<KindEntry>;
	private readonly shotsFolder: string;

	constructor(folder: StoreFolder) {
		this.shotsFolder = join(folder.path, 'shots');
		this.journal = new Journal(folder, 'kinds.jsonl', entrySchema, (entry) => this.kinds.set(entry.fingerprint, entry));
	}

	/** Records what kind of shots a pool holds. */
	label(fingerprint: string, {kind, provider}: CostKey): void {
		if (!this.kinds.has(fingerprint)) this.journal.refresh();
		if (!this.kinds.has(fingerprint)) this.journal.append({type: 'kind', fingerprint, kind, provider});
	}

	/** The fingerprints that have shots, the one that was written last first. */
	newestPools(): string[] {
		return (orUndefined(() => readdirSync(this.shotsFolder)) ?? [])
			.map((name) => ({name, at: statOf(join(this.shotsFolder, name))?.mtimeMs ?? 0}))
			.sort((a, b) => b.at - a.at)
			.map(({name}) => basename(name, '.jsonl'));
	}

	/** Up to `wanted` shots, with the most relevant last. */
	latest({kind, provider, fingerprint, accepts}: HistoryQuery, wanted: number): Shot[] {
		this.journal.refresh();
		const others = this.newestPools().filter((name) => {
			const own = this.kinds.get(name);
			return name !== fingerprint && own?.kind === kind && (provider === undefined || own.provider === provider);
		});
		const found: Shot[] = [];
		for (const name of [...(fingerprint ? [fingerprint] : []), ...others].slice(0, mostPools)) {
			if (found.length >= wanted) break;
			// "skillwatch clean" may remove a file at any moment, and an estimate can do without it.
			const tail = orUndefined(() => readTail(join(this.shotsFolder, `${name}.jsonl`), tailBytes)) ?? '';
			found.unshift(...parseLines(tail, shotEntrySchema).flatMap(({shot}) => (accepts(shot) ? shot : [])));
		}
		return found.slice(-wanted);
	}
}
