import {join} from 'node:path';
import * as z from 'zod';
import {leadOf, shotSchema, type Shot} from '../core/shot.ts';
import {Journal, StoreFolder} from './store-folder.ts';

export const poolEntrySchema = z.discriminatedUnion('type', [
	z.object({type: z.literal('shot'), prompt: z.string(), shot: shotSchema}),
	z.object({type: z.literal('seen')}),
	z.object({type: z.literal('outdated'), before: z.number(), prompt: z.string().optional()}),
	z.object({type: z.literal('original'), prompt: z.string(), id: z.string(), original: z.string()}),
]);

type PoolEntry = z.infer<typeof poolEntrySchema>;
/** `sorted` is made on demand, since sorting after each line of a long journal takes quadratic time. */
type PromptShots = {readonly byId: Map<string, Shot>; sorted?: readonly Shot[]};

const none: readonly Shot[] = [];

/** The measured shots of one arm's fingerprint, by prompt. Without a folder it lives in memory only. */
export class StoredShots {
	/** The most text that any shot has written before a Skill call. */
	longestLead = 0;
	/** It stays the same set until more shots are marked. */
	seenIds: ReadonlySet<string> = new Set();
	private readonly byPrompt = new Map<string, PromptShots>();
	/** By prompt, and under undefined for all of them. */
	private readonly outdated = new Map<string | undefined, number>();
	private readonly journal: Journal<PoolEntry> | undefined;

	constructor(folder?: StoreFolder, fingerprint = '') {
		const name = join('shots', `${fingerprint}.jsonl`);
		this.journal = folder && new Journal(folder, name, poolEntrySchema, (entry) => this.apply(entry));
	}

	private apply(entry: PoolEntry): void {
		if (entry.type === 'outdated')
			this.outdated.set(entry.prompt, Math.max(entry.before, this.outdatedBefore(entry.prompt)));
		else if (entry.type === 'shot') this.put(entry.prompt, entry.shot);
		else if (entry.type === 'seen') this.seenIds = new Set(this.all().map(({id}) => id));
		else {
			const shot = this.byPrompt.get(entry.prompt)?.byId.get(entry.id);
			if (shot) this.put(entry.prompt, {...shot, original: entry.original});
		}
	}

	private put(prompt: string, shot: Shot): void {
		const byId = this.byPrompt.get(prompt)?.byId ?? new Map<string, Shot>();
		this.byPrompt.set(prompt, {byId: byId.set(shot.id, shot)});
		this.longestLead = Math.max(this.longestLead, leadOf(shot));
	}

	private all(): Shot[] {
		return [...this.byPrompt.values()].flatMap(({byId}) => [...byId.values()]);
	}

	private write(entry: PoolEntry): void {
		if (this.journal) this.journal.append(entry);
		else this.apply(entry);
	}

	refresh(): void {
		this.journal?.refresh();
	}

	/** Returns the same array until the prompt gets another shot. */
	shots(prompt: string): readonly Shot[] {
		const own = this.byPrompt.get(prompt);
		if (!own) return none;
		return (own.sorted ??= [...own.byId.values()].sort((a, b) => a.draw - b.draw || a.at - b.at));
	}

	/** Whether the shots of any one prompt pass the test. */
	some(test: (shots: readonly Shot[]) => boolean): boolean {
		return [...this.byPrompt.keys()].some((prompt) => test(this.shots(prompt)));
	}

	/** The shot that was taken last, of any prompt. */
	newest(): Shot | undefined {
		let newest: Shot | undefined;
		for (const {byId} of this.byPrompt.values())
			for (const shot of byId.values()) if (shot.at > (newest?.at ?? 0)) newest = shot;
		return newest;
	}

	add(prompt: string, shot: Shot): void {
		this.write({type: 'shot', prompt, shot});
	}

	/** Excludes the existing shots from verdicts, because cases were selected by looking at them. */
	markSeen(): void {
		if (this.all().some(({id}) => !this.seenIds.has(id))) this.write({type: 'seen'});
	}

	/** The shots from before this moment, of one prompt or of all, no longer say what the model does. */
	markOutdated(before: number, prompt?: string): void {
		this.write({type: 'outdated', before, prompt});
	}

	outdatedBefore(prompt: string | undefined): number {
		return Math.max(this.outdated.get(undefined) ?? 0, this.outdated.get(prompt) ?? 0);
	}
}
