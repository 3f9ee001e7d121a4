import * as z from 'zod';
import {leadOf, shotSchema, type Shot} from '../core/shot.ts';
import {Journal, type WriteQueue} from './journal.ts';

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

/** The measured shots of one arm's fingerprint, by prompt. Without a file it lives in memory only. */
export class StoredShots {
	/** The most text that any shot has written before a Skill call. */
	longestLead = 0;
	private readonly byPrompt = new Map<string, PromptShots>();
	private seen = new Set<string>();
	private unseen = 0;
	/** By prompt, and under undefined for all of them. */
	private readonly outdated = new Map<string | undefined, number>();
	private readonly journal: Journal<PoolEntry> | undefined;

	constructor(file?: {readonly path: string; readonly writer: WriteQueue}) {
		this.journal = file && new Journal(file.path, poolEntrySchema, (entry) => this.apply(entry), file.writer);
	}

	private apply(entry: PoolEntry): void {
		if (entry.type === 'outdated') {
			this.outdated.set(entry.prompt, Math.max(entry.before, this.outdatedBefore(entry.prompt)));
			return;
		}
		if (entry.type === 'seen') {
			this.seen = new Set([...this.byPrompt.values()].flatMap(({byId}) => [...byId.keys()]));
			this.unseen = 0;
			return;
		}
		const byId = this.byPrompt.get(entry.prompt)?.byId ?? new Map<string, Shot>();
		if (entry.type === 'original') {
			const shot = byId.get(entry.id);
			if (shot) this.byPrompt.set(entry.prompt, {byId: byId.set(entry.id, {...shot, original: entry.original})});
			return;
		}
		byId.delete(entry.shot.id);
		this.byPrompt.set(entry.prompt, {byId: byId.set(entry.shot.id, entry.shot)});
		this.unseen++;
		this.longestLead = Math.max(this.longestLead, leadOf(entry.shot));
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
		if (this.unseen > 0) this.write({type: 'seen'});
	}

	/** The shots from before this moment, of one prompt or of all, no longer say what the model does. */
	markOutdated(before: number, prompt?: string): void {
		this.write({type: 'outdated', before, prompt});
	}

	outdatedBefore(prompt: string | undefined): number {
		return Math.max(this.outdated.get(undefined) ?? 0, this.outdated.get(prompt) ?? 0);
	}

	/** Returns the same set until more shots are marked. */
	get seenIds(): ReadonlySet<string> {
		return this.seen;
	}
}
