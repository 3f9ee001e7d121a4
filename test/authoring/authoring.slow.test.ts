import {expect, test} from 'vitest';
import {splitClauses} from '../../src/commands/authoring/clauses.ts';
import {runCli} from '../support/cli.ts';
import {makeScratch, readFiles, skill} from '../support/scratch.ts';
import {startModel, type Asked, type Script} from '../support/scripted-model.ts';

const file = '.claude/skills/tea/SKILL.md';
const project = {[file]: skill('Brew tea'), '.claude/skills/coffee/SKILL.md': skill('Pull espresso')};
const many = (length: number, make: (index: number) => object) => Array.from({length}, (_, index) => make(index));
const drafted = [
	...many(3, (index) => ({prompt: `tea number ${index}.`, kind: 'keyword'})),
	...many(12, (index) => ({prompt: `bitter cup ${index}.`, kind: 'indirect'})),
	...many(3, (index) => ({prompt: `boston party ${index}.`, kind: 'near-miss'})),
	...many(3, (index) => ({prompt: `espresso shot ${index}.`, kind: 'sibling', skill: 'coffee'})),
	{prompt: 'Tea number 0!', kind: 'keyword'},
	{prompt: 'for nobody', kind: 'sibling', skill: 'cocoa'},
];
const isRewriter = ({body}: Asked) => JSON.stringify(body.system).includes('You rewrite');

// The first skill whose description has the prompt's first word fires, and tea is looked at first.
function script(descriptions: string[]): Script {
	return (asked) => {
		if (!asked.body.tools?.length) return {text: JSON.stringify(isRewriter(asked) ? {descriptions} : {cases: drafted})};
		const word = asked.prompt.split(' ')[0] ?? '';
		const fired = ['tea', 'coffee'].find((name) => new RegExp(`^- ${name}: .*${word}`, 'm').test(asked.listing));
		return {calls: fired ? [fired] : []};
	};
}

const quick = ['--json', '--yes', '-j', '2', '--max-cost', '100'];

test('a skill goes from no cases to an applied description that is better on a holdout that the rewriter never saw', async () => {
	const scratch = makeScratch({...project, 'cases/tea.yaml': '# Mine\n'});
	const model = await startModel(
		script(['Brew tea or espresso, bitter or not', 'Brew tea; mend a bitter cup', 'Brew things', 'x'.repeat(1025)]),
	);
	await runCli(scratch, model, ['draft', 'tea']);
	expect(readFiles(scratch.project)['cases/tea.yaml']).toBe('# Mine\n');
	expect(JSON.parse((await runCli(scratch, model, ['draft', 'tea', ...quick])).stdout).written).toBe(21);
	const written = readFiles(scratch.project)['cases/tea.yaml'] ?? '';
	expect(written).toMatch(
		/^# Mine\n# Model-written[^]*expect: coffee\n {2}forbid: tea\n {2}tags: \[sibling, model-written/,
	);
	const holdouts = [...written.matchAll(/prompt: (.*)\n(?: {2}.*\n)*? {2}tags: .*?(holdout)?\]/g)].flatMap(
		([, prompt, held]) => (held ? [prompt ?? ''] : []),
	);
	expect(holdouts).toHaveLength(7);

	const suggesting = ['suggest', 'tea', '--shots', '2', ...quick];
	await runCli(
		scratch,
		model,
		suggesting.filter((flag) => flag !== '--yes'),
	);
	const paid = model.requests.length;
	const {stdout, stderr} = await runCli(scratch, model, suggesting);
	const result = JSON.parse(stdout);
	expect([model.requests.length, stderr]).toEqual([
		paid,
		expect.stringContaining('the stored result of an earlier run'),
	]);
	expect(result).toMatchObject({
		fix: {kind: 'description', confidence: 'confirmed'},
		recommended: 'Brew tea; mend a bitter cup',
		applied: true,
		costUsd: 0,
		holdout: {rate: 1},
	});
	expect(readFiles(scratch.project)[file]).toBe(skill('Brew tea; mend a bitter cup'));

	const toRewriter = model.requests
		.filter(isRewriter)
		.map(({text}) => text)
		.join();
	expect(toRewriter).toContain('bitter cup 0.');
	expect(holdouts.filter((prompt) => toRewriter.includes(prompt))).toEqual([]);
});

