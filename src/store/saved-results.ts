import {join} from 'node:path';
import * as z from 'zod';
import {orUndefined} from '../core/or-undefined.ts';
import {parseJson} from '../core/text.ts';
import {replaceAtomically} from '../platform/write-files.ts';
import {textIfReadable} from '../project/files/disk.ts';
import {fileMode, Journal, StoreFolder} from './store-folder.ts';

const decisionSchema = z.object({type: z.literal('review'), key: z.string(), decided: z.boolean()});

/** The prompts of the user's sessions that were kept or dropped. It holds their hashes, and none of their text. */
export class Reviewed {
	private readonly keys = new Set<string>();
	private readonly journal: Journal<z.infer<typeof decisionSchema>>;

	constructor(folder: StoreFolder) {
		this.journal = new Journal(folder, 'reviewed.jsonl', decisionSchema, ({key, decided}) =>
			this.keys[decided ? 'add' : 'delete'](key),
		);
	}

	all(): ReadonlySet<string> {
		this.journal.refresh();
		return this.keys;
	}

	set(key: string, decided: boolean): void {
		this.journal.append({type: 'review', key, decided});
	}
}

const entrySchema = z.object({type: z.literal('result'), key: z.string(), value: z.unknown()});

const triedSchema = z.object({prompt: z.string(), expect: z.array(z.string()), at: z.number()});

/** `expect` is `none` for a prompt on which a skill must not fire, and empty if nothing was said. */
type Tried = z.infer<typeof triedSchema>;

/** The results of jobs that would take new shots if they ran again, by a hash of all that they depend on. */
export class SavedResults {
	private readonly values = new Map<string, unknown>();
	private readonly journal: Journal<z.infer<typeof entrySchema>>;

	constructor(private readonly folder: StoreFolder) {
		this.journal = new Journal(folder, 'results.jsonl', entrySchema, ({key, value}) => this.values.set(key, value));
	}

	/** The last prompt that was tried. Each replaces the one before, so that the store collects no prompts. */
	get tried(): Tried | undefined {
		return triedSchema.safeParse(parseJson(textIfReadable(join(this.folder.path, 'tried.json')))).data;
	}

	set tried(tried: Tried | undefined) {
		orUndefined(() => replaceAtomically(join(this.folder.path, 'tried.json'), JSON.stringify(tried ?? {}), fileMode));
	}

	/** The latest one, not yet checked. */
	get(key: string): unknown {
		this.journal.refresh();
		return this.values.get(key);
	}

	set(key: string, value: unknown): void {
		this.journal.append({type: 'result', key, value});
	}
}
