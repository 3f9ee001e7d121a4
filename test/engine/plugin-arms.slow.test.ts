import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {commitAll} from '../support/git.ts';
import {makeScratch, readFiles, skill, wiring, writeFiles, type Files} from '../support/scratch.ts';
import {startModel, type ScriptedModel} from '../support/scripted-model.ts';
import {startWatch} from '../support/watch.ts';
import {callByLastWord} from '../support/word-project.ts';

const plugins = ['p0', 'p1', 'p2', 'p3', 'p4', 'p5'];
const describe = (plugin: string, name: string, words = name + plugin, filler = 60): Files => ({
	[`${plugin}/skills/${name}/SKILL.md`]: skill(`Can ${words} ${'word '.repeat(filler)}`),
});

/** Each plugin fits the listing, and all together do not. p5 brings p4 along. */
const marketplace = (filler?: number): Files =>
	Object.assign(
		{
			'.claude-plugin/marketplace.json': {
				name: 'market',
				owner: {name: 'Test'},
				plugins: plugins.map((name) => ({name, source: `./${name}`})),
			},
			'.claude/settings.json': {hooks: wiring({UserPromptSubmit: 'echo Only for contributors'})},
			'skillwatch.yaml': {model: 'claude-haiku-4-5'},
			'cases/all.yaml': plugins.flatMap((plugin) =>
				['ads', 'tea'].map((name) => ({prompt: `Please ${name}${plugin}`, expect: `${plugin}:${name}`})),
			),
		},
		...plugins.map((name) => ({
			[`${name}/.claude-plugin/plugin.json`]: {name, ...(name === 'p5' && {dependencies: ['p4']})},
			...describe(name, 'ads', undefined, filler),
			...describe(name, 'tea', undefined, filler),
		})),
	) as Files;

/** For each request since the last call, the plugin of its prompt and the plugins in its listing. */
function sent(model: ScriptedModel): string[] {
	const loaded = (listing: string) => [...new Set(listing.match(/(?<=^- )p\d(?=:)/gm))].sort().join(' ');
	return [
		...new Set(model.requests.splice(0).map(({prompt, listing}) => `${prompt.slice(-2)}: ${loaded(listing)}`)),
	].sort();
}

const run = ['run', '--shots', '1', '--json'];

test('plugins that overflow the listing together are measured one by one, in a run and in the gate', async () => {
	const [scratch, model] = [makeScratch(marketplace()), await startModel(callByLastWord)];
	commitAll(scratch.project);

	const first = await runCli(scratch, model, run);
	expect([first.exitCode, first.stderr]).toEqual([0, expect.stringContaining('each case gets only its own')]);
	expect(model.requests.filter(({text}) => text.includes('Only for contributors'))).toEqual([]);
	expect(sent(model)).toEqual(['p0: p0', 'p1: p1', 'p2: p2', 'p3: p3', 'p4: p4', 'p5: p4 p5']);
	expect([(await runCli(scratch, model, run)).exitCode, sent(model)]).toEqual([0, []]);

	await runCli(scratch, model, [...run, '--plugin', 'p0', '--plugin', 'p1']);
	expect(sent(model)).toEqual(['p0: p0 p1', 'p1: p0 p1']);

	const tried = await runCli(scratch, model, ['try', 'Please teap5', '--shots', '1']);
	expect([tried.stdout, sent(model)]).toEqual([expect.stringContaining('tea'), [`p5: ${plugins.join(' ')}`]]);

	writeFiles(scratch.project, describe('p3', 'ads', 'adsp3 teap3 teap4'));
	const gate = await runCli(scratch, model, ['compare', '--against', 'HEAD', '--changed', '--retest']);
	expect([gate.exitCode, gate.stdout, sent(model)]).toEqual([
		1,
		expect.stringContaining('lost 1 (confirmed)'),
		['p3: p3'],
	]);
});

test('plugins that fit one listing are loaded together', async () => {
	const [scratch, model] = [makeScratch(marketplace(1)), await startModel(callByLastWord)];
	await runCli(scratch, model, run);

	expect(sent(model)).toEqual(plugins.map((name) => `${name}: ${plugins.join(' ')}`));
});

test('a plugin that overflows the listing by itself is named', async () => {
	const more = Array.from({length: 12}, (_, index) => describe('p2', `more${index}`));
	const scratch = makeScratch(Object.assign(marketplace(), ...more) as Files);
	const {stderr} = await runCli(scratch, await startModel(callByLastWord), run);

	expect(stderr.match(/not sent\. Run "skillwatch fit --plugin \w+"/g)).toEqual([expect.stringContaining('p2')]);
});

test("a save checks its own plugin, and the other plugins' results stay", async () => {
	const [scratch, model] = [makeScratch(marketplace()), await startModel(callByLastWord)];
	await runCli(scratch, model, run);
	const {save, row, page} = await startWatch(scratch, model, {retest: true, concurrency: 4});
	expect([row('Please teap3').result.rate, sent(model).length]).toEqual([1, plugins.length]);

	await save(describe('p3', 'ads', 'adsp3 teap3'));

	expect(page('diff')).toContain('lost 1 (confirmed)');
	expect([row('Please teap3').result.rate, row('Please teap4').result.rate, sent(model)]).toEqual([0, 1, ['p3: p3']]);
});

test('suggest fixes a skill within its own plugin', async () => {
	const cases = ['one', 'two', 'three', 'four'].map((word) => ({prompt: `Please ${word} fixp3`, expect: 'p3:tea'}));
	const scratch = makeScratch({...marketplace(), 'cases/more.yaml': cases});
	const model = await startModel(callByLastWord);
	const candidate = 'Can teap3 fixp3 now';
	await runCli(scratch, model, ['suggest', 'p3:tea', '--writer-model', 'none', '--candidate', candidate, '--yes']);

	expect([readFiles(scratch.project)['p3/skills/tea/SKILL.md'], sent(model)]).toEqual([
		expect.stringContaining(candidate),
		['p3: p3'],
	]);
});
