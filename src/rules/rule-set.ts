import {normalize} from '../core/text.ts';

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

export const defaultWeights = {
	keyword: 2,
	keywordPattern: 3,
	intentPattern: 4,
	contextPattern: 2,
	contentPattern: 3,
	pathPattern: 4,
	directoryMatch: 5,
};

export type Weights = Readonly<Record<keyof typeof defaultWeights, number>>;

export const listNames = [
	'keywords',
	'keywordPatterns',
	'intentPatterns',
	'contextPatterns',
	'contentPatterns',
	'excludePatterns',
	'pathPatterns',
	'pathExclusions',
	'relatedSkills',
] as const;

export type ListName = (typeof listNames)[number];
export type Rule = Readonly<Record<ListName, readonly string[]>> & {readonly skill: string; readonly priority: number};

/** A skill-rules.json of any dialect. */
export type RuleSet = {
	readonly rules: readonly Rule[];
	readonly directories: readonly {readonly folder: string; readonly skill: string}[];
	readonly weights: Weights;
	readonly threshold: number;
	readonly cap: number;
	readonly showReasons: boolean;
	/** What was ignored. `near` is a word from the file, used to find the line. */
	readonly warnings: readonly {readonly near: string; readonly message: string}[];
};

/** Under Claude Code's folder or a plugin's, in order of precedence. */
export const ruleFiles = ['hooks/skill-rules.json', 'skills/skill-rules.json', 'skill-rules.json'];

export function initRulesCommand(plugin?: string): string {
	return `skillwatch hook init-rules${plugin === undefined ? '' : ` --plugin ${plugin}`}`;
}

export const regexLists = ['keywordPatterns', 'intentPatterns', 'contentPatterns', 'excludePatterns'] as const;

/** Text pasted from a page or typed on a Mac may hold no-break spaces and split accents, which nobody can see. */
export function plain(text: string): string {
	return /[^ -~]/.test(text) ? normalize(text, 'NFC').replaceAll(/[\u00A0\u202F]/g, ' ') : text;
}

/** Every pattern ignores case, so the Python-style `(?i)` flag is removed rather than rejected. */
export function compile(pattern: string): RegExp {
	return new RegExp(plain(checkComplexity(pattern)).replace(/^\(\?i\)/, ''), 'i');
}
