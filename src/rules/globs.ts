import picomatch from 'picomatch/posix.js';

const matchers = new Map<string, (path: string) => boolean>();

export function matchesGlob(path: string, glob: string): boolean {
	// Most globs end in a literal extension, which rules out most paths before any is compiled.
	const ending = /\.[a-z\d]+$/i.exec(glob)?.[0].toLowerCase();
	if (ending && !glob.startsWith('!') && !path.toLowerCase().endsWith(ending)) return false;
	const matcher = matchers.get(glob) ?? picomatch(glob.replace(/^\.?\//, ''), {dot: true, nocase: true});
	matchers.set(glob, matcher);
	return matcher(path);
}
