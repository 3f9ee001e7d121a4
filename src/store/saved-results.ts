import {join} from 'node:path';
import * as z from 'zod';
import {Journal} from './journal.ts';
import type {WriteQueue} from './write-queue.ts';

const entrySchema = z.object({type: z.literal('result'), key: z.string(), value: z.unknown()});

type ResultEntry = z.infer<typeof entrySchema>;

/** The results of jobs that would take new shots if they ran again, by a hash of all that they depend on. */
export class SavedResults {
	private readonly values = new Map<string, unknown>();
	private readonly journal: Journal<ResultEntry>;

	constructor(folder: string, writer: WriteQueue) {
		const apply = ({key, value}: ResultEntry): void => void this.values.set(key, value);
		this.journal = new Journal(join(folder, 'results.jsonl'), entrySchema, apply, writer);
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
