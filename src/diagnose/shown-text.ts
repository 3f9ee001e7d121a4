import {unescapeShown} from '../core/listing.ts';
import {contentWords, stem} from '../core/relevance.ts';
import {writtenText} from '../core/snapshot.ts';
import type {Observed} from '../engine/results.ts';

/** The description as the model got it, or as written while that is not known. */
export function shownText({arm, probe}: Observed, name: string): string {
	const skill = arm.snapshot.skills.find((candidate) => candidate.name === name);
	if (!probe) return skill ? writtenText(skill) : '';
	return unescapeShown(probe.listing.find((entry) => entry.name === name)?.description ?? '');
}

/** The prompt's words, split by whether the skill's listing entry has them in some form. */
export function compareWords(observed: Observed, prompt: string, name: string): {shared: string[]; lacking: string[]} {
	const known = new Set(contentWords(`${name} ${shownText(observed, name)}`).map(stem));
	const words = [...new Map(contentWords(prompt).map((word) => [stem(word), word]))];
	const where = (has: boolean): string[] => words.filter(([root]) => known.has(root) === has).map(([, word]) => word);
	return {shared: where(true), lacking: where(false).filter((word) => !/^(?:[a-z]|\d+)$/i.test(word))};
}
