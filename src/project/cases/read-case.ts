import {distance} from 'fastest-levenshtein';
import {inferredTag} from '../../core/case.ts';
import {unique} from '../../core/lists.ts';
import {nearest} from '../../core/problem.ts';
import {clip, garbledLine, notUnicode} from '../../core/text.ts';
import {asObject, objectsIn, stringsIn} from '../files/json-file.ts';
import {readHistory} from './formats/history-file.ts';
import {answerOrTruthIn, type Answer} from './labels/words.ts';
import {fieldsOf, spellingsOf, squash, truthOf, type Fields, type Key} from './spellings.ts';
import {itemsOf, limits, ParseError, textOf, toPlain, typedText, type Report, type Tree} from './tree.ts';
import type {Clues, Label, SkillPattern, WrittenCase} from './written-case.ts';

/** Rows that share what their file declares around them. */
export type CaseList = Pick<WrittenCase, 'skill' | 'unclear' | 'groupNames' | 'idRank'> & {
	readonly items: readonly Tree[];
	readonly own?: Answer;
	/** What the name or label of its group says, for the rows that have no label of their own. */
	readonly groupAnswer?: Answer;
	readonly tags?: readonly string[];
	/** An answer test, which expects its own skill when it has no label. */
	readonly graded?: boolean;
	/** It is not under one of the usual keys, so only labels or checks show that its rows are cases. */
	readonly isNested?: boolean;
};

export const labelKeys: readonly Key[] = ['expect', 'any', 'forbid', 'shouldTrigger', 'shouldNotTrigger'];
export const gradingKeys: readonly Key[] = ['graders', 'expectations', 'reference'];
export const noLabel: Label = {expect: [], any: [], forbid: [], none: false};
const ownKeys = ['prompt', 'expect', 'any', 'forbid', 'tags', 'id', 'history', 'graders'];
const settingKeys: readonly Key[] = ['model', 'maxTurns', 'timeout', 'tools'];

function namesOf(fields: Fields, key: Key): string[] {
	// Other tools write tags as {area: routing}.
	const valuesOf = (tree: Tree): Tree[] =>
		key === 'tags' && tree.kind === 'map' && !fields.isOurs
			? tree.entries.map(([, value]) => value).filter(({kind}) => kind === 'text')
			: [tree];
	const values = fields.all(key).flatMap(itemsOf).flatMap(valuesOf);
	return values.flatMap((tree) => {
		if (tree.kind === 'map' || tree.kind === 'list')
			throw new ParseError(tree.line, `"${spellingsOf(key)[0]}" must be a name or a list of names.`);
		const names = (textOf(tree) ?? '').split(tree.kind === 'text' && tree.isCell ? /[,;|\n]/ : ',');
		return names.map((name) => name.trim()).filter(Boolean);
	});
}

export function checkPrompt(prompt: string | undefined, line: number): string {
	const advice = 'Give it "prompt: …" as text, in double quotes if it contains ": " or starts with a symbol.';
	if (!prompt) throw new ParseError(line, `the case has no prompt. ${advice}`);
	if (prompt.length > limits.promptCharacters)
		throw new ParseError(line, `the prompt has over ${limits.promptCharacters} characters. Shorten it.`);
	if (garbledLine(prompt)) throw new ParseError(line, `the prompt ${notUnicode}`);
	return prompt;
}

function promptOf(tree: Tree | undefined, line: number, report: Report): string {
	if (tree?.kind === 'text' && tree.comment !== undefined && typedText(tree) === textOf(tree)) {
		const message = `YAML reads "${clip(tree.comment.trim(), 200)}" as a comment, so it is not part of the prompt. Put the prompt in double quotes, with or without it.`;
		report('comment-in-prompt', 'warning', tree.line, message);
	}
	return checkPrompt(typedText(tree), line);
}

// A key with nothing after it, or an empty cell, may just be unfinished.
function saysNothingFires(tree: Tree | undefined): boolean {
	if (tree?.kind === 'list') return tree.items.length === 0;
	return tree?.kind === 'text' ? tree.text === '' && !tree.isCell : tree?.kind === 'null' && tree.isTyped === true;
}

