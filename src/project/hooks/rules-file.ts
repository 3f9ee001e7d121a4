import {join} from 'node:path';
import {decodeText} from '../../core/decode.ts';
import {indexNames} from '../../core/names.ts';
import {didYouMean, messageOf, type Problem} from '../../core/problem.ts';
import {type Snapshot} from '../../core/snapshot.ts';
import {clip} from '../../core/text.ts';
import {PatternTooComplex} from '../../rules/complexity.ts';
import {matchesGlob} from '../../rules/globs.ts';
import {readRules} from '../../rules/read-rules.ts';
import {compile, regexLists, ruleFiles, type RuleSet} from '../../rules/rule-set.ts';
import {evaluate, type Evaluation} from '../../rules/score.ts';
import {limits} from '../cases/limits.ts';
import {lineFinder} from '../cases/tree.ts';
import type {Collection} from '../files/collection.ts';
import type {Parsed} from '../files/disk.ts';
import {toLogicalPath} from '../claude-folder.ts';

/** A variant's rules, and a function that scores a prompt as the hook would. */
export type Rules = {
	readonly file: string;
	readonly set: RuleSet;
	readonly problems: readonly Problem[];
	readonly score: (prompt: string, edited?: readonly string[]) => Evaluation;
};

function locateWarnings(content: Buffer, file: string, warnings: RuleSet['warnings']): Problem[] {
	if (warnings.length === 0) return [];
	const text = decodeText(content).replaceAll(/\r\n?/g, '\n');
	const lineOf = lineFinder(text);
	return warnings.slice(0, limits.problems).map(({near, message}) => ({
		severity: 'warning',
		file,
		line: lineOf(Math.max(0, text.indexOf(JSON.stringify(near)))),
		message,
	}));
}

function parseRulesFile(content: Buffer, file: string): Parsed<RuleSet | undefined> {
	const set = readRules(content);
	if ('message' in set)
		return {
			value: undefined,
			problems: [{severity: set.foreign ? 'warning' : 'error', file, line: set.line, message: set.message}],
		};
	const broken = set.rules.flatMap((rule) =>
		regexLists
			.flatMap((list) => rule[list])
			.flatMap((pattern) => {
				try {
					compile(pattern);
					return [];
				} catch (error) {
					const cause = messageOf(error).replace(/^.*: /s, '');
					const advice = error instanceof PatternTooComplex ? error.advice : 'Escape or close the bracket.';
					return [
						{
							near: pattern,
							message: `${rule.skill}: the pattern "${clip(pattern, 200)}" does not compile (${cause}), and never matches. ${advice}`,
						},
					];
				}
			}),
	);
	return {
		value: set,
		problems: locateWarnings(content, file, [...set.warnings, ...broken]),
	};
}

/** Adds the rule files of a `.claude` folder, and returns their logical paths. */
export function addRuleFiles(files: Collection, home: string): string[] {
	const present = ruleFiles.filter((name) => files.disk.has(join(home, name)));
	for (const name of present.slice(1))
		files.disk.report('note', join(home, name), `the rules hook reads ${present[0]} instead of this file.`);
	return present.flatMap((name) => {
		const file = files.disk.parse(join(home, name), parseRulesFile);
		return file ? files.add(join(home, name), toLogicalPath(`.claude/${name}`), 'hook', file) : [];
	});
}

export function rulesOf({files, skills}: Snapshot, root: string): Rules | undefined {
	const found = ruleFiles
		.map((name) => files.find(({path}) => path === toLogicalPath(`.claude/${name}`)))
		.find(Boolean);
	const set = found && readRules(found.content);
	if (!found || !set || 'message' in set) return undefined;

	const lookUp = indexNames(skills);
	// Rules can be tested even in a project with no skills.
	const callable = (name: string): string | undefined => (skills.length === 0 ? name : lookUp(name)[0]);
	const named = new Set(set.rules.flatMap(({skill, relatedSkills}) => [skill, ...relatedSkills]));
	const names = skills.map((skill) => skill.name);
	const unknown = [...named]
		.filter((name) => lookUp(name).length === 0)
		.slice(0, limits.problems)
		.map((name) => ({
			near: name,
			message: `a rule names "${name}", which is not a skill of this project, so it is not suggested.${didYouMean(name, names)}`,
		}));
	return {
		file: found.origin,
		set,
		problems: locateWarnings(found.content, found.origin, unknown),
		score: (prompt, edited = []) => evaluate(set, {prompt, root, edited, callable, matchesGlob}),
	};
}
