import {explicitReason, type Case} from '../../core/case.ts';
import {UserError} from '../../core/problem.ts';
import type {Skill} from '../../core/snapshot.ts';
import {limits} from './limits.ts';
import {resolveCases} from './resolve-cases.ts';

/** A prompt that was typed rather than read from a file. `expect` holds skill names, or "none", or nothing. */
export function typedCase(
	prompt: string,
	expect: readonly string[],
	skills: readonly Skill[],
	forbid: readonly string[] = [],
): Case {
	if (prompt.trim() === '') throw new UserError('The prompt is empty. Give the words that a user would type.');
	if (prompt.length > limits.promptCharacters)
		throw new UserError(`The prompt has over ${limits.promptCharacters} characters. Shorten it.`);
	const explicit = explicitReason(prompt);
	if (explicit) throw new UserError(`The prompt was not run (${explicit}). Leave the command out.`);
	const none = expect.includes('none');
	if (none && expect.length > 1) throw new UserError('--expect none cannot be combined with an expected skill.');

	const written = {
		prompt,
		expect: none ? [] : expect,
		any: [],
		forbid,
		none,
		tags: [],
		line: 1,
	};
	const {
		cases: [item],
		problems: [problem],
	} = resolveCases([{file: '', cases: [written]}], skills);
	if (!item || problem) {
		const limit =
			problem?.id === 'unknown-case-skill' ? " Only the project's skills can be named, and not built-in ones." : '';
		throw new UserError(`The prompt ${problem?.message}${limit}`);
	}
	return item;
}