const casesOf = (word: string) => [
	...many(3, (index) => ({prompt: `${word} ${index}`, expect: 'tea'})),
	{prompt: 'bitter cup', expect: 'tea'},
	{prompt: 'boston party', expect: 'none'},
	...many(3, (index) => ({prompt: `held ${index}`, expect: 'tea', tags: ['holdout']})),
];

test.for([
	['CLAUDE.md', ({text}: Asked) => text.includes('load the `tea` skill'), {kind: 'routing'}, 'CLAUDE.md'],
	[
		'a hook',
		({text}: Asked) =>
			/hook[^]*Skill tool/.test(
				text
					.split('</system-reminder>')
					.filter((part) => /hook/.test(part))
					.join(),
			),
		{kind: 'hook', hook: 'simple'},
		'.claude/settings.json',
	],
] as const)('on a model that follows only %s, that is the fix', async ([, follows, fix, written]) => {
	const scratch = makeScratch({...project, 'CLAUDE.md': '# Notes\r\nBe brief.', 'cases/all.yaml': casesOf('tea')});
	const model = await startModel((asked) => {
		if (!asked.body.tools?.length)
			return {text: JSON.stringify({descriptions: ['Brew it'], cases: drafted.slice(0, 3)})};
		return {calls: follows(asked) && !asked.prompt.includes('boston') ? ['tea'] : []};
	});
	const before = readFiles(scratch.project);
	const {json} = await runCli(scratch, model, ['suggest', 'tea', ...quick]);

	expect(json).toMatchObject({fix: {...fix, confidence: 'confirmed'}, recommended: null, applied: true});
	expect(json.fix.addedCharacters).toBeGreaterThan(50);
	expect(readFiles(scratch.project)[written]).not.toBe(before[written]);
	expect(readFiles(scratch.project)[file]).toBe(before[file]);
	expect(readFiles(scratch.project)['CLAUDE.md']).toMatch(
		/^# Notes\r\nBe brief\.(?:\r\n- Before you answer[^\n]*\r\n)?$/,
	);
	expect((await runCli(scratch, model, ['try', 'tea 9', '--expect', 'tea'])).exitCode).toBe(0);
});

test('ablation finds the clause that wins and the one that misfires, without a holdout', async () => {
	const scratch = makeScratch({
		...project,
		[file]: skill('A kitchen guide. Use for a bitter cup, or for boston harbour.'),
		'cases/all.yaml': casesOf('bitter'),
	});
	const model = await startModel(script([]));
	const {clauses} = JSON.parse((await runCli(scratch, model, ['ablate', 'tea', '--shots', '2', ...quick])).stdout);

	expect(clauses).toMatchObject([
		{text: 'A kitchen guide. ', effect: 'idle', own: {verdict: "can't tell yet"}},
		{text: expect.stringContaining('bitter cup'), effect: 'wins', own: {won: {length: 4}, baselineRate: 0, rate: 1}},
		{text: expect.stringContaining('boston'), effect: 'misfires', others: {lost: [expect.stringMatching(/^boston/)]}},
	]);
	expect(model.requests.filter(({prompt}) => prompt.startsWith('held'))).toEqual([]);
});

test('clauses join up to the whole description, and there are twelve at most', () => {
	expect(
		splitClauses('Runes: $state, $derived, e.g. in a counter. Use when stuck or when slow。お茶をいれる、苦いとき'),
	).toEqual([
		'Runes: $state, $derived, ',
		'e.g. in a counter. ',
		'Use when stuck',
		' or when slow。',
		'お茶をいれる、',
		'苦いとき',
	]);
	const long = 'One more clause here. '.repeat(30);
	expect([splitClauses(long).length, splitClauses(long).join('')]).toEqual([12, long]);
});
