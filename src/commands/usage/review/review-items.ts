import type {Case} from '../../../core/case.ts';
import {hashOf} from '../../../core/hash.ts';
import {redactAndCount} from '../../../core/redact.ts';
import {oneLine} from '../../../core/text.ts';
import {asCasePrompt} from '../../../project/edit/save-case.ts';
import type {Candidate} from '../candidate.ts';

export type ReviewItem = {
	readonly candidate: Candidate;
	/** As a case would have it: trimmed and redacted. */
	readonly prompt: string;
	readonly credentials: number;
	/** What a decision is remembered under, so that it holds each time that the prompt was typed. */
	readonly key: string;
};

const shortPromptWords = 5;

function promptKey(prompt: string): string {
	return hashOf('review', oneLine(prompt).toLowerCase());
}

export function reviewItemOf(candidate: Candidate, known: readonly string[]): ReviewItem {
	const {text: prompt, count: credentials} = redactAndCount(asCasePrompt(candidate.prompt), known);
	return {candidate, prompt, credentials, key: promptKey(prompt)};
}

/** Whether a candidate was decided in an earlier review, or is a case already. */
export function settledTest(cases: readonly Case[], reviewed: ReadonlySet<string>): (item: ReviewItem) => boolean {
	const keys = new Set(cases.map(({prompt}) => promptKey(prompt)));
	return ({key, candidate}) => reviewed.has(key) || keys.has(key) || keys.has(promptKey(candidate.prompt));
}

/** Whether the prompt follows others and is too short to mean much by itself, as "yes, do that". */
export function needsHistory({candidate, prompt}: ReviewItem): boolean {
	if (candidate.earlierPrompts === 0) return false;
	const parts = new Intl.Segmenter(undefined, {granularity: 'word'}).segment(prompt.slice(0, 200));
	return [...parts].filter(({isWordLike}) => isWordLike).length <= shortPromptWords;
}
