import {join, resolve} from 'node:path';
import {unique} from '../../core/lists.ts';
import {indexNames} from '../../core/names.ts';
import type {ProblemId} from '../../core/problem-kinds.ts';
import {didYouMean, messageOf, type Problem} from '../../core/problem.ts';
import type {Snapshot, SnapshotFile} from '../../core/snapshot.ts';
import {clip, decodeText} from '../../core/text.ts';
import {readRules} from '../../rules/read-rules.ts';
import {compile, PatternTooComplex, regexLists, ruleFiles, type RuleSet} from '../../rules/rule-set.ts';
import {evaluate, type Evaluation} from '../../rules/score.ts';
import {limits} from '../cases/tree.ts';
import {toLogicalPath} from '../claude-settings.ts';
import type {Collection} from '../files/collection.ts';
import {locate, type NearProblem, type Parsed} from '../files/disk.ts';

/** A variant's rules, and a function that scores a prompt as the hook would. */
export type Rules = {
	readonly file: string;
	readonly set: RuleSet;
	readonly problems: readonly Problem[];
	readonly score: (prompt: string, edited?: readonly string[]) => Evaluation;
};

function warningAt(id: ProblemId, {near, message}: RuleSet['warnings'][number]): NearProblem {
	return {id, severity: 'warning', near: JSON.stringify(near), message};
}

function checkPattern(skill: string, pattern: string): NearProblem[] {
	try {
		compile(pattern);
		return [];
	} catch (error) {
		const cause = messageOf(error).replace(/^.*: /s, '');
		const advice = error instanceof PatternTooComplex ? error.advice : 'Escape or close the bracket.';
		const message = `${skill}: the pattern "${clip(pattern, 200)}" does not compile (${cause}), and never matches. ${advice}`;
		return [warningAt('rule-pattern-invalid', {near: pattern, message})];
	}
}

function parseRulesFile(content: Buffer, file: string): Parsed<RuleSet | undefined> {
	const set = readRules(content);
	if ('message' in set) {
		const {foreign, line, message} = set;
		const id = foreign ? 'rules-other-format' : 'rules-invalid';
		return {value: undefined, problems: [{id, severity: foreign ? 'warning' : 'error', file, line, message}]};
	}
	const broken = set.rules.flatMap((rule) =>
		regexLists.flatMap((list) => rule[list]).flatMap((pattern) => checkPattern(rule.skill, pattern)),
	);
	const ignored = set.warnings.map((warning) => warningAt('rule-part-ignored', warning));
	return {value: set, problems: locate(file, decodeText(content), [...ignored, ...broken])};
}

function ownPath(name: string): string {
	return toLogicalPath(`.claude/${name}`);
}

function ruleFilesOf(files: readonly SnapshotFile[], pathOf: (name: string) => string): SnapshotFile[] {
	return ruleFiles.flatMap((name) => files.find(({path}) => path === pathOf(name)) ?? []);
}

/** Adds the rule files of a `.claude` folder, and returns their logical paths and those of the plugins' rule files. */
export function addRuleFiles(files: Collection, home: string): string[] {
	const {disk} = files;
	for (const name of ruleFiles) {
		const file = disk.parse(join(home, name), parseRulesFile);
		if (file) files.add(join(home, name), ownPath(name), 'hook', file);
	}
	// A plugin's rule files are collected with its other files, but a hook outside the plugin can read them too.
	const all = files.all().filter(({path}) => path.endsWith('/skill-rules.json'));
	const plugins = unique(all.flatMap(({path}) => /^plugins\/[^/]+\//.exec(path)?.[0] ?? []));
	const groups = [ruleFilesOf(all, ownPath), ...plugins.map((folder) => ruleFilesOf(all, (name) => folder + name))];
	return groups.flatMap((present) =>
		present.map(({path, origin}, index) => {
			const message = `the rules hook reads ${present[0]?.origin} instead of this file.`;
			if (index > 0) disk.problems.push({id: 'rules-not-read', severity: 'note', file: origin, message});
			if (path.startsWith('plugins/')) disk.parse(resolve(disk.root, origin), parseRulesFile);
			return path;
		}),
	);
}

function findRuleFile({files: all, plugins}: Snapshot, only?: string): {found?: SnapshotFile; plugin?: string} {
	const files = all.filter(({path}) => path.endsWith('/skill-rules.json'));
	const [own] = only === undefined ? ruleFilesOf(files, ownPath) : [];
	if (own) return {found: own};
	const inPlugins = plugins
		.filter(({name}) => only === undefined || name === only)
		.flatMap(({name: plugin, folder}) =>
			ruleFilesOf(files, (name) => `${folder}/${name}`).map((found) => ({found, plugin})),
		);
	return inPlugins[0] ?? {};
}

/** The rules that the hook reads: in the plugin `only`, that plugin's; elsewhere the project's, or else the first plugin's. */
export function rulesOf(snapshot: Snapshot, root: string, only?: string): Rules | undefined {
	const {skills} = snapshot;
	const {found, plugin} = findRuleFile(snapshot, only);
	const set = found && readRules(found.content);
	if (!found || !set || 'message' in set) return undefined;

	const lookUp = indexNames(skills);
	// Rules can be tested even in a project with no skills.
	const callable = (name: string): string | undefined =>
		skills.length === 0 ? name : ((plugin && lookUp(`${plugin}:${name}`)[0]) ?? lookUp(name)[0]);
	const named = new Set(set.rules.flatMap(({skill, relatedSkills}) => [skill, ...relatedSkills]));
	const names = skills.map((skill) => skill.name);
	const unknown = [...named]
		.filter((name) => callable(name) === undefined)
		.slice(0, limits.problems)
		.map((name) => {
			const message = `a rule names "${name}", which is not a skill of this project, so it is not suggested.${didYouMean(name, names)}`;
			return warningAt('rule-skill-unknown', {near: name, message});
		});
	return {
		file: found.origin,
		set,
		problems: locate(found.origin, decodeText(found.content), unknown),
		score: (prompt, edited = []) => evaluate(set, {prompt, root, edited, callable}),
	};
}
