import {normalize} from '../core/text.ts';

// Built on first use, since merely parsing it loads Unicode's tables.
let wordCharacter: RegExp | undefined;
// These scripts put no space between words, or attach particles to them.
const unspaced = /[\u0E00-\u0EFF\u1000-\u109F\u1780-\u17FF\u2E80-\u9FFF\uAC00-\uD7AF]/;

function isWordPart(character: string): boolean {
	if (character < '\u0080') return /\w/.test(character);
	wordCharacter ??= new RegExp(String.raw`[\p{L}\p{M}\p{N}]`, 'u');
	return !unspaced.test(character) && wordCharacter.test(character);
}

export function fold(text: string): string {
	if (/^[!-~]+(?: [!-~]+)*$/.test(text)) return text.toLowerCase();
	return normalize(text, 'NFKC').toLowerCase().replaceAll('’', "'").replaceAll(/\s+/g, ' ').trim();
}

// Plurals and verb forms, and nothing that makes another word: "hack" gives "hacked" but not "hacker".
function inflections(word: string): string[] {
	if (!/[a-z]{2}$/.test(word)) return [word];
	if (word.length < 3) return [word, `${word}s`];
	const root = word.slice(0, -1);
	if (word.endsWith('e')) return [word, `${word}s`, `${word}d`, `${root}ing`];
	if (/[^aeiou]y$/.test(word)) return [word, `${root}ies`, `${root}ied`, `${word}ing`];
	const plural = /(?:[sxzo]|[cs]h)$/.test(word) ? [`${word}es`, `${word}s`] : [`${word}s`];
	// A short word that doubles its last letter does so always: "hoping" is no form of "hop".
	const doubles = /[^aeiou][aeiou][^aeiouwxy]$/.test(word);
	const stems = [
		...(doubles ? [word + word.slice(-1)] : []),
		...(doubles && /^[^aeiou]*[aeiou].$/.test(word) ? [] : [word]),
	];
	return [word, ...plural, ...stems.flatMap((stem) => [`${stem}ed`, `${stem}ing`])];
}

function standsAlone(text: string, form: string): boolean {
	for (let at = text.indexOf(form); at !== -1; at = text.indexOf(form, at + 1)) {
		const [before, after] = [text.charAt(at - 1), text.slice(at + form.length, at + form.length + 2)];
		const startsInside = isWordPart(form.charAt(0)) && isWordPart(before);
		const runsOn = isWordPart(form.slice(-1)) && (isWordPart(after.charAt(0)) || /^(?:\+\+|#(?!\w))/.test(after));
		if (!startsInside && !runsOn) return true;
	}
	return false;
}

/** Whether a folded prompt has a keyword as whole words, in any plain inflection of its last one. */
export function hasKeyword(folded: string, keyword: string): boolean {
	const wanted = fold(keyword);
	return folded.includes(wanted.slice(0, -1)) && inflections(wanted).some((form) => standsAlone(folded, form));
}
