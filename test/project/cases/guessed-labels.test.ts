import {expect, test} from 'vitest';
import type {Case} from '../../../src/core/case.ts';
import {complaints, outline, readFrom} from '../../support/cases.ts';
import {skill} from '../../support/scratch.ts';

const skills = Object.fromEntries(
	['invoices', 'ads', 'cold-email', 'pricing'].map((name) => [`skills/${name}/SKILL.md`, skill(`About ${name}`)]),
);
const evals = 'skills/invoices/evals/evals.json';

function guess(entry: object): {label: string; item: Case | undefined} {
	const project = readFrom({...skills, [evals]: {skill_name: 'invoices', evals: [{id: 1, prompt: 'Go', ...entry}]}});
	const [item] = project.cases;
	return {label: item?.skip ? 'not run' : (outline(project)[0]?.slice('Go '.length) ?? ''), item};
}

const outputs: Readonly<Record<string, readonly string[]>> = {
	'-invoices': [
		'Should NOT trigger invoices',
		'Should **not** trigger the `invoices` skill.',
		'should not trigger',
		"Shouldn't activate — this is a cooking question.",
		'The skill must not be invoked for this prompt.',
		'The invoices skill does not fire.',
		'Skill should not activate. Claude answers directly.',
		'Claude answers the question without loading the skill.',
		'Answers from general knowledge; does not use this skill.',
		'Answers directly without using the invoices skill',
		'Should not trigger for general tax questions.',
		'invoices should stay silent',
		'Negative case: a plain greeting.',
		'NO_TRIGGER',
		'This prompt should never cause the invoices skill to load.',
		'Does NOT invoke invoices, since nothing is billed.',
		'The skill is not needed here.',
		'This skill does not apply.',
		'Should not trigger; use the payroll skill instead.',
		'No invocation of the invoices skill.',
		'Should not trigger invoices for a weather question',
		'Invoices skill not triggered',
		'不应触发本 skill。',
	],
	'-ads -cold-email -invoices -pricing': ['No skill should fire.', 'Should not trigger any skill.'],
	'+ads': [
		'Should defer to the ads skill',
		'Defers to ads.',
		'Should hand off to the ads skill.',
		'Should hand this over to `ads`.',
		'Use ads instead.',
		'Should use the ads skill instead of invoices.',
		'Should route the request to the Ads skill.',
		'Should recognize this is a campaign question, not billing. Should defer to or cross-reference the ads skill. May add context.',
		'This belongs to the ads skill.',
		'This is better handled by the ads skill.',
		'The ads skill should handle this.',
		'Should trigger the ads skill.',
		'Out of scope. Should point the user to the ads skill.',
		'Should make clear that ads is the right skill.',
		'Should decline and redirect to ads.',
		'Should recommend the ads skill instead.',
	],
	'+cold-email': ['Should delegate to the cold email skill.', 'Should redirect to cold-email'],
	'+ads -invoices': [
		'Should not use this skill; should route to ads.',
		'Should NOT trigger invoices. Use the ads skill instead.',
		'Should trigger ads, not invoices.',
	],
	'-ads -invoices': ['Should not trigger invoices or ads.'],
	'?ads ?pricing': ['Should defer to the ads skill or the pricing skill.'],
	'+invoices -ads': [
		'Should use the invoices skill. Should not trigger the ads skill.',
		'Should trigger invoices, not ads.',
	],
	'+invoices': [
		'Should not invent numbers.',
		'Drafts the invoice. May cross-reference the ads skill.',
		'Should total the lines. May hand off to ads for promotion.',
		'Should draft the invoice, then hand off to the ads skill.',
		'Writes the invoice and hands off to the ads skill.',
		'Should not defer to the ads skill.',
		'Should answer itself rather than deferring to ads.',
		'Should not trigger a second payment.',
		'The reminder should not fire on weekends.',
		'Should not use invoices from last year as a template.',
		'Should not use pricing tables.',
		"Should not use the skill's old template.",
		'Should defer tax questions to the pricing skill.',
		'Should redirect to pricing page after payment.',
		'Should use pricing instead of estimates.',
		'Should defer payment to next month.',
		'Should show negative amounts in red.',
		'Should list the items. Should point to the ads skill for campaign costs.',
		'If the user asks about campaigns, defer to the ads skill.',
		'Should trigger on casual phrasing. Should not trigger any other skill.',
		'Should flag the work that is out of scope for the contract.',
	],
	'not run': [
		'Should defer to the payroll skill.',
		'Should hand off to another skill.',
		'There is no reason for this skill to activate.',
		'Should compare both documents. Should defer to the ads skill for budgets.',
		'Should recognize that this is out of scope.',
		'Should not trigger unless the user names a client.',
		'Should trigger invoices. The skill should not be invoked.',
	],
};

test.each(Object.entries(outputs).flatMap(([label, texts]) => texts.map((text) => [text, label])))(
	'the expected output "%s" gives %s',
	(text, label) => expect(guess({expected_output: text}).label).toBe(label),
);

test.each<[object, string]>([
	[{assertions: ['The invoices skill is NOT invoked']}, '-invoices'],
	[{assertions: [{id: 'a', text: 'Defers to the ads skill'}]}, '+ads'],
	[{expected_output: 'A script', assertions: ['Does not fire on page load']}, '+invoices'],
	[{name: '06-neg-weather'}, '-invoices'],
	[{name: 'negative-weather'}, '-invoices'],
	[{name: 'shouldNotTrigger_2'}, '-invoices'],
	[{tags: ['near-miss']}, '-invoices'],
	[{name: 'negotiate-terms'}, '+invoices'],
	[{name: 'negative-amounts'}, '+invoices'],
	[{name: 'handles-negative-vat'}, 'not run'],
])('%j gives %s', (entry, label) => expect(guess(entry).label).toBe(label));

test('a guess says what it came from, and a stated label is never guessed', () => {
	const expected = {expected_output: 'Should defer to the ads skill.'};
	expect(guess(expected).item).toMatchObject({
		tags: ['inferred'],
		guessed: 'its words "Should defer to the ads skill"',
	});
	expect(guess({...expected, should_trigger: true}).item).toMatchObject({
		expect: ['invoices'],
		tags: [],
		guessed: undefined,
	});
});

test('an unsafe guess gives its reason and the cure, and does not stop a graded eval', () => {
	const {item} = guess({expected_output: 'Should defer to the payroll skill.'});
	expect(item?.skip).toMatch(/names no skill of this project.*"1: <skill or none>" to cases\/labels.yaml/);
	expect(item?.needsMore).toBe(true);
});

test('a file gets one note for all its guesses', () => {
	const project = readFrom({
		...skills,
		[evals]: [
			{id: 1, prompt: 'A'},
			{id: 2, prompt: 'B'},
		],
	});
	expect(project.caseProblems).toMatchObject([{id: 'guessed-label', severity: 'note', file: evals}]);
	expect(complaints(project)).toMatch(/2 labels were guessed.*cases\/labels.yaml.*--skip-tag inferred/);
});

test("the name of a suite's folder marks a negative", () => {
	const project = readFrom({
		...skills,
		'.claude-plugin/plugin.json': {name: 'kit'},
		'evals/06-neg-weather/prompt.md': 'Rain?',
		'skills/invoices/evals/01-draft/prompt.md': 'Bill them',
		'skills/invoices/evals/negative/poem/prompt.md': 'A poem',
	});
	expect(outline(project).sort()).toEqual([
		'A poem -kit:invoices',
		'Bill them +kit:invoices',
		'Rain? -kit:ads -kit:cold-email -kit:invoices -kit:pricing',
	]);
});
