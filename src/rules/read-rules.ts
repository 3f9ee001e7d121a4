// Validated without zod, whose startup alone would exceed the hook's time budget.
import {parse} from 'jsonc-parser';
import {decodeText, garbledLine, notUnicode, parseJson, withSlashes} from '../core/text.ts';
import {findJsonError, maxJsonDepth, nestingAdvice} from './json-error.ts';
import {defaultWeights, listNames, type ListName, type Rule, type RuleSet, type Weights} from './rule-set.ts';

/** `foreign` is set for valid JSON that is not a rules file. The hook prints `message`, so do not reword it. */
export type RulesError = {readonly line: number; readonly message: string; readonly foreign?: boolean};

type Fields = ReadonlyMap<string, unknown>;
type Warnings = RuleSet['warnings'][number][];

const priorities: Readonly<Record<string, number>> = {critical: 10, high: 8, medium: 5, low: 2};
const defaultPriority = 5;
const defaultCap = 5;
const sections = ['triggers', 'prompttriggers', 'filetriggers'];
const listsByKey = new Map(listNames.map((name) => [name.toLowerCase(), name]));

function isMap(value: unknown): value is Record<string, unknown> {
	return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function entriesOf(value: unknown): [string, unknown][] {
	return isMap(value) ? Object.entries(value) : [];
}

// "intent_patterns" and "IntentPatterns" are one key.
function fieldsOf(value: unknown): Fields {
	return new Map(entriesOf(value).map(([key, inner]) => [key.toLowerCase().replaceAll(/[-_ ]/g, ''), inner]));
}

function numberOf(value: unknown, name: string, fallback: number, warnings: Warnings): number {
	const number =
		typeof value === 'string' && value.trim() !== ''
			? (priorities[value.trim().toLowerCase()] ?? Number(value))
			: value;
	if (typeof number === 'number' && Number.isFinite(number)) return number;
	const message = `"${name}" is ${JSON.stringify(value)}, so ${fallback} is used. Write a number.`;
	if (value !== undefined && value !== null) warnings.push({near: name, message});
	return fallback;
}

function isText(value: unknown): value is string {
	return typeof value === 'string' && value.trim() !== '';
}

function textsOf(value: unknown, near: string, name: string, warnings: Warnings): string[] {
	const items: unknown[] = Array.isArray(value) ? value : value === null ? [] : [value];
	const texts = items.filter((item) => typeof item === 'string' || typeof item === 'number').map(String);
	if (texts.length < items.length)
		warnings.push({near, message: `${near}: "${name}" has a value that is not text, which is ignored.`});
	return texts.filter(isText);
}

function readDirectories(value: unknown, owner?: string): RuleSet['directories'] {
	const asText = (folder: unknown): string => (typeof folder === 'string' ? folder : JSON.stringify(folder));
	const pairs = Array.isArray(value) ? value.map((folder) => [asText(folder), owner] as const) : entriesOf(value);
	return pairs.flatMap(([written, skills]) => {
		const folder = withSlashes(written.trim())
			.replace(/^\.?\//, '')
			.replace(/(?<!\/)\/+\**$/, '');
		return [skills].flat().flatMap((skill) => (isText(skill) ? [{folder, skill: skill.trim()}] : []));
	});
}

function readRule(skill: string, own: Fields, warnings: Warnings): {rule: Rule; directories: RuleSet['directories']} {
	const lists = Object.fromEntries(listNames.map((name) => [name, [] as string[]])) as Record<ListName, string[]>;
	const rule = {...lists, skill, priority: numberOf(own.get('priority'), 'priority', defaultPriority, warnings)};
	let directories: RuleSet['directories'] = [];
	const ignoreKey = (key: string, why: string): void =>
		void warnings.push({near: skill, message: `${skill}: "${key}" is ignored. ${why}`});
	const read = (fields: Fields): void =>
		fields.forEach((value, key) => {
			const list = listsByKey.get(key);
			if (list) rule[list] = rule[list].concat(textsOf(value, skill, list, warnings));
			else if (key === 'directorymappings') directories = directories.concat(readDirectories(value, skill));
			else if (sections.includes(key)) {
				if (isMap(value)) read(fieldsOf(value));
				else if (value !== null) ignoreKey(key, 'Write it as {"keywords": […]}.');
			} else if (fields === own ? /trig|keyword/.test(key) : !/comment|description|createonly|note/.test(key))
				ignoreKey(key, `Unknown trigger type. Known: ${listNames.join(', ')}.`);
		});
	read(own);
	// In a list of globs, "!" excludes paths. As a pattern of its own it would match nearly every path.
	rule.pathExclusions = rule.pathExclusions.concat(rule.pathPatterns.filter(isNegated).map((glob) => glob.slice(1)));
	rule.pathPatterns = rule.pathPatterns.filter((glob) => !isNegated(glob));
	return {rule, directories};
}

function isNegated(glob: string): boolean {
	return glob.startsWith('!') && !glob.startsWith('!(');
}

function hasTriggers(fields: Fields): boolean {
	return [...fields].some(([key, value]) =>
		sections.includes(key) ? isMap(value) : listsByKey.has(key) || key === 'directorymappings',
	);
}

// Rules are in a map or a list under "skills", or at the top level.
function namedRules(document: unknown, warnings: Warnings): [string, Fields][] {
	const under = fieldsOf(document).get('skills');
	const holder = under ?? document;
	if (Array.isArray(holder)) {
		return holder.map(fieldsOf).flatMap((fields, index): [string, Fields][] => {
			const name = fields.get('name') ?? fields.get('skill');
			if (typeof name !== 'string')
				warnings.push({near: 'skills', message: `rule ${index + 1} has no "name", and is ignored.`});
			return typeof name === 'string' ? [[name.trim(), fields]] : [];
		});
	}
	const named = entriesOf(holder)
		.filter(([name]) => !name.startsWith('_'))
		.map(([name, rule]): [string, Fields] => [name.trim(), fieldsOf(rule)]);
	if (under === undefined)
		return named.filter(
			([name, fields]) => !/^(?:config|scoring|directoryMappings)$/i.test(name) && hasTriggers(fields),
		);
	const isEmpty = (entry: [string, Fields]): boolean => entry[1].size === 0;
	for (const near of isMap(under) ? named.filter(isEmpty).map(([name]) => name) : ['skills'])
		warnings.push({near, message: `"${near}" has no rule. A rule is "<name>": {"triggers": {"keywords": […]}}.`});
	return named.filter((entry) => !isEmpty(entry));
}

function fitsDepth(value: unknown, levels: number): boolean {
	if (typeof value !== 'object' || value === null) return true;
	return levels > 0 && Object.values(value).every((inner) => fitsDepth(inner, levels - 1));
}

function parseLeniently(text: string): {document: unknown} | RulesError {
	if (text.trim() === '') return {line: 1, message: 'is empty. Write {"skills": {}} to begin with.'};
	const strict = parseJson(text);
	// Walking the value takes the hook much less time than scanning the text again.
	if (strict !== undefined && fitsDepth(strict, maxJsonDepth)) return {document: strict};
	const error = findJsonError(text, {allowTrailingComma: true});
	if (!error) return {document: parse(text) as unknown};
	const advice = error.isSyntax ? 'Fix this line; in a pattern, write each backslash twice.' : nestingAdvice;
	return {line: error.line, message: `${error.fault}. ${advice}`};
}

export function readRules(content: Buffer): RuleSet | RulesError {
	const text = decodeText(content);
	const garbled = garbledLine(text);
	const parsed = garbled ? {line: garbled, message: notUnicode} : parseLeniently(text);
	if (!('document' in parsed)) return parsed;
	const warnings: Warnings = [];
	const top = fieldsOf(parsed.document);
	const read = namedRules(parsed.document, warnings).map(([name, fields]) => readRule(name, fields, warnings));
	const directories = readDirectories(top.get('directorymappings')).concat(read.flatMap((one) => one.directories));
	if (read.length + directories.length === 0 && !top.has('skills')) {
		const names = entriesOf(parsed.document).map(([key]) => key);
		const keys = names.slice(0, 6).join(', ') || 'none';
		return {
			line: 1,
			foreign: true,
			message: `holds no skill rules: it has no "skills", and none of its keys (${keys}) has triggers. Write {"skills": {"<name>": {"triggers": {"keywords": […]}}}}.`,
		};
	}
	const rules = read.map(({rule}) => rule);
	const ruled = new Set(rules.map(({skill}) => skill));
	for (const skill of new Set(directories.map((mapping) => mapping.skill)))
		if (!ruled.has(skill)) rules.push(readRule(skill, new Map(), warnings).rule);

	const [config, scoring] = [fieldsOf(top.get('config')), fieldsOf(top.get('scoring'))];
	const weights = Object.entries(defaultWeights).map(([name, weight]) => [
		name,
		numberOf(scoring.get(name.toLowerCase()), name, weight, warnings),
	]);
	return {
		rules,
		directories,
		weights: Object.fromEntries(weights) as Weights,
		threshold: numberOf(config.get('minconfidencescore'), 'minConfidenceScore', 0, warnings),
		cap: numberOf(config.get('maxskillstoshow'), 'maxSkillsToShow', defaultCap, warnings),
		showReasons: !/^(?:false|no|0)$/i.test(JSON.stringify(config.get('showmatchreasons') ?? true).replaceAll('"', '')),
		warnings,
	};
}
