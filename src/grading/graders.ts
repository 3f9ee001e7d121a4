import * as z from 'zod';
import {wantedSkills, type Case} from '../core/case.ts';
import {bareName} from '../core/names.ts';
import {didYouMean, messageOf} from '../core/problem.ts';
import {clip, escapeRegExp, oneLine} from '../core/text.ts';
import {checkComplexity, PatternTooComplex} from '../rules/complexity.ts';
import {graderSchemas, type JudgedGrader, type Kind, type MechanicalGrader, type Written} from './grader-schema.ts';

export type Grader = MechanicalGrader | JudgedGrader;

export type GraderReading = {
	readonly graders: Grader[];
	/** What the case needs and cannot have, each to follow "it needs". Such a case is skipped. */
	readonly unsupported: string[];
	/** Mistakes, each with its advice. */
	readonly faults: string[];
};

type ReadFile = (relative: string) => string | undefined;
type Entry = {readonly grader?: Grader; readonly unsupported?: string; readonly faults?: readonly string[]};

const fieldsSchema = z.record(z.string(), z.unknown()).catch({});
const optionalText = z.string().trim().min(1).optional().catch(undefined);
const expectationSchema = z
	.object({
		type: optionalText,
		text: optionalText,
		description: optionalText,
		pattern: z.string().optional().catch(undefined),
		phrase: optionalText,
	})
	.catch({});

export function isJudged(grader: Grader): grader is JudgedGrader {
	return grader.type === 'llm' || grader.type === 'baseline' || grader.type === 'expectation';
}

function isKind(type: unknown): type is Kind {
	return typeof type === 'string' && Object.hasOwn(graderSchemas, type);
}

function patternFaults(pattern: string | undefined, flags = ''): string[] {
	try {
		new RegExp(checkComplexity(pattern ?? ''), flags);
		return [];
	} catch (error) {
		if (error instanceof PatternTooComplex) return [`its pattern has ${error.message}. ${error.advice}`];
		const advice = /^\(\?[a-z]+\)/.test(pattern ?? '')
			? 'Move the leading flags to "flags".'
			: 'Write it as JavaScript does, with a backslash before a sign that stands for itself.';
		return [`its pattern does not compile (${messageOf(error)}). ${advice}`];
	}
}

function faultsOf(grader: Written): string[] {
	if (grader.type === 'regex') return patternFaults(grader.pattern, grader.flags);
	if (grader.type === 'tool_order')
		return [grader.before, grader.after].flatMap((call) => patternFaults(call.input_match));
	if (grader.type !== 'tool_used') return [];
	const {min, max = min, input_match: pattern} = grader;
	const range = max < min ? [`"min" is ${min} and "max" is ${max}, so it cannot pass. Add "min: ${max}".`] : [];
	return [...patternFaults(pattern), ...range];
}

function describeIssue(issue: z.core.$ZodIssue, type: Kind): string {
	if (issue.code !== 'unrecognized_keys') return `"${issue.path.join('.')}" ${issue.message}.`;
	const [key = ''] = issue.keys;
	return `the type ${type} has no key "${key}".${didYouMean(key, Object.keys(graderSchemas[type].shape))}`;
}

function readGrader(value: unknown, fallbackName: string, readFile: ReadFile): Entry {
	const given = Object.entries(fieldsSchema.parse(value)).filter(([, field]) => field !== null);
	const fields: Record<string, unknown> = {name: fallbackName, ...Object.fromEntries(given)};
	const {name, type, target, focus, criteria} = fields;
	const label = `grader "${typeof name === 'string' ? name : fallbackName}"`;
	const refuse = (faults: readonly string[]): Entry => ({faults: faults.map((fault) => `${label}: ${fault}`)});
	if (!isKind(type)) {
		const kinds = Object.keys(graderSchemas);
		return refuse([
			typeof type === 'string'
				? `there is no type "${type}".${didYouMean(type, kinds)}`
				: `it has no "type". Give it one of ${kinds.join(', ')}.`,
		]);
	}
	if ([target, focus].includes('mock_calls')) return {unsupported: `MCP mocks (${label} reads mock_calls)`};

	// The body of a regex grader's file may be its pattern.
	const parsed = graderSchemas[type].safeParse(type === 'regex' ? {pattern: criteria, ...fields} : fields);
	if (!parsed.success) return refuse(parsed.error.issues.map((issue) => describeIssue(issue, type)));
	const grader = parsed.data;
	const faults = faultsOf(grader);
	if (faults.length > 0) return refuse(faults);
	if (grader.type !== 'baseline') return {grader};
	const baseline = readFile(grader.baseline_file);
	return baseline === undefined
		? {unsupported: `the baseline file ${grader.baseline_file}, which is missing`}
		: {grader: {...grader, baseline}};
}

