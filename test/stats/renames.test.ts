import {expect, test} from 'vitest';
import {changesBetween} from '../../src/report/terminal/variant-diff.ts';
import {findRenames} from '../../src/stats/renames.ts';
import {readFrom} from '../support/cases.ts';
import {skill, type Files} from '../support/scratch.ts';

const invoices = 'Create and send invoices for customers';
const steps = 'Open the ledger, pick a client, add line items, apply tax, preview totals, attach receipts, email it.';
const own = (skills: Record<string, string>): Files =>
	Object.fromEntries(Object.entries(skills).map(([name, text]) => [`.claude/skills/${name}/SKILL.md`, text]));
const plugin = (name: string, description: string): Files => ({
	'.claude-plugin/plugin.json': {name},
	'skills/bill/SKILL.md': skill(description),
});

test.for<[string, Files, Files, Record<string, string>]>([
	['a moved folder', own({a: skill(invoices)}), own({b: skill(invoices)}), {b: 'a'}],
	['a similar description', own({a: skill(invoices)}), own({b: skill(`${invoices} quickly`)}), {b: 'a'}],
	['the same body', own({a: skill(invoices) + steps}), own({b: skill('Billing') + steps}), {b: 'a'}],
	['a renamed plugin', plugin('old', invoices), plugin('now', 'Billing'), {'now:bill': 'old:bill'}],
	['an unrelated skill', own({a: skill(invoices)}), own({b: skill('Brew tea')}), {}],
	['two equal copies', own({a: skill(invoices)}), own({b: skill(invoices), c: skill(invoices)}), {}],
	['a copy of a skill that stays', own({a: skill(invoices)}), own({a: skill(invoices), b: skill(invoices)}), {}],
	[
		'a body that is a template',
		own({a: skill(invoices) + steps, c: skill('Coffee') + steps}),
		own({b: skill('Brew tea') + steps, c: skill('Coffee') + steps}),
		{},
	],
])('%s', ([, before, after, renames]) => {
	expect(Object.fromEntries(findRenames(readFrom(before).snapshot, readFrom(after).snapshot))).toEqual(renames);
});

test('the files that moved with a renamed plugin are not shown as changes', () => {
	const more = {'README.md': 'About', 'skills/bill/notes.md': 'Notes'};
	const [before, after] = ['old', 'now'].map((name) => readFrom({...plugin(name, invoices), ...more}).snapshot);

	expect(before && after && changesBetween(before, after).map(({title}) => title)).toEqual([
		'renamed',
		'.claude-plugin/plugin.json',
	]);
});
