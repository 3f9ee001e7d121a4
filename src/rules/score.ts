import {unique} from '../core/lists.ts';
import {fold, hasKeyword} from './keywords.ts';
import {matchesGlob, pathsIn} from './paths.ts';
import {runGuarded} from './regex-timeout.ts';
import {compile, plain, regexLists, type ListName, type Rule, type RuleSet, type Weights} from './rule-set.ts';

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
	/** Patterns that were tried, but did not compile or took too long. */
	readonly skipped: readonly string[];
};

export type ScoreInput = {
	readonly prompt: string;
	readonly root: string;
	readonly edited: readonly string[];
	/** The name under which a rule's skill can be called, or undefined if there is none. */
	readonly callable: (name: string) => string | undefined;
};

type File = {readonly path: string; readonly label: string; readonly owners: ReadonlyMap<string, string>};

type Hits = {
	readonly isWord: (keyword: string) => boolean;
	readonly regex: (pattern: string) => boolean;
	/** The paths that each glob matches, for those that match any. */
	readonly globs: ReadonlyMap<string, readonly string[]>;
	readonly skipped: readonly string[];
};

// The hook ends before V8 has optimised anything, and there forEach is several times as fast as flatMap.
function distinctIn(rules: readonly Rule[], lists: readonly ListName[]): string[] {
	const distinct = new Set<string>();
	const add = (text: string): unknown => distinct.add(text);
	lists.forEach((list) => rules.forEach((rule) => rule[list].forEach(add)));
	return [...distinct];
}

function tryPatterns({rules}: RuleSet, prompt: string, paths: readonly string[]): Hits {
	const [text, folded] = [plain(prompt), fold(prompt)];
	const likely = likelyRegexes(distinctIn(rules, regexLists), text);
	const globsToTry =
		paths.length === 0 ? [] : likelyGlobs(distinctIn(rules, ['pathPatterns', 'pathExclusions']), paths);
	const globs = new Map<string, readonly string[]>();
	const tryGlob = (glob: string): boolean => {
		const matched = paths.filter((path) => matchesGlob(path, glob));
		if (matched.length > 0) globs.set(glob, matched);
		return matched.length > 0;
	};
	const results = runGuarded([
		...likely.map((pattern) => () => compile(pattern).test(text)),
		...globsToTry.map((glob) => () => tryGlob(glob)),
	]);
	const hits = new Set(likely.filter((_pattern, index) => results[index] === true));
	const skipped = [...likely, ...globsToTry].flatMap((pattern, index) => {
		const cause = results[index] === 'slow' ? 'took too long' : 'does not compile';
		// The hook prints this text, so it must not be reworded.
		return typeof results[index] === 'string' ? [`the pattern "${pattern}" ${cause}, and was ignored`] : [];
	});
	return {isWord: (keyword) => hasKeyword(folded, keyword), regex: (pattern) => hits.has(pattern), globs, skipped};
}

// The deepest mapped folder owns a path. Returns that folder by skill.
function ownersOf({directories}: RuleSet, path: string): File['owners'] {
	const inside = `${path.toLowerCase()}/`;
	const around = directories.filter(({folder}) => inside.startsWith(`${folder.toLowerCase()}/`));
	const deepest = around.reduce((most, {folder}) => Math.max(most, folder.length), 0);
	const owners = around.filter(({folder}) => folder.length === deepest);
	return new Map(owners.reverse().map(({skill, folder}) => [skill, folder]));
}

