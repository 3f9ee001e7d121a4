// How the offline model chooses, for every agent.
import {hashOf} from '../../core/hash.ts';
import {unescapeShown, type Listing} from '../../core/listing.ts';
import {bareName} from '../../core/names.ts';
import {contentWords, indexTexts, rememberWords, type Match} from '../../core/relevance.ts';

// In a listing of ordinary size, one word that no other description has scores about 3: a toss-up. Two make it near sure.
const firingScore = 3.2;
const ordinarySize = 17;
const spread = 0.5;
// A second skill needs words of its own, and more of them.
const secondScore = 5;

/** What the offline model says when it picks no skill. */
export const noPickText = 'No description shares enough words with this prompt.';

type Described = readonly Pick<Listing[number], 'name' | 'description'>[];

let cached: {readonly key: string; readonly search: (query: string) => Match[]} | undefined;

function searchOf(listing: Described): (query: string) => Match[] {
	const texts = listing.map(({name, description}) => `${bareName(name)} ${unescapeShown(description ?? '')}`);
	const key = texts.join('\n');
	if (cached?.key !== key) cached = {key, search: indexTexts(texts)};
	return cached.search;
}

// Logistic noise. The seed leaves the descriptions out, so an edit changes only the picks that its words bear on.
function noise(...seed: readonly unknown[]): number {
	const uniform = (Number.parseInt(hashOf(...seed).slice(0, 8), 16) + 0.5) / 2 ** 32;
	return spread * Math.log(uniform / (1 - uniform));
}

function rarity(skills: number): number {
	return Math.log(1 + (skills - 0.5) / 1.5);
}

/** Picks by BM25 between the prompt and each listed skill, built-in ones included. */
export function pickSkills(listing: Described, prompt: string, sampleIndex: number): string[] {
	// BM25 weighs a word by its rarity among the skills, so scores are scaled to what a listing of ordinary size gives.
	const scale = rarity(ordinarySize) / rarity(listing.length);
	const ranked = searchOf(listing)(prompt)
		.map((match) => {
			const name = listing[match.index]?.name ?? '';
			return {...match, name, drawn: scale * match.score + noise(prompt, name, sampleIndex)};
		})
		.sort((a, b) => b.drawn - a.drawn);
	const [best, ...others] = ranked;
	if (!best || best.drawn < firingScore) return [];
	const second = others.find(({drawn, terms}) => {
		const own = terms.filter((term) => !best.terms.includes(term));
		return (drawn * own.length) / terms.length >= secondScore;
	});
	return second ? [best.name, second.name] : [best.name];
}

// A long text shares a few words with any description.
const leastShare = 0.2;
const leastLead = 1.5;

/** Makes a search for the one skill that a prompt clearly resembles: by several words, and far more than any other. */
export function clearPicker(listing: Listing): (prompt: string) => string | undefined {
	const scale = rarity(ordinarySize) / rarity(listing.length);
	const search = rememberWords(searchOf(listing));
	return (prompt) => {
		const words = new Set(contentWords(prompt));
		const [best, second] = search(words);
		if (!best || scale * best.score < secondScore || best.score < leastLead * (second?.score ?? 0)) return undefined;
		const leastTerms = Math.max(2, leastShare * words.size);
		return best.terms.length >= leastTerms ? listing[best.index]?.name : undefined;
	};
}
