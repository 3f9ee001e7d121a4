import picomatch from 'picomatch/posix.js';
import {checkComplexity} from './complexity.ts';

type Matcher = (path: string) => boolean;

const matchers = new Map<string, Matcher>();
const plainSegment = /^(?:\*\*$|(?:[\w.-]|\*(?!\*)|\{\w+(?:,\w+)+\})+$)/;

// Warming up picomatch takes a sixth of the hook's time, so the usual globs are translated here.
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
