// A command line that is being typed, as words. Nothing in it is expanded or run.

export type Words = {
	/** Without their quotes. The last is the one being typed, and may be empty. */
	readonly words: readonly string[];
	/** The quote that is still open at the end, if any. */
	readonly quote: '' | '"' | "'";
};

const piece =
	/(?<space>\s+)|\\(?<escaped>.?)|'(?<single>[^']*)(?<singleEnd>'?)|"(?<double>(?:\\.?|[^"\\])*)(?<doubleEnd>"?)|[^\s\\'"]+/gs;

export function splitWords(line: string): Words {
	const words: string[] = [];
	let word: string | undefined;
	let quote: Words['quote'] = '';
	for (const {0: text, groups = {}} of line.matchAll(piece)) {
		const {space, escaped, single, singleEnd, double, doubleEnd} = groups;
		if (space) {
			if (word !== undefined) words.push(word);
			word = undefined;
			continue;
		}
		word = (word ?? '') + (escaped ?? single ?? double?.replaceAll(/\\([$`"\\])/g, '$1') ?? text);
		quote = singleEnd === '' ? "'" : doubleEnd === '' ? '"' : '';
	}
	return {words: [...words, word ?? ''], quote};
}

/** Text that bash reads back unchanged, when it is put after the open `quote`. */
export function quoteForBash(text: string, quote: Words['quote']): string {
	if (quote === "'") return text.replaceAll("'", String.raw`'\''`);
	// In double quotes, a backslash before "!" would stay in the text.
	if (quote === '"') return text.replaceAll(/[$`"\\]/g, String.raw`\$&`).replaceAll('!', String.raw`"\!"`);
	return text.replaceAll(/[^\p{L}\p{N}_:,./+=-]/gu, String.raw`\$&`);
}
