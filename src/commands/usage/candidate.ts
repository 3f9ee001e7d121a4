import {groupBy} from '../../core/lists.ts';
import {oneLine} from '../../core/text.ts';

/** Why a prompt is worth a look, the strongest evidence first. None of these is a label. */
export const reasons = ['asked-in-words', 'loaded-by-hand', 'fired', 'resembles'] as const;
export type Reason = (typeof reasons)[number];

/** A prompt from the user's own sessions that may make a case. Its texts are as recorded, and may hold credentials. */
export type Candidate = {
	/** The `uuid` of the prompt's record. */
	readonly id: string;
	readonly prompt: string;
	/** An ISO date, or empty where the record has none. */
	readonly at: string;
	/** The absolute path of the session file, and the folder in which the session ran. */
	readonly file: string;
	readonly cwd: string;
	readonly reason: Reason;
	/** The skill that the reason is about, under the project's name for it. */
	readonly skill: string;
	/** The skills that the model called in this turn. */
	readonly fired: readonly string[];
	/** How many prompts and commands the model had before this one. With none, it has no history. */
	readonly earlierPrompts: number;
	/** For `loaded-by-hand` and `asked-in-words`: what the user typed next. */
	readonly next?: string;
};

/** For each skill and reason. */
export const mostCandidates = 25;
const slack = 1000;

// The last two keys make the order independent of the order of the files.
function compare(a: Candidate, b: Candidate): number {
	const order = (one: string, other: string): number => Number(one > other) - Number(one < other);
	return (
		reasons.indexOf(a.reason) - reasons.indexOf(b.reason) ||
		order(b.at, a.at) ||
		b.earlierPrompts - a.earlierPrompts ||
		order(a.file, b.file)
	);
}

/** Keeps the newest candidates of each skill and reason, and of equal prompts the best. */
export class Shortlist {
	private readonly byPrompt = new Map<string, Candidate>();
	private limit = slack;

	add(candidate: Candidate): void {
		const key = oneLine(candidate.prompt).toLowerCase();
		const other = this.byPrompt.get(key);
		if (!other || compare(candidate, other) < 0) this.byPrompt.set(key, candidate);
		if (this.byPrompt.size < this.limit) return;
		const kept = new Set(this.best());
		for (const [prompt, one] of this.byPrompt) if (!kept.has(one)) this.byPrompt.delete(prompt);
		this.limit = kept.size + slack;
	}

	best(): Candidate[] {
		const groups = groupBy([...this.byPrompt.values()].sort(compare), ({skill, reason}) => [`${reason} ${skill}`]);
		return [...groups.values()].flatMap((group) => group.slice(0, mostCandidates)).sort(compare);
	}
}
