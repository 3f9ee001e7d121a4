import MiniSearch from 'minisearch';
import QuickLRU from 'quick-lru';
import {stemmer} from 'stemmer';

const stopWords = new Set(
	`a about after all also am an and any are as at be because been before being both but by can could did do does doing
	don doesn didn isn won each for from get gets go goes had has have how i if in inside instead into is it its just keep
	know let like ll m make me more most much my need needs no not now of off on once one only or other our out over please
	re really right s same see should show so some still such t tell than that the their them then there these they this
	those through to too two up us use used user uses using ve very want wants was way we were what when whenever where
	whether which while who why will with without work works would you your`.split(/\s+/),
);

const unspaced = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Script=Thai}ー]+/gu;

/** The words that carry meaning, as written. Scripts without spaces give overlapping pairs of characters. */
export function contentWords(text: string): string[] {
	const spaced = text.replaceAll(unspaced, (run) => ` ${run.replaceAll(/(.)(?=(.))/gu, '$1$2 ').replace(/ .$/u, '')} `);
	const words = spaced.match(/\$?[\p{L}\p{M}\p{N}]+(?:\+\+|#)?/gu) ?? [];
	return words.filter((word) => !stopWords.has(word.toLowerCase()));
}

// The stemmer's regular expressions backtrack, and no real word is this long.
const longestWord = 100;

export function stem(word: string): string {
	return word.length > longestWord ? word.toLowerCase() : stemmer(word.toLowerCase());
}

// MiniSearch's default gives each word a minimum score, so one unrelated word in a very long text would win.
const plainBm25 = {k: 1.2, b: 0.9, d: 0};

export type Match = {readonly index: number; readonly score: number; readonly terms: readonly string[]};

/** BM25 over stemmed words. The search returns the texts that share a word with the query, best first. */
export function indexTexts(texts: readonly string[]): (query: string) => Match[] {
	const search = new MiniSearch<{id: number; text: string}>({
		fields: ['text'],
		tokenize: contentWords,
		processTerm: stem,
	});
	search.addAll(texts.map((text, id) => ({id, text})));
	return (query) => {
		const distinct = new Map(contentWords(query).map((word) => [stem(word), word]));
		return (
			search
				.search([...distinct.values()].join(' '), {bm25: plainBm25})
				// MiniSearch multiplies BM25 by the number of terms that matched.
				.map(({id, score, queryTerms}) => ({index: Number(id), score: score / queryTerms.length, terms: queryTerms}))
				.sort((a, b) => b.score - a.score || a.index - b.index)
		);
	};
}

/** The same search for thousands of queries. A score is a sum over the words, so each word is searched once. */
export function rememberWords(search: (query: string) => Match[]): (words: Iterable<string>) => Match[] {
	const known = new QuickLRU<string, readonly Match[]>({maxSize: 20_000});
	return (words) => {
		const sums = new Map<number, {index: number; score: number; terms: string[]}>();
		for (const word of words) {
			if (word.length > longestWord) continue;
			let matches = known.get(word);
			// A copy, since a slice would keep its whole query in memory.
			if (!matches) known.set(Buffer.from(word).toString(), (matches = search(word)));
			for (const {index, score, terms} of matches) {
				const [term = word] = terms;
				const sum = sums.get(index) ?? {index, score: 0, terms: []};
				if (sum.terms.includes(term)) continue;
				sum.score += score;
				sum.terms.push(term);
				sums.set(index, sum);
			}
		}
		return [...sums.values()].sort((a, b) => b.score - a.score || a.index - b.index);
	};
}
