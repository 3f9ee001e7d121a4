import * as z from 'zod';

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

export const graderSchemas = {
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

export type Kind = keyof typeof graderSchemas;
export type Written<Type extends Kind = Kind> = z.infer<(typeof graderSchemas)[Type]>;

/** The part of a run that a grader looks at. */
export type Subject = z.infer<typeof subject>;
export type CallPattern = z.infer<typeof call>;

export type MechanicalGrader = Written<'regex' | 'tool_used' | 'tool_order' | 'file_exists'>;

export type JudgedGrader =
	| Written<'llm'>
	| (Written<'baseline'> & {readonly baseline: string})
	| (z.infer<typeof shared> & {readonly type: 'expectation'; readonly criteria: string});
