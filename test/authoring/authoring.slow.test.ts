import {expect, test} from 'vitest';
import {splitClauses} from '../../src/commands/authoring/ablate.ts';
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
		recommended: 'Brew tea; mend a bitter cup',
		applied: true,
		costUsd: 0,
		holdout: {verdict: 'better', baselineRate: 3 / 7, rate: 1},
		rewrites: [{dropped: 'it takes cases from coffee'}, {training: {lost: []}}, {training: {won: []}}],
	});
	expect(readFiles(scratch.project)[file]).toBe(skill('Brew tea; mend a bitter cup'));

	const toRewriter = model.requests
		.filter(isRewriter)
		.map(({text}) => text)
		.join();
	expect(toRewriter).toContain('bitter cup 0.');
	expect(holdouts.filter((prompt) => toRewriter.includes(prompt))).toEqual([]);
	// They come last, and for the current text and the winner alone: a pair each, and three more on the four that moved.
	const first = model.requests.findIndex(({prompt}) => holdouts.includes(prompt));
	expect(model.requests.slice(first).map(({prompt}) => holdouts.includes(prompt))).toEqual(
		Array.from({length: 14 + 4 * 2 * 3}, () => true),
	);
});

const casesOf = (word: string) => [
	...many(3, (index) => ({prompt: `${word} ${index}`, expect: 'tea'})),
	{prompt: 'bitter cup', expect: 'tea'},
	{prompt: 'boston party', expect: 'none'},
	...many(3, (index) => ({prompt: `held ${index}`, expect: 'tea', tags: ['holdout']})),
];

test('rewrites that are no better, or better only on the training cases, are not recommended', async () => {
	for (const [rewrites, holdout] of [
		[['Brew tea well'], null],
		[['Brew tea, bitter'], {verdict: "can't tell yet"}],
	] as const) {
		const scratch = makeScratch({...project, 'cases/all.yaml': casesOf('tea')});
		const {stdout, stderr} = await runCli(scratch, await startModel(script([...rewrites])), [
			'suggest',
			'tea',
			'--shots',
			'1',
			...quick,
		]);
		expect(JSON.parse(stdout)).toMatchObject({recommended: null, applied: false, holdout});
		expect([stderr, readFiles(scratch.project)[file]]).toEqual([
			expect.stringContaining('Nothing beat the current text'),
			project[file],
		]);
	}
});

test('too few cases, and a set in which nothing fires, are refused', async () => {
	const model = await startModel(script(['Anything']));
	const suggestOn = (cases: object[]) =>
		runCli(makeScratch({...project, 'cases/all.yaml': cases}), model, ['suggest', 'tea', '--shots', '1', ...quick]);
	expect(await suggestOn(casesOf('tea').slice(3, 5))).toMatchObject({
		exitCode: 2,
		stderr: expect.stringContaining('Too few cases'),
	});
	expect(model.requests).toEqual([]);
	expect(await suggestOn(casesOf('cocoa'))).toMatchObject({
		exitCode: 2,
		stderr: expect.stringContaining('fired on any case'),
	});
	expect(model.requests.filter(isRewriter)).toEqual([]);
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
		{text: expect.stringContaining('bitter cup'), effect: 'wins', own: {verdict: 'better', baselineRate: 0, rate: 1}},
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
