// Checked by hand rather than with zod, whose start-up alone would use up the hook's time.
import {parse, printParseErrorCode, type ParseError} from 'jsonc-parser';
import {decodeText} from '../core/decode.ts';
import {lineAt, parseJson} from '../core/text.ts';
import {defaultWeights, listNames, type ListName, type Rule, type RuleSet, type Weights} from './rule-set.ts';

/** `foreign` is set when the file is sound, but of some other kind. */
export type Refusal = {readonly line: number; readonly message: string; readonly foreign?: boolean};

type Fields = ReadonlyMap<string, unknown>;
type Flaws = RuleSet['flaws'][number][];

const priorities: Readonly<Record<string, number>> = {critical: 10, high: 8, medium: 5, low: 2};
const defaultPriority = 5;
const defaultCap = 5;
const sections = ['triggers', 'prompttriggers', 'filetriggers'];
const listKeys = listNames.map((name) => [name, name.toLowerCase()] as const);
const triggerKeys = new Set([...sections, ...listKeys.map(([, key]) => key), 'directorymappings']);

function entriesOf(value: unknown): [string, unknown][] {
	return typeof value === 'object' && value !== null && !Array.isArray(value) ? Object.entries(value) : [];
}

// "intent_patterns" and "IntentPatterns" are one key.
function fieldsOf(value: unknown): Fields {
	return new Map(entriesOf(value).map(([key, field]) => [key.toLowerCase().replaceAll(/[-_ ]/g, ''), field]));
}

function numberOf(value: unknown, name: string, fallback: number, flaws: Flaws): number {
	const number =
		typeof value === 'string' && value.trim() !== ''
			? (priorities[value.trim().toLowerCase()] ?? Number(value))
			: value;
	if (typeof number === 'number' && Number.isFinite(number)) return number;
	if (value !== undefined && value !== null)
		flaws.push({near: name, message: `"${name}" is ${JSON.stringify(value)}, so ${fallback} is used. Write a number.`});
	return fallback;
}

function textsOf(value: unknown, near: string, name: string, flaws: Flaws): string[] {
	const items: unknown[] = Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
	const texts = items.filter((item) => typeof item === 'string' || typeof item === 'number').map(String);
	if (texts.length < items.length)
		flaws.push({near, message: `${near}: "${name}" holds something that is not text, which is passed over.`});
	return texts.filter((text) => text.trim() !== '');
}

function readDirectories(value: unknown, owner?: string): RuleSet['directories'] {
	const pairs = Array.isArray(value)
		? value.map((folder): [string, unknown] => [String(folder), owner])
		: entriesOf(value);
	return pairs.flatMap(([folder, skills]) =>
		[skills].flat().flatMap((skill) =>
			typeof skill === 'string'
				? [
						{
							folder: folder
								.trim()
								.replaceAll('\\', '/')
								.replace(/^\.?\/|\/+$/g, ''),
							skill: skill.trim(),
						},
					]
				: [],
		),
	);
}

function readRule(skill: string, own: Fields, flaws: Flaws): {rule: Rule; directories: RuleSet['directories']} {
	const parts = [own, ...sections.flatMap((section) => (own.has(section) ? [fieldsOf(own.get(section))] : []))];
	for (const key of parts.slice(1).flatMap((part) => [...part.keys()])) {
		if (!triggerKeys.has(key) && !/comment|description|createonly|note/.test(key)) {
			flaws.push({
				near: skill,
				message: `${skill}: "${key}" is no kind of trigger, and is passed over. Known: ${listNames.join(', ')}.`,
			});
		}
	}
	const lists = listKeys.map(([name, key]) => [
		name,
		parts.flatMap((part) => textsOf(part.get(key), skill, name, flaws)),
	]);
	return {
		rule: {
			...(Object.fromEntries(lists) as Record<ListName, string[]>),
			skill,
			priority: numberOf(own.get('priority'), 'priority', defaultPriority, flaws),
		},
		directories: parts.flatMap((part) => readDirectories(part.get('directorymappings'), skill)),
	};
}

// Rules lie in a map or a list under "skills", or at the top level.
function namedRules(document: unknown, flaws: Flaws): [string, Fields][] {
	const under = fieldsOf(document).get('skills');
	const holder = under ?? document;
	if (Array.isArray(holder)) {
		return holder.map(fieldsOf).flatMap((fields, index): [string, Fields][] => {
			const name = fields.get('name') ?? fields.get('skill');
			if (typeof name !== 'string')
				flaws.push({near: 'skills', message: `rule ${index + 1} has no "name", and is passed over.`});
			return typeof name === 'string' ? [[name.trim(), fields]] : [];
		});
	}
	const all = entriesOf(holder).filter(([name, value]) => !name.startsWith('_') && typeof value === 'object');
	const named = all.map(([name, value]): [string, Fields] => [name.trim(), fieldsOf(value)]);
	return under === undefined
		? named.filter(
				([name, fields]) =>
					!/^(?:config|scoring|directoryMappings)$/i.test(name) &&
					[...fields.keys()].some((key) => triggerKeys.has(key)),
			)
		: named;
}

function parseLeniently(text: string): {document: unknown} | Refusal {
	const strict = parseJson(text);
	if (strict !== undefined) return {document: strict};
	const errors: ParseError[] = [];
	const document: unknown = parse(text, errors, {allowTrailingComma: true});
	const [first] = errors;
	if (!first) return {document};
	const cause = printParseErrorCode(first.error)
		.replaceAll(/(?<=[a-z])(?=[A-Z])/g, ' ')
		.toLowerCase();
	return {
		line: lineAt(text, first.offset),
		message: `is not valid JSON (${cause}). Mend this line; in a pattern, write each backslash twice.`,
	};
}

export function readRules(content: Buffer): RuleSet | Refusal {
	const parsed = parseLeniently(decodeText(content));
	if (!('document' in parsed)) return parsed;
	const flaws: Flaws = [];
	const top = fieldsOf(parsed.document);
	const read = namedRules(parsed.document, flaws).map(([name, fields]) => readRule(name, fields, flaws));
	const directories = [...readDirectories(top.get('directorymappings')), ...read.flatMap((one) => one.directories)];
	if (read.length + directories.length === 0 && !top.has('skills')) {
		const keys =
			entriesOf(parsed.document)
				.map(([key]) => key)
				.slice(0, 6)
				.join(', ') || 'none';
		return {
			line: 1,
			foreign: true,
			message: `holds no skill rules: it has no "skills", and none of its keys (${keys}) has triggers. Write {"skills": {"<name>": {"triggers": {"keywords": […]}}}}.`,
		};
	}
	const rules = read.map(({rule}) => rule);
	for (const {skill} of directories)
		if (!rules.some((rule) => rule.skill === skill)) rules.push(readRule(skill, new Map(), flaws).rule);

	const [config, scoring] = [fieldsOf(top.get('config')), fieldsOf(top.get('scoring'))];
	const weights = Object.entries(defaultWeights).map(([name, weight]) => [
		name,
		numberOf(scoring.get(name.toLowerCase()), name, weight, flaws),
	]);
	return {
		rules,
		directories,
		weights: Object.fromEntries(weights) as Weights,
		threshold: numberOf(config.get('minconfidencescore'), 'minConfidenceScore', 0, flaws),
		cap: numberOf(config.get('maxskillstoshow'), 'maxSkillsToShow', defaultCap, flaws),
		showReasons: !/^(?:false|no|0)$/i.test(JSON.stringify(config.get('showmatchreasons') ?? true).replaceAll('"', '')),
		flaws,
	};
}
