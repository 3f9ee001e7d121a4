import {runGuarded} from './guard.ts';
import {fold, hasKeyword} from './keywords.ts';
import {pathsIn} from './paths.ts';
import {compile, regexLists, type Rule, type RuleSet, type Weights} from './rule-set.ts';

export type Part = {readonly reason: string; readonly points: number};

export type Scored = {
	readonly skill: string;
	readonly score: number;
	readonly priority: number;
	readonly parts: readonly Part[];
	/** Why a rule that scored is not suggested. */
	readonly dropped?: string;
};

export type Evaluation = {
	/** Best first. */
	readonly matches: readonly Scored[];
	readonly dropped: readonly Scored[];
	readonly related: readonly string[];
	readonly paths: readonly string[];
	/** Patterns that did not compile or took too long, and so matched nothing. */
	readonly skipped: readonly string[];
};

export type Question = {
	readonly prompt: string;
	readonly root: string;
	readonly edited: readonly string[];
	/** The name under which a rule's skill can be called, or undefined if there is none. */
	readonly callable: (name: string) => string | undefined;
	readonly matchesGlob: (path: string, glob: string) => boolean;
};

type Hits = {readonly regex: (pattern: string) => boolean; readonly glob: (path: string, glob: string) => boolean};

function tryPatterns(
	{rules}: RuleSet,
	{prompt, matchesGlob}: Question,
	paths: readonly string[],
): Hits & {skipped: string[]} {
	const patterns = [...new Set(rules.flatMap((rule) => regexLists.flatMap((list) => rule[list])))];
	const globs =
		paths.length === 0 ? [] : [...new Set(rules.flatMap((rule) => [...rule.pathPatterns, ...rule.pathExclusions]))];
	const matched = new Map<string, readonly string[]>();
	const trials = runGuarded([
		...patterns.map((pattern) => () => compile(pattern).test(prompt)),
		...globs.map(
			(glob) => () =>
				matched
					.set(
						glob,
						paths.filter((path) => matchesGlob(path, glob)),
					)
					.has(glob),
		),
	]);
	const hits = new Set(patterns.filter((_pattern, index) => trials[index] === true));
	return {
		regex: (pattern) => hits.has(pattern),
		glob: (path, glob) => matched.get(glob)?.includes(path) ?? false,
		skipped: [...patterns, ...globs].flatMap((pattern, index) =>
			typeof trials[index] === 'string'
				? [
						`the pattern "${pattern}" ${trials[index] === 'slow' ? 'took too long' : 'does not compile'}, and was passed over`,
					]
				: [],
		),
	};
}

// The deepest mapped folder owns a path.
function ownersOf({directories}: RuleSet, path: string): RuleSet['directories'] {
	const around = directories.filter(({folder}) => `${path}/`.startsWith(`${folder}/`));
	return around.filter(({folder}) => around.every((other) => other.folder.length <= folder.length));
}

function partsOf(
	rule: Rule,
	set: RuleSet,
	hits: Hits,
	folded: string,
	files: readonly {path: string; label: string}[],
): Part[] {
	const parts = (weight: keyof Weights, reasons: readonly string[]): Part[] =>
		reasons.map((reason) => ({reason, points: set.weights[weight]}));
	const found = (list: readonly string[], test: (text: string) => boolean, label: string): string[] =>
		[...new Set(list.filter(test))].map((text) => `${label} "${text}"`);
	const isWord = (keyword: string): boolean => hasKeyword(folded, keyword);
	const open = files.filter(({path}) => !rule.pathExclusions.some((glob) => hits.glob(path, glob)));
	const byGlob = open.flatMap(({path, label}) =>
		found(rule.pathPatterns, (glob) => hits.glob(path, glob), `${label} ${path} matches`).slice(0, 1),
	);
	const byFolder = open.flatMap(({path, label}) =>
		ownersOf(set, path)
			.filter(({skill}) => skill === rule.skill)
			.map(({folder}) => `${label} ${path} is in ${folder}/`),
	);
	return [
		...parts('keyword', found(rule.keywords, isWord, 'keyword')),
		...parts('keywordPattern', found(rule.keywordPatterns, hits.regex, 'pattern')),
		...parts('intentPattern', found(rule.intentPatterns, hits.regex, 'intent').slice(0, 1)),
		...parts('contextPattern', found(rule.contextPatterns, isWord, 'context')),
		...parts('pathPattern', byGlob),
		...parts('directoryMatch', byFolder.slice(0, 1)),
		...parts('contentPattern', found(rule.contentPatterns, hits.regex, 'content').slice(0, 1)),
	];
}

/** Scores a prompt against every rule. Ties go to the higher priority, and then to the earlier rule. */
export function evaluate(set: RuleSet, question: Question): Evaluation {
	const named = pathsIn(question.prompt, question.root);
	const files = [
		...named.map((path) => ({path, label: 'path'})),
		...question.edited.filter((path) => !named.includes(path)).map((path) => ({path, label: 'edited file'})),
	];
	const paths = files.map(({path}) => path);
	const {skipped, ...hits} = tryPatterns(set, question, paths);
	const folded = fold(question.prompt);
	const exclusionOf = (rule: Rule): string | undefined => rule.excludePatterns.find(hits.regex);

	const ranked = set.rules
		.map((rule) => {
			const parts = partsOf(rule, set, hits, folded, files);
			return {rule, parts, score: parts.reduce((total, {points}) => total + points, 0)};
		})
		.filter(({score}) => score > 0)
		.sort((a, b) => b.score - a.score || b.rule.priority - a.rule.priority);

	const matches: Scored[] = [];
	const dropped: Scored[] = [];
	const relatives: string[] = [];
	for (const {rule, parts, score} of ranked) {
		const [skill, exclusion] = [question.callable(rule.skill), exclusionOf(rule)];
		const why = [
			exclusion !== undefined && `excluded by "${exclusion}"`,
			skill === undefined && 'there is no such skill',
			score < set.threshold && `below the threshold of ${set.threshold}`,
			matches.length >= set.cap && `past the cap of ${set.cap}`,
		].find((reason) => reason !== false);
		(why ? dropped : matches).push({skill: skill ?? rule.skill, score, priority: rule.priority, parts, dropped: why});
		if (!why) relatives.push(...rule.relatedSkills);
	}
	const welcome = relatives.filter(
		(name) => !set.rules.some((rule) => rule.skill === name && exclusionOf(rule) !== undefined),
	);
	const related = [...new Set(welcome.flatMap((name) => question.callable(name) ?? []))].filter(
		(name) => !matches.some(({skill}) => skill === name),
	);
	return {matches, dropped, related, paths, skipped};
}

const shownReasons = 3;

/** What the hook tells the model: nothing at all when no skill matches. */
export function evaluationBlock({matches, related}: Evaluation, showReasons: boolean): string {
	if (matches.length === 0) return '';
	const why = ({parts}: Scored): string =>
		showReasons
			? `: ${parts
					.slice(0, shownReasons)
					.map(({reason}) => reason)
					.join(', ')}`
			: '';
	return [
		'[SKILL EVALUATION]',
		'This prompt matches the rules below. Call the Skill tool for each one that applies before you start.',
		...matches.map((match) => `- ${match.skill}${why(match)}`),
		...(related.length > 0 ? [`Related skills, to load only if needed: ${related.join(', ')}`] : []),
	].join('\n');
}