export function labelOf(fields: Fields, line: number, around: Pick<CaseList, 'own' | 'skill'>): Label {
	const [stated, excluded] = [fields.get('shouldTrigger'), namesOf(fields, 'shouldNotTrigger')];
	const word = textOf(stated);
	if (stated && (word === undefined ? stated.kind === 'list' || stated.kind === 'map' : !answerOrTruthIn(word))) {
		throw new ParseError(stated.line, `should_trigger is "${word ?? 'a list'}". Write true or false.`);
	}
	const isNegative = excluded.length === 1 ? truthOf(excluded[0] ?? '') : undefined;
	const implied = isNegative === undefined ? around.own && around.own === 'yes' : !isNegative;
	const fires = word === undefined ? implied : answerOrTruthIn(word) === 'yes';
	const names = namesOf(fields, 'expect');
	const none = names.some((name) => name.toLowerCase() === 'none');
	const [expect, any] = [none ? [] : names, namesOf(fields, 'any')];
	const forbid = [...namesOf(fields, 'forbid'), ...(isNegative === undefined ? excluded : [])];
	if (none && (names.length + any.length > 1 || fires === true))
		throw new ParseError(line, '"none" cannot be combined with an expected skill. Remove one of the two.');

	const label = {expect, any, forbid, none};
	if (fires === true) return {...label, own: expect.length + any.length > 0 ? undefined : 'yes'};
	if (fires === undefined) {
		const isEmpty = saysNothingFires(fields.get('expect')) && expect.length + any.length + forbid.length === 0;
		if (fields.isOurs) return {...label, none: none || isEmpty};
		return {...label, own: isEmpty || fields.get('expect')?.kind === 'null' ? 'quiet' : undefined};
	}
	// "Should not trigger" is about one skill: the one that the case is for, or else the one that it would expect.
	const isOther = around.skill !== undefined && !expect.includes(around.skill);
	return expect.length === 0 || isOther
		? {...label, own: none ? undefined : 'no'}
		: {...label, expect: [], forbid: [...forbid, ...expect]};
}

export function skillPatterns(graders: readonly unknown[]): SkillPattern[] {
	return graders.flatMap((grader) => {
		const {type, tool, input_match: pattern, min = '1', max} = grader as Record<string, unknown>;
		const wanted = max !== '0';
		if (type !== 'tool_used' || tool !== 'Skill' || (wanted && min === '0')) return [];
		return [{pattern: typeof pattern === 'string' ? pattern : undefined, wanted}];
	});
}

/** The skills that `skill-invocation` graders name under one of these keys of their `config`. */
function invoked(graders: readonly unknown[], keys: RegExp): string[] {
	return objectsIn(graders)
		.filter(({type}) => type === 'skill-invocation' || type === 'skill_invocation')
		.flatMap(({config}) => Object.entries(asObject(config) ?? {}))
		.flatMap(([key, names]) => (keys.test(key) ? stringsIn(names) : []));
}

/** The sentences of assertions and graders, which may be text or objects. */
export function checkTexts(checks: readonly unknown[]): string[] {
	return checks.flatMap((check) => {
		const {text, description, criteria} = asObject(check) ?? {text: check};
		return [text, description, criteria].filter((value) => typeof value === 'string');
	});
}

/** The fields of an answer test with no label. That is guessed later, when the skills are known. */
export function unlabelled(tags: readonly string[], clues: Clues): Pick<WrittenCase, 'own' | 'tags' | 'clues'> {
	return {own: 'yes', tags: unique([...tags, inferredTag]), clues: {...clues, names: [...clues.names, ...tags]}};
}

function checkKeys(fields: Fields, isLabelled: boolean, report: Report): void {
	if (fields.repeated) {
		const [key, {line}] = fields.repeated;
		throw new ParseError(line, `Duplicate key "${key}" in one case. Start the next case with "- ", or remove one.`);
	}
	// Other tools' files have their own keys, so there only a likely typo of a missing key is an error.
	const known = fields.isOurs
		? ownKeys
		: spellingsOf(...(fields.get('prompt') ? [] : ['prompt' as const]), ...(isLabelled ? [] : labelKeys));
	for (const [key, {line}] of fields.unknown.filter(([name]) => !/^_|^$/.test(name))) {
		const meant = nearest(key, known);
		const isTypo = meant && distance(squash(key), squash(meant)) <= (meant.length > 3 ? 2 : 1);
		if (isTypo) throw new ParseError(line, `Unknown key "${key}". Did you mean "${meant}"?`);
		if (fields.isOurs)
			report('unknown-case-key', 'warning', line, `Unknown key "${key}" ignored. Known: ${ownKeys.join(', ')}.`);
	}
}

