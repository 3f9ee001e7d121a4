import {join} from 'node:path';
import * as z from 'zod';
import {Journal} from './journal.ts';
import type {WriteQueue} from './write-queue.ts';

const entrySchema = z.object({type: z.literal('review'), key: z.string(), decided: z.boolean()});

type ReviewEntry = z.infer<typeof entrySchema>;

/** The prompts of the user's sessions that were kept or dropped. It holds their hashes, and none of their text. */
export class Reviewed {
	private readonly keys = new Set<string>();
	private readonly journal: Journal<ReviewEntry>;

	constructor(folder: string, writer: WriteQueue) {
		const apply = ({key, decided}: ReviewEntry): void => void this.keys[decided ? 'add' : 'delete'](key);
		this.journal = new Journal(join(folder, 'reviewed.jsonl'), entrySchema, apply, writer);
	}

	all(): ReadonlySet<string> {
		this.journal.refresh();
		return this.keys;
	}

	set(key: string, decided: boolean): void {
		this.journal.append({type: 'review', key, decided});
	}
}
