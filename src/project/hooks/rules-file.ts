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
import {limits, lineFinder} from '../cases/tree.ts';
import {toLogicalPath} from '../claude-settings.ts';
import type {Collection} from '../files/collection.ts';
import type {Disk, Parsed} from '../files/disk.ts';

/** A variant's rules, and a function that scores a prompt as the hook would. */
export type Rules = {
	readonly file: string;
	readonly set: RuleSet;
	readonly problems: readonly Problem[];
	readonly score: (prompt: string, edited?: readonly string[]) => Evaluation;
};

function locateWarnings(id: ProblemId, content: Buffer, file: string, warnings: RuleSet['warnings']): Problem[] {
	if (warnings.length === 0) return [];
	const text = decodeText(content).replaceAll(/\r\n?/g, '\n');
	const lineOf = lineFinder(text);
	return warnings.slice(0, limits.problems).map(({near, message}) => {
		const line = lineOf(Math.max(0, text.indexOf(JSON.stringify(near))));
		return {id, severity: 'warning', file, line, message};
	});
}

function checkPattern(skill: string, pattern: string): RuleSet['warnings'] {
	try {
		compile(pattern);
		return [];
	} catch (error) {
		const cause = messageOf(error).replace(/^.*: /s, '');
		const advice = error instanceof PatternTooComplex ? error.advice : 'Escape or close the bracket.';
		const message = `${skill}: the pattern "${clip(pattern, 200)}" does not compile (${cause}), and never matches. ${advice}`;
		return [{near: pattern, message}];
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
	const problems = [
		...locateWarnings('rule-part-ignored', content, file, set.warnings),
		...locateWarnings('rule-pattern-invalid', content, file, broken),
	];
	return {value: set, problems: problems.slice(0, limits.problems)};
}

function noteUnread(disk: Disk, [first = '', ...others]: readonly string[]): void {
	for (const path of others) {
		const message = `the rules hook reads ${disk.name(first)} instead of this file.`;
		disk.problems.push({id: 'rules-not-read', severity: 'note', file: disk.name(path), message});
	}
}

function ruleFilesOf(files: readonly SnapshotFile[], pathOf: (name: string) => string): SnapshotFile[] {
	return ruleFiles.flatMap((name) => files.find(({path}) => path === pathOf(name)) ?? []);
}

// A plugin's rule files are collected with its other files, but a hook outside the plugin can read them too.
function checkPluginRules(files: Collection): string[] {
	const {disk} = files;
	const candidates = files.all().filter(({path}) => path.startsWith('plugins/') && path.endsWith('/skill-rules.json'));
	return unique(candidates.map(({path}) => path.split('/', 2).join('/'))).flatMap((folder) => {
		const present = ruleFilesOf(candidates, (name) => `${folder}/${name}`);
		const sources = present.map(({origin}) => resolve(disk.root, origin));
		noteUnread(disk, sources);
		for (const source of sources) disk.parse(source, parseRulesFile);
		return present.map(({path}) => path);
	});
}

/** Adds the rule files of a `.claude` folder, and returns their logical paths and those of the plugins' rule files. */
export function addRuleFiles(files: Collection, home: string): string[] {
	const present = ruleFiles.filter((name) => files.disk.has(join(home, name)));
	const sources = present.map((name) => join(home, name));
	noteUnread(files.disk, sources);
	const own = present.flatMap((name) => {
		const file = files.disk.parse(join(home, name), parseRulesFile);
		return file ? files.add(join(home, name), toLogicalPath(`.claude/${name}`), 'hook', file) : [];
	});
	return [...own, ...checkPluginRules(files)];
}

function findRuleFile({files, plugins}: Snapshot, only?: string): {found?: SnapshotFile; plugin?: string} {
	const [own] = only === undefined ? ruleFilesOf(files, (name) => toLogicalPath(`.claude/${name}`)) : [];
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
		.map((name) => ({
			near: name,
			message: `a rule names "${name}", which is not a skill of this project, so it is not suggested.${didYouMean(name, names)}`,
		}));
	return {
		file: found.origin,
		set,
		problems: locateWarnings('rule-skill-unknown', found.content, found.origin, unknown),
		score: (prompt, edited = []) => evaluate(set, {prompt, root, edited, callable}),
	};
}
