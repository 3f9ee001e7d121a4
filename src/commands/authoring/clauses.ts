import {oneLine} from '../../core/text.ts';

const mostClauses = 12;
const mostToMerge = 500;
export const sentenceEnd = /(?<=[.!?;] |[。！？；])(?<!\b(?:e\.g|i\.e|etc|vs)\. )|(?<= )(?=[-•*] )/;
const clauseEnd = /(?<=, |: |[、，])|(?= (?:or|and) (?:when|whenever|if|for|to)\b)/;

function isShort(text: string): boolean {
	return !/\S\s+\S/.test(text) && !/[^\u0020-\u2FFF]{3}/.test(text);
}

export function clausesOf(sentence: string): string[] {
	const clauses: string[] = [];
	for (const piece of sentence.split(clauseEnd)) {
		const joins = clauses.length > 0 && (isShort(piece) || isShort(clauses.at(-1) ?? ''));
		clauses.push(joins ? `${clauses.pop()}${piece}` : piece);
	}
	return clauses;
}

/** Pieces that join up to the whole text. A piece is at least two words long, and there are twelve at most. */
export function splitClauses(description: string): string[] {
	const all = description.split(sentenceEnd).flatMap(clausesOf);
	// Merging the shortest pair is quadratic, so a huge text is first joined into even groups.
	const size = Math.ceil(all.length / mostToMerge) || 1;
	const clauses = Array.from({length: Math.ceil(all.length / size)}, (_, index) =>
		all.slice(index * size, (index + 1) * size).join(''),
	);
	while (clauses.length > mostClauses) {
		const lengths = clauses.slice(1).map((clause, index) => clause.length + (clauses[index]?.length ?? 0));
		const shortest = lengths.indexOf(Math.min(...lengths));
		clauses.splice(shortest, 2, clauses.slice(shortest, shortest + 2).join(''));
	}
	return clauses;
}

/** What is left of a description once some clauses are gone. */
export function joinClauses(clauses: readonly string[]): string {
	return oneLine(clauses.join('')).replace(/[,;:]$/, '.');
}
