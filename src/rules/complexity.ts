// V8 takes minutes to compile a few thousand optional parts, and no timeout can interrupt the compiler.
const maxOperators = 500;

export class PatternTooComplex extends Error {
	readonly advice = 'Split it into shorter patterns.';

	constructor() {
		super(`more than ${maxOperators} groups, repeats and wildcards`);
	}
}

/** Returns a user's regular expression or glob if it is safe to compile, and throws if not. */
export function checkComplexity(pattern: string): string {
	if (pattern.length > maxOperators && pattern.replaceAll(/\\[^]|[^\\(*+?{]+/g, '').length > maxOperators)
		throw new PatternTooComplex();
	return pattern;
}
