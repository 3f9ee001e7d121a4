import picomatch from 'picomatch/posix.js';
import {checkComplexity} from './complexity.ts';

type Matcher = (path: string) => boolean;

const matchers = new Map<string, Matcher>();
const plainSegment = /^(?:\*\*$|(?:[\w.-]|\*(?!\*)|\{\w+(?:,\w+)+\})+$)/;

// The usual globs are translated here. That saves the hook a few milliseconds, and unlike picomatch it lets `**` match
// `..`, as in a prompt that names `../lib/a.ts`. Stored shots of the hook depend on these matches.
function plainMatcher(glob: string): Matcher | undefined {
	const segments = glob.split('/');
	if (!segments.every((segment) => plainSegment.test(segment))) return undefined;
	const sources = segments.map((segment) => {
		if (segment === '**') return '(?:/[^/]*)*';
		const stars = segment.replaceAll('.', String.raw`\.`).replaceAll('*', '[^/]*');
		return `/${stars.replaceAll('{', '(?:').replaceAll(',', '|').replaceAll('}', ')')}`;
	});
	const pattern = new RegExp(`^${sources.join('')}$`, 'i');
	return (path) => pattern.test(`/${path}`);
}

export function matchesGlob(path: string, glob: string): boolean {
	const relative = checkComplexity(glob).replace(/^\.?\//, '');
	const matcher = matchers.get(glob) ?? plainMatcher(relative) ?? picomatch(relative, {dot: true, nocase: true});
	matchers.set(glob, matcher);
	return matcher(path);
}