function judgedSentence(criteria: string, name = clip(oneLine(criteria), 80)): Entry {
	return {grader: {type: 'expectation', name, weight: 1, criteria}};
}

function readExpectation(value: unknown, index: number, readFile: ReadFile): Entry {
	const {type, text, description, pattern, phrase} = expectationSchema.parse(
		typeof value === 'string' ? {text: value} : value,
	);
	const sentence = text ?? description;
	const place = `expectation ${index + 1}`;
	const asRegex = (fields: object): Entry =>
		readGrader({type: 'regex', ...fields}, clip(oneLine(sentence ?? place), 80), readFile);
	if (type === 'contains_pattern') return asRegex({pattern});
	if (type === 'not_contains_pattern') return asRegex({pattern, match: 'not_contains'});
	if (type === 'contains_phrase')
		return phrase === undefined
			? {faults: [`${place} has no "phrase". Give it the words to look for.`]}
			: asRegex({pattern: escapeRegExp(phrase), flags: 'i'});
	if (sentence === undefined && type !== undefined)
		return {faults: [`${place} has the type "${type}", which "eval" cannot grade. Give it a sentence as "text".`]};
	return sentence === undefined
		? {faults: [`${place} says nothing to judge. Write it as a sentence, or give it "text".`]}
		: judgedSentence(sentence);
}

/** Results are gathered by a grader's name, so a repeated one gets a number. */
function withDistinctNames(graders: readonly Grader[]): Grader[] {
	const lastNumbers = new Map<string, number>();
	return graders.map((grader) => {
		let {name} = grader;
		let number = lastNumbers.get(name) ?? 1;
		while (lastNumbers.has(name)) name = `${grader.name} (${++number})`;
		lastNumbers.set(name, 1).set(grader.name, number);
		return {...grader, name};
	});
}

/** A Skill grader that names no skill is written for a session with one plugin, so other plugins' skills do not count. */
function withinPlugin(grader: Grader, item: Case): Grader {
	if (grader.type !== 'tool_used' || grader.tool !== 'Skill' || grader.input_match !== undefined) return grader;
	const names = grader.max === 0 ? item.forbid : wantedSkills(item);
	const [plugin, ...others] = new Set(names.map((name) => name.slice(0, name.indexOf(':') + 1)));
	if (!plugin || others.length > 0) return grader;
	const choices = [`${escapeRegExp(plugin)}[^"]+`, ...names.map((name) => escapeRegExp(bareName(name)))];
	return {...grader, input_match: String.raw`"skill":\s*"(?:${choices.join('|')})"`};
}

/** All that a case checks in an answer. `readFile` takes a path from the case's own folder. */
export function readGraders(item: Case, readFile: ReadFile): GraderReading {
	const {graders = [], expectations = [], reference} = item.grading ?? {};
	const entries = [
		...graders.map((value, index) => readGrader(value, `grader ${index + 1}`, readFile)),
		...expectations.map((value, index) => readExpectation(value, index, readFile)),
	];
	if (entries.length === 0 && reference !== undefined) {
		const criteria = `The answer agrees in substance with this expected outcome:\n${reference}`;
		entries.push(judgedSentence(criteria, 'agrees with the reference'));
	}
	return {
		graders: withDistinctNames(entries.flatMap(({grader}) => (grader ? withinPlugin(grader, item) : []))),
		unsupported: entries.flatMap(({unsupported}) => unsupported ?? []),
		faults: entries.flatMap(({faults}) => faults ?? []),
	};
}
