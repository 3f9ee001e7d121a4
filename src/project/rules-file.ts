import {join} from 'node:path';
import {decodeText} from '../core/decode.ts';
import {indexNames} from '../core/names.ts';
import {didYouMean, messageOf, type Problem} from '../core/problem.ts';
import {workFolder, type Snapshot} from '../core/snapshot.ts';
import {lineAt} from '../core/text.ts';
import {matchesGlob} from '../rules/globs.ts';
import {readRules} from '../rules/read-rules.ts';
import {compile, regexLists, ruleFiles, type RuleSet} from '../rules/rule-set.ts';
import {evaluate, type Evaluation} from '../rules/score.ts';
import type {Collection} from './collection.ts';
import type {Parsed} from './disk.ts';

/** A variant's rules, with what it takes to score a prompt as the hook would. */
export type Rules = {
	readonly file: string;
	readonly set: RuleSet;
	readonly problems: readonly Problem[];
	readonly score: (prompt: string, edited?: readonly string[]) => Evaluation;
};

function warningNear(text: string, file: string, near: string, message: string): Problem {
	return {severity: 'warning', file, line: lineAt(text, Math.max(0, text.indexOf(JSON.stringify(near)))), message};
}

function parseRulesFile(content: Buffer, file: string): Parsed<RuleSet | undefined> {
	const set = readRules(content);
	if ('message' in set)
		return {
			value: undefined,
			problems: [{severity: set.foreign ? 'warning' : 'error', file, line: set.line, message: set.message}],
		};
	const text = decodeText(content);
	const broken = set.rules.flatMap((rule) =>
		regexLists
			.flatMap((list) => rule[list])
			.flatMap((pattern) => {
				try {
					compile(pattern);
					return [];
				} catch (error) {
					const cause = messageOf(error).replace(/^.*: /s, '');
					return [
						{
							near: pattern,
							message: `${rule.skill}: the pattern "${pattern}" does not compile (${cause}), and never matches. Escape or close the bracket.`,
						},
					];
				}
			}),
	);
	return {
		value: set,
		problems: [...set.flaws, ...broken].map(({near, message}) => warningNear(text, file, near, message)),
	};
}

/** Stages the rule files under a `.claude` folder, and returns their places. */
export function addRuleFiles(files: Collection, home: string): string[] {
	const present = ruleFiles.filter((name) => files.disk.has(join(home, name)));
	for (const name of present.slice(1))
		files.disk.report('note', join(home, name), `the rules hook reads ${present[0]} instead of this file.`);
	return present.flatMap((name) => {
		const file = files.disk.parse(join(home, name), parseRulesFile);
		return file ? files.add(join(home, name), `${workFolder}/.claude/${name}`, 'hook', file) : [];
	});
}

export function rulesOf({files, skills}: Snapshot, root: string): Rules | undefined {
	const found = ruleFiles.map((name) => files.find(({path}) => path === `${workFolder}/.claude/${name}`)).find(Boolean);
	const set = found && readRules(found.content);
	if (!found || !set || 'message' in set) return undefined;

	const lookUp = indexNames(skills);
	// Rules that lie apart from any skill can still be tried.
	const callable = (name: string): string | undefined => (skills.length === 0 ? name : lookUp(name)[0]);
	const named = new Set(set.rules.flatMap(({skill, relatedSkills}) => [skill, ...relatedSkills]));
	const problems = [...named]
		.filter((name) => lookUp(name).length === 0)
		.map((name) => {
			const hint = didYouMean(
				name,
				skills.map((skill) => skill.name),
			);
			return warningNear(
				decodeText(found.content),
				found.origin,
				name,
				`a rule names "${name}", which is no skill of this project, so it is not suggested.${hint}`,
			);
		});
	return {
		file: found.origin,
		set,
		problems,
		score: (prompt, edited = []) => evaluate(set, {prompt, root, edited, callable, matchesGlob}),
	};
}