function partsOf(rule: Rule, weights: Weights, {isWord, regex, globs}: Hits, files: readonly File[]): Part[] {
	const parts: Part[] = [];
	const add = (points: number, label: string, found: readonly string[] | string | undefined): void => {
		if (found === undefined || found.length === 0) return;
		for (const text of new Set([found].flat())) parts.push({reason: `${label} "${text}"`, points});
	};
	add(weights.keyword, 'keyword', rule.keywords.filter(isWord));
	add(weights.keywordPattern, 'pattern', rule.keywordPatterns.filter(regex));
	add(weights.intentPattern, 'intent', rule.intentPatterns.find(regex));
	add(weights.contextPattern, 'context', rule.contextPatterns.filter(isWord));
	let byFolder: Part | undefined;
	for (const {path, label, owners} of files) {
		const fits = (glob: string): boolean => globs.get(glob)?.includes(path) ?? false;
		if (rule.pathExclusions.some(fits)) continue;
		add(weights.pathPattern, `${label} ${path} matches`, rule.pathPatterns.find(fits));
		const folder = owners.get(rule.skill);
		if (folder !== undefined)
			byFolder ??= {reason: `${label} ${path} is in ${folder}/`, points: weights.directoryMatch};
	}
	if (byFolder) parts.push(byFolder);
	add(weights.contentPattern, 'content', rule.contentPatterns.find(regex));
	return parts;
}

/** Scores a prompt against every rule. Ties go to the higher priority, and then to the earlier rule. */
export function evaluate(set: RuleSet, input: ScoreInput): Evaluation {
	const named = pathsIn(input.prompt, input.root);
	const files = [
		...named.map((path) => ({path, label: 'path'})),
		...input.edited.filter((path) => !named.includes(path)).map((path) => ({path, label: 'edited file'})),
	].map(({path, label}): File => ({path, label, owners: ownersOf(set, path)}));
	const paths = files.map(({path}) => path);
	const hits = tryPatterns(set, input.prompt, paths);
	const exclusionOf = (rule: Rule): string | undefined => rule.excludePatterns.find(hits.regex);

	const ranked = set.rules
		.map((rule) => {
			const parts = partsOf(rule, set.weights, hits, files);
			return {rule, parts, score: parts.reduce((total, {points}) => total + points, 0)};
		})
		.filter(({score}) => score > 0)
		.sort((a, b) => b.score - a.score || b.rule.priority - a.rule.priority);

	const matches: Scored[] = [];
	const dropped: Scored[] = [];
	const relatedNames = new Set<string>();
	for (const {rule, parts, score} of ranked) {
		const [skill, exclusion] = [input.callable(rule.skill), exclusionOf(rule)];
		const why = [
			exclusion !== undefined && `excluded by "${exclusion}"`,
			skill === undefined && 'there is no such skill',
			score < set.threshold && `below the threshold of ${set.threshold}`,
			matches.length >= set.cap && `past the cap of ${set.cap}`,
		].find((reason) => reason !== false);
		(why ? dropped : matches).push({skill: skill ?? rule.skill, score, priority: rule.priority, parts, dropped: why});
		if (!why) for (const name of rule.relatedSkills) relatedNames.add(name);
	}
	const excluded = new Set(set.rules.filter((rule) => exclusionOf(rule) !== undefined).map(({skill}) => skill));
	const allowed = [...relatedNames].filter((name) => !excluded.has(name));
	const matched = new Set(matches.map(({skill}) => skill));
	const related = unique(allowed.flatMap((name) => input.callable(name) ?? [])).filter((name) => !matched.has(name));
	return {matches, dropped, related, paths, skipped: hits.skipped};
}

const shownReasons = 3;

/** What the hook tells the model: nothing at all when no skill matches. */
export function evaluationBlock({matches, related}: Evaluation, showReasons: boolean): string {
	if (matches.length === 0) return '';
	const why = ({parts}: Scored): string => {
		const reasons = parts.slice(0, shownReasons).map(({reason}) => reason);
		return showReasons ? `: ${reasons.join(', ')}` : '';
	};
	return [
		'[SKILL EVALUATION]',
		'This prompt matches the rules below. Call the Skill tool for each one that applies before you start.',
		...matches.map((match) => `- ${match.skill}${why(match)}`),
		...(related.length > 0 ? [`Related skills, to load only if needed: ${related.join(', ')}`] : []),
	].join('\n');
}
