import {groupBy} from '../core/lists.ts';
import {oneLine} from '../core/text.ts';
import type {Candidate, Reason} from './candidate.ts';

/** The strongest evidence first. */
export const reasons = ['asked-in-words', 'loaded-by-hand', 'fired', 'resembles'] as const satisfies readonly Reason[];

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
