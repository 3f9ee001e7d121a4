import {isPositive, type Expectation} from '../../core/case.ts';

/**
 * The expectation for a session that lacks the `unloaded` skills, or undefined if the case says nothing about such a
 * session. `owners` are the skills that the case belongs to, if any.
 */
export function withoutUnloaded(
	expectation: Expectation,
	owners: readonly string[],
	unloaded: ReadonlySet<string>,
): Expectation | undefined {
	if (unloaded.size === 0) return expectation;
	const isLoaded = (name: string): boolean => !unloaded.has(name);
	const losesAll = (names: readonly string[]): boolean => names.length > 0 && !names.some(isLoaded);
	const {expect, any, forbid} = expectation;
	if (losesAll(owners) || !expect.every(isLoaded) || losesAll(any)) return undefined;
	if (!isPositive(expectation) && losesAll(forbid)) return undefined;
	return {expect, any: any.filter(isLoaded), forbid: forbid.filter(isLoaded)};
}
