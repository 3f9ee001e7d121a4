import {sum, tally, unique} from '../../core/lists.ts';
import {contentWords, stem} from '../../core/relevance.ts';
import {writtenText, type Skill} from '../../core/snapshot.ts';
import {oneLine} from '../../core/text.ts';
import {longestEntry} from '../../diagnose/listing-budget.ts';
import {clausesOf, joinClauses, sentenceEnd} from '../authoring/clauses.ts';

// Which parts of the descriptions to remove. It needs no model.

/** A description that may be shortened. */
export type Cuttable = {
	readonly name: string;
	readonly description: string;
	/** The prompts whose words should stay: its own, and those that it must leave to others. */
	readonly prompts: readonly string[];
	/** Those that a cut has lost. No word of them is removed. */
	readonly needed: readonly string[];
	readonly hasCases: boolean;
};

/** Descriptions, by the name of their skill. */
export type Texts = ReadonlyMap<string, string>;

/** The characters of the listing that these skills' descriptions ask for. */
export function listedLength(skills: readonly Skill[], texts: Texts = new Map()): number {
	const written = skills.map((skill) =>
		writtenText({...skill, description: texts.get(skill.name) ?? skill.description}),
	);
	return sum(written.map(({length}) => Math.min(longestEntry, length)));
}

/** A sentence is a list of clauses. Its first clause can go only with all the others. */
type Sentences = readonly (readonly string[])[];
type Cut = {readonly rest: Sentences; readonly saved: number; readonly price: number};

// A word that one of the prompts has is worth this many others.
const promptWeight = 20;
// The first sentence says what the skill is for.
const openingWeight = 3;
const uncheckedPrice = 1e6;

const stemsOf = (text: string): string[] => contentWords(text).map(stem);

function isBalanced(text: string): boolean {
	const times = (sign: string): number => text.split(sign).length - 1;
	return (
		['()', '[]', '{}', '“”', '（）'].every(([open = '', close = '']) => times(open) === times(close)) &&
		['"', '`'].every((sign) => times(sign) % 2 === 0)
	);
}

/** Joins the pieces that would split a bracket or a quotation. */
function balanced(pieces: readonly string[]): string[] {
	const joined: string[] = [];
	for (const piece of pieces)
		joined.push(joined.length > 0 && !isBalanced(joined.at(-1) ?? '') ? `${joined.pop()}${piece}` : piece);
	return joined;
}

function sentencesOf(description: string): Sentences {
	return balanced(oneLine(description).split(sentenceEnd)).map((sentence) => balanced(clausesOf(sentence)));
}

/** The clause before takes over the punctuation at the end of the one that goes. */
function withoutClause(clauses: readonly string[], place: number): string[] {
	const ending = /[,.!?;:、，。！？；\s]*$/;
	const [before = '', gone = '', next] = clauses.slice(place - 1);
	const takesEnding = next === undefined || !/[,:、，]\s*$/.test(before) || next.startsWith(' ');
	return clauses.toSpliced(
		place - 1,
		2,
		takesEnding ? before.replace(ending, '') + (ending.exec(gone)?.[0] ?? '') : before,
	);
}

/** `worth` of a word falls with the number of descriptions that have it, so that what many repeat goes first. */
function cheapestCut(skill: Cuttable, sentences: Sentences, worth: (word: string) => number): Cut | undefined {
	const [asked, needed] = [skill.prompts, skill.needed].map((prompts) => new Set(prompts.flatMap(stemsOf)));
	const whole = joinClauses(sentences.flat());
	const words = unique(stemsOf(whole));
	const options = sentences.flatMap((clauses, index) => [
		...(sentences.length > 1 ? [{index, rest: sentences.toSpliced(index, 1)}] : []),
		// A clause after a colon is what the one before it announces.
		...clauses.flatMap((_clause, place) =>
			place > 0 && !clauses[place - 1]?.endsWith(': ')
				? [{index, rest: sentences.with(index, withoutClause(clauses, place))}]
				: [],
		),
	]);
	const cuts = options.flatMap(({index, rest}): Cut[] => {
		const text = joinClauses(rest.flat());
		const kept = new Set(stemsOf(text));
		const gone = words.filter((word) => !kept.has(word));
		const saved = whole.length - text.length;
		if (saved <= 0 || kept.size === 0 || gone.some((word) => needed?.has(word))) return [];
		const value = 0.1 + sum(gone.map((word) => worth(word) * (asked?.has(word) ? promptWeight : 1)));
		const price = (value * (index === 0 ? openingWeight : 1)) / saved + (skill.hasCases ? 0 : uncheckedPrice);
		return [{rest, saved, price}];
	});
	return cuts.sort((a, b) => a.price - b.price)[0];
}

/** Below this price, a cut takes only what many descriptions repeat, or what its own says twice. */
export const repeatedPrice = 0.015;

/** The shorter descriptions, by skill. They save at least `excess` characters, if cuts up to `mostPrice` can. */
export function removeClauses(skills: readonly Cuttable[], excess: number, mostPrice = Infinity): Map<string, string> {
	const spread = new Map(tally(skills.flatMap(({description}) => unique(stemsOf(description)))));
	const worth = (word: string): number => 1 / (spread.get(word) ?? 1);
	const states = skills.map((skill) => ({skill, next: cheapestCut(skill, sentencesOf(skill.description), worth)}));
	const shorter = new Map<string, string>();
	for (let left = excess; left > 0;) {
		const [state] = states.filter(({next}) => next).sort((a, b) => (a.next?.price ?? 0) - (b.next?.price ?? 0));
		if (!state?.next || state.next.price > mostPrice) break;
		const {rest, saved} = state.next;
		shorter.set(state.skill.name, joinClauses(rest.flat()));
		left -= saved;
		state.next = cheapestCut(state.skill, rest, worth);
	}
	return shorter;
}
