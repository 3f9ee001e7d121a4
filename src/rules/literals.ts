// Compiling hundreds of patterns would take most of the hook's time, and few can match any one prompt. So each is
// first reduced to "!" if it needs a plain word that the text lacks; in doubt it stays, and is tried. All are
// rewritten as the lines of one string, since a hook ends before V8 has made a loop over them fast.

// The rewriting is quadratic in a pattern's length and nesting. Beyond these limits, the pattern is simply tried.
const longestPattern = 500;
const deepestGroup = 10;

/** Turns each word of the lines into "." if the text has it, and into "!" if not. */
function markWords(lines: string, text: string): string {
	const present = [...new Set(lines.match(/[a-z\d]+/g))].filter((word) => text.includes(word));
	const known = new RegExp(String.raw`(?<![a-z\d])(?:${present.join('|') || '!'})(?![a-z\d])`, 'g');
	return lines.replace(known, '.').replace(/[a-z\d]+/g, '!');
}

const groupThatFails = /\([^()|!\n]*![^()|\n]*(?:\|[^()|!\n]*![^()|\n]*)*\)(?![?*])/g;
const groupThatMayMatch = /\((?:[^()|\n]*\|)*[^()|!\n]*(?:\|[^()\n]*)?\)|\([^()\n]*\)[?*]/g;

/** The regular expressions that could match a text, ignoring case. */
export function likelyRegexes(patterns: readonly string[], text: string): string[] {
	const plain = patterns
		.map((pattern) =>
			pattern.length > longestPattern || /\\[\dckpux]|\\$|\(\?[^:]|[^ -~]/i.test(pattern) ? '' : `(${pattern})`,
		)
		.join('\n')
		.toLowerCase()
		.replace(/\\.|\[(?:\\.|[^\\\]\n])*\]|!/g, '.')
		.replace(/\{[\d,]+\}/g, '?')
		.replace(/[a-z\d][?*]/g, '.');
	let lines = markWords(plain, text.toLowerCase());
	for (let before = '', depth = 0; lines !== before && depth < deepestGroup; depth++) {
		before = lines;
		lines = lines.replace(groupThatFails, '!').replace(groupThatMayMatch, '.');
	}
	const verdicts = lines.split('\n');
	return patterns.filter((_pattern, index) => verdicts[index] !== '!');
}

/** The globs that could match one of the paths, ignoring case. */
export function likelyGlobs(globs: readonly string[], paths: readonly string[]): string[] {
	const plain = globs
		.map((glob) => (glob.length > longestPattern || /[!"(|\\]|[^ -~]/.test(glob) ? '' : glob))
		.join('\n')
		.toLowerCase()
		.replace(/[[{](?:.*[\]}])?/g, '*');
	const verdicts = markWords(plain, paths.join('\n').toLowerCase()).split('\n');
	return globs.filter((_glob, index) => !verdicts[index]?.includes('!'));
}