/** How an answer test is run, under the names that a `claude plugin eval` suite uses. */
function settingsOf(fields: Fields): Record<string, unknown> {
	const settings: Record<string, unknown> = {};
	for (const key of settingKeys) {
		const [[name], tree] = [spellingsOf(key), fields.get(key)];
		if (name && tree && tree.kind !== 'null' && (tree.kind !== 'text' || textOf(tree))) settings[name] = toPlain(tree);
	}
	return settings;
}

/** One entry of a list of cases, in any spelling. */
export function readCase(tree: Tree, around: CaseList, report: Report): WrittenCase {
	const {line} = tree;
	const fields = fieldsOf(tree);
	const skill = textOf(fields.get('skill')) ?? around.skill;
	const label = labelOf(fields, line, {own: around.own, skill});
	const listed = fields.all('graders').flatMap(itemsOf);
	const graders = listed.filter(({kind}) => kind === 'map').map(toPlain);
	const patterns = skillPatterns(graders);
	const expect = [...label.expect, ...invoked(graders, /^required/)];
	const forbid = [...label.forbid, ...invoked(graders, /^(?:disallowed|forbidden)/)];
	const namesSkills = expect.length + label.any.length + forbid.length + patterns.length > 0;
	const isLabelled = namesSkills || label.none || label.own !== undefined || around.unclear !== undefined;
	checkKeys(fields, isLabelled, report);

	const promptTree = tree.kind === 'text' ? tree : (fields.all('prompt').find(textOf) ?? fields.get('prompt'));
	const prompt = promptOf(promptTree, line, report);
	const isGraded = fields.hasAny(gradingKeys);
	if (!isLabelled && (fields.hasAny(labelKeys) || !(isGraded || around.graded))) {
		const advice = 'Add "expect: <skill>" or "expect: none", or set should_trigger to true or false.';
		throw new ParseError(line, `the case does not say what should fire. ${advice}`);
	}
	const tags = unique([...namesOf(fields, 'tags'), ...(around.tags ?? [])]);
	const files = itemsOf(fields.get('files')).flatMap((file) => textOf(file) ?? (file.kind === 'map' ? '(inline)' : []));
	// A label is the author's word that the prompt alone decides. A guess has no such backing.
	const hasSetup = !isLabelled && fields.unknown.some(([key, {kind}]) => key === 'setup' && kind === 'map');
	const setup = hasSetup && around.isNested ? 'the files of its "setup"' : undefined;
	const expectations = fields.all('expectations').flatMap(itemsOf).map(toPlain);
	const texts = (key: Key): string[] => fields.all(key).flatMap((value) => textOf(value) ?? []);
	const [ids, reference] = [texts('id'), textOf(fields.get('reference'))];
	// Other tools say what kind of case it is under keys of their own.
	const kinds = fields.unknown.flatMap(([key, value]) =>
		/^_?(?:type|kind|label)$/i.test(key) ? (textOf(value) ?? []) : [],
	);
	const checks = [...checkTexts([...expectations, ...graders]), ...texts('remark')];
	return {
		id: ids[0],
		prompt,
		...readHistory(fields),
		line,
		...label,
		expect,
		forbid,
		...(isLabelled ? {tags} : unlabelled(tags, {names: [...ids, ...kinds], outcome: reference, checks})),
		skill,
		unclear: around.unclear,
		groupNames: around.groupNames,
		idRank: around.idRank,
		patterns,
		needs: files.length > 0 ? `input files (${files.slice(0, 3).join(', ')})` : setup,
		grading: isGraded ? {graders, expectations, reference, files, settings: settingsOf(fields)} : undefined,
	};
}
