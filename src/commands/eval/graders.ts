import {posix} from 'node:path';
import * as z from 'zod';
import {wantedSkills, type Case} from '../../core/case.ts';
import {bareName} from '../../core/names.ts';
import {didYouMean, messageOf} from '../../core/problem.ts';
import type {Transcript} from '../../core/shot.ts';
import {clip, escapeRegExp, oneLine} from '../../core/text.ts';
import {checkComplexity, PatternTooComplex} from '../../rules/rule-set.ts';

// Case files are read with every scalar as text. Each message follows the name of its key.
const text = z.string('must be given, as text').min(1, 'must not be empty');
const amount = z.string('must be a whole number').regex(/^\d+$/, 'must be a whole number').transform(Number);
const truth = z.stringbool({truthy: ['true'], falsy: ['false'], error: 'must be true or false'});
const aboveZero = 'must be a number above 0';

const subject = z
	.union(
		[z.enum(['last_message', 'trace', 'files']), z.object({source: z.literal('file'), path: text})],
		'must be last_message, trace, files or {source: file, path: …}',
	)
	.default('last_message');

const call = z.object({tool: text, input_match: text.optional()});
const callOrName = z.union(
	[text.transform((tool): z.infer<typeof call> => ({tool})), call],
	"must be a tool's name or {tool: …, input_match: …}",
);

const shared = z.strictObject({
	name: text,
	weight: z.string(aboveZero).transform(Number).pipe(z.number(aboveZero).positive(aboveZero)).default(1),
	arm: z.enum(['with-only', 'both'], 'must be with-only or both').optional(),
	/** The body of a grader's file arrives under this key, whatever its type. */
	criteria: text.optional(),
});

const graderSchemas = {
	regex: shared.extend({
		type: z.literal('regex'),
		pattern: text,
		flags: z.string('must be letters, such as "im"').default(''),
		match: text
			.regex(/^(?:contains|not_contains|count:\d+)$/, 'must be contains, not_contains or count:N')
			.default('contains'),
		target: subject,
	}),
	tool_used: shared.extend({
		type: z.literal('tool_used'),
		...call.shape,
		min: amount.default(1),
		max: amount.optional(),
	}),
	tool_order: shared.extend({type: z.literal('tool_order'), before: callOrName, after: callOrName}),
	file_exists: shared.extend({type: z.literal('file_exists'), path: text, exists: truth.default(true)}),
	llm: shared.extend({type: z.literal('llm'), criteria: text, focus: subject}),
	baseline: shared.extend({type: z.literal('baseline'), criteria: text, baseline_file: text}),
};

type Kind = keyof typeof graderSchemas;
export type Written<Type extends Kind = Kind> = z.infer<(typeof graderSchemas)[Type]>;

/** The part of a run that a grader looks at. */
type Subject = z.infer<typeof subject>;
export type CallPattern = z.infer<typeof call>;

export type MechanicalGrader = Written<'regex' | 'tool_used' | 'tool_order' | 'file_exists'>;

export type JudgedGrader =
	| Written<'llm'>
	| (Written<'baseline'> & {readonly baseline: string})
	| (z.infer<typeof shared> & {readonly type: 'expectation'; readonly criteria: string});

/** The text that a grader looks at, or undefined when it names a file that the run did not leave. */
export function readSubject(subject: Subject, {lastMessage, trace, created, files}: Transcript): string | undefined {
	if (subject === 'last_message') return lastMessage;
	if (subject === 'trace') return trace;
	if (subject === 'files') return created.join('\n');
	const path = posix.normalize(subject.path);
	return Object.hasOwn(files, path) ? files[path] : undefined;
}

export function describeSubject(subject: Subject): string {
	if (typeof subject !== 'string') return `the file ${subject.path}`;
	return {last_message: 'the last message', trace: 'the trace', files: 'the list of created files'}[subject];
}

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
const loose = z.string().trim().min(1).optional().catch(undefined);
const loosePattern = z.string().optional().catch(undefined);
const expectationSchema = z.object({
	type: loose,
	text: loose,
	description: loose,
	pattern: loosePattern,
	phrase: loose,
});

export function isJudged(grader: Grader): grader is JudgedGrader {
	return grader.type === 'llm' || grader.type === 'baseline' || grader.type === 'expectation';
}

function isKind(type: string): type is Kind {
	return Object.hasOwn(graderSchemas, type);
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
	const kinds = Object.keys(graderSchemas);
	if (typeof type !== 'string') return refuse([`it has no "type". Give it one of ${kinds.join(', ')}.`]);
	if (!isKind(type)) return refuse([`there is no type "${type}".${didYouMean(type, kinds)}`]);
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
	const fields = typeof value === 'string' ? {text: value} : fieldsSchema.parse(value);
	const {type, text, description, pattern, phrase} = expectationSchema.parse(fields);
	const sentence = text ?? description;
	const place = `expectation ${index + 1}`;
	const asRegex = (own: object): Entry =>
		readGrader({type: 'regex', ...own}, clip(oneLine(sentence ?? place), 80), readFile);
	if (type === 'contains_pattern') return asRegex({pattern});
	if (type === 'not_contains_pattern') return asRegex({pattern, match: 'not_contains'});
	if (type === 'contains_phrase' && phrase) return asRegex({pattern: escapeRegExp(phrase), flags: 'i'});
	if (type === 'contains_phrase') return {faults: [`${place} has no "phrase". Give it the words to look for.`]};
	if (sentence !== undefined) return judgedSentence(sentence);
	if (type === undefined)
		return {faults: [`${place} says nothing to judge. Write it as a sentence, or give it "text".`]};
	return {faults: [`${place} has the type "${type}", which "eval" cannot grade. Give it a sentence as "text".`]};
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
