import {closest, distance} from 'fastest-levenshtein';
import {type ProblemId, routineKinds} from './problem-kinds.ts';

/** Something wrong with a user's file or setup. The message holds the advice. */
export type Problem = {
	readonly id: ProblemId;
	readonly severity: 'error' | 'warning' | 'note';
	readonly file: string;
	readonly line?: number;
	readonly message: string;
	/** The skills that it is about, where the file does not say. */
	readonly skills?: string[];
};

/** What a caller of the library can branch on. docs/library.md explains each. */
export type ErrorCode =
	| 'INVALID_USAGE'
	| 'INVALID_FILE'
	| 'NOT_FOUND'
	| 'NO_SKILLS'
	| 'NO_CASES'
	| 'NO_CREDENTIAL'
	| 'AGENT_NOT_FOUND'
	| 'AGENT_UNSUPPORTED'
	| 'SANDBOX_FAILED'
	| 'STORE_FAILED'
	| 'SYSTEM_ERROR'
	| 'UNTRUSTED'
	| 'DECLINED'
	| 'INCOMPLETE'
	| 'ABORTED';

/** Bad usage, input or setup: shown without a stack, and exit code 2. */
export class UserError extends Error {
	// The name that the library exports it under.
	override readonly name = 'SkillwatchError';
	readonly code: ErrorCode;

	constructor(message?: string, {code = 'INVALID_USAGE', cause}: {code?: ErrorCode; cause?: unknown} = {}) {
		super(message, cause === undefined ? undefined : {cause});
		this.code = code;
	}
}

export function describeProblem({file, line, message}: Problem): string {
	if (file === '.') return message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
	return `${file}${line === undefined ? '' : `:${line}`}: ${message}`;
}

export function firstProblems(texts: readonly string[], most = 10): string[] {
	const more = `and ${texts.length - most} more; "skillwatch check --verbose" lists them all`;
	return texts.length > most ? [...texts.slice(0, most), more] : [...texts];
}

export function unmuted<T extends Problem>(problems: readonly T[], mute: readonly string[]): T[] {
	return problems.filter(({id}) => !mute.includes(id));
}

export function invalidFile(message: string): UserError {
	return new UserError(message, {code: 'INVALID_FILE'});
}

export function notFound(message: string): UserError {
	return new UserError(message, {code: 'NOT_FOUND'});
}

export function refuse(problems: readonly Problem[]): UserError {
	return invalidFile(firstProblems(problems.map(describeProblem), 20).join('\n'));
}

export function isError(problem: Problem): boolean {
	return problem.severity === 'error';
}

// Edit distance is quadratic, and nobody mistypes a name this long.
const longestName = 200;

export function nearest(word: string, candidates: readonly string[]): string | undefined {
	if (word.length > longestName) return undefined;
	const known = candidates.filter((name) => name.length <= 2 * longestName);
	if (known.length === 0) return undefined;
	const lower = known.map((name) => name.toLowerCase());
	const best = closest(word.toLowerCase(), lower);
	return distance(word.toLowerCase(), best) <= Math.max(2, word.length / 3) ? known[lower.indexOf(best)] : undefined;
}

/** A sentence to append: the likely word, or else a few of the valid ones. */
export function didYouMean(word: string, known: readonly string[]): string {
	const best = nearest(word, known);
	if (best !== undefined) return ` Did you mean "${best}"?`;
	return known.length === 0 ? '' : ` Known: ${known.slice(0, 12).join(', ')}${known.length > 12 ? ', …' : '.'}`;
}

export function messageOf(error: unknown): string {
	return error instanceof Error ? error.message : String(error);
}

/** The system's code for an error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
	return error instanceof Error && !(error instanceof UserError) && 'code' in error && typeof error.code === 'string'
		? error.code
		: undefined;
}

/** Whether the operating system refused something, which the user can fix, unlike a bug. */
export function isSystemError(error: unknown): boolean {
	return /^E[A-Z]+$/.test(codeOf(error) ?? '');
}

export function isRoutine({id}: Problem): boolean {
	return routineKinds.includes(id);
}

export function canChangeResult(problem: Problem): boolean {
	return problem.severity !== 'note' && !isRoutine(problem);
}
