import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {runReportSchema} from '../support/report-schemas.ts';
import {makeScratch, readFiles, skill, writeFiles, type Files} from '../support/scratch.ts';
import {startModel, type Script} from '../support/scripted-model.ts';

const at = (name: string): string => `.claude/skills/${name}/SKILL.md`;
const flat = (text: string): string => text.replaceAll(/\s+/g, ' ');

/** Calls the skill whose description starts with the prompt's first word. */
const byFirstWord: Script = ({prompt, listing}) => {
	const name = new RegExp(`^- (\\S+): ${/\w+/.exec(prompt)?.[0]}`, 'm').exec(listing)?.[1];
	return name ? {calls: [name]} : {};
};

test('run, try and ablate give the cause from the real listing', async () => {
	const scratch = makeScratch({
		[at('tea')]: skill('Brew tea leaves. Pour it well.'),
		[at('ads')]: skill('Advertise'),
		[at('long')]: skill(`Lengthy ${'word '.repeat(400)}`),
		[at('web')]: skill('Style pages', {paths: '*.css'}),
		'a.css': 'a {}',
		'.claude/settings.json': {skillOverrides: {tea: 'name-only', ads: 'off'}},
		'cases/all.yaml': [
			{prompt: 'Brew', expect: 'tea'},
			{prompt: 'Advertise', expect: 'ads'},
			{prompt: 'Other', expect: 'long'},
			{prompt: 'Style it', expect: 'web'},
			{prompt: 'Style @a.css', expect: 'web'},
		],
	});
	const model = await startModel(byFirstWord);
	const cli = (...args: string[]) => runCli(scratch, model, [...args, '--shots', '1']);
	const {stdout} = await cli('run');

	expect(stdout).toMatch(/^tea .*\n {2}name only: set by skillOverrides/m);
	expect(stdout).toMatch(/^ads .*\n {2}hidden: skillOverrides sets it to "off"/m);
	expect(stdout).toMatch(/^long .*\n {2}description cut/m);
	expect(stdout).toMatch(/^web .*\n {2}hidden in 1 of 2 cases: it sets "paths"/m);
	expect(flat((await cli('try', 'Brew', '--expect', 'tea')).stdout)).toMatch(/Correct: 0%.*name only: set by/);

	const sent = model.requests.length;
	const capped = await cli('ablate', 'tea', '--fresh', '--max-shots', '0');
	expect(flat(capped.stderr)).toContain('tea does not reach the model (name only: set by skillOverrides)');
	expect(model.requests).toHaveLength(sent);
	expect(JSON.parse((await cli('ablate', 'tea', '--json')).stdout).notShown).toMatchObject({status: 'name-only'});
});

test('compare names the skill that grew and the one that it pushed out', async () => {
	const project = (words: number): Files => ({
		[at('ads')]: skill(`Advertise ${'word '.repeat(words)}`),
		[at('tea')]: skill(`Brew ${'leaf '.repeat(160)}`),
		'cases/all.yaml': [{prompt: 'Brew', expect: 'tea'}],
	});
	const scratch = makeScratch(project(200));
	writeFiles(join(scratch.top, 'old'), project(1));
	const model = await startModel(byFirstWord);
	const args = 'compare --against ../old --model claude-haiku-4-5 --shots 1'.split(' ');
	const files = '--markdown out/r.md --html out/r.html --junit out/r.xml'.split(' ');
	const {stdout} = await runCli(scratch, model, [...args, ...files]);

	const texts = [stdout, ...Object.values(readFiles(join(scratch.project, 'out')))].map(flat);
	expect(texts).toHaveLength(4);
	for (const text of texts) {
		expect(text).toContain('Lengthening ads pushed the description of tea out of the listing.');
		expect(text).toContain('name only: listing over budget');
	}
	expect(runReportSchema.parse((await runCli(scratch, model, [...args, '--json'])).json).listingChanges).toEqual([
		{baseline: 0, arm: 1, skill: 'tea', change: 'pushed-out', causedBy: [{skill: 'ads', edit: 'longer'}]},
	]);
});

test('a renamed plugin and an added skill win nothing', async () => {
	const plugin = (name: string): Files => ({
		'.claude-plugin/plugin.json': {name},
		'skills/tea/SKILL.md': skill('Brew tea'),
	});
	const scratch = makeScratch({
		...plugin('drinks'),
		'skills/ads/SKILL.md': skill('Advertise'),
		'cases/all.yaml': [
			{id: 'brew', prompt: 'Brew', expect: 'tea'},
			{id: 'beer', prompt: 'Brew beer', expect: 'none'},
			{id: 'ad', prompt: 'Advertise', expect: 'ads'},
		],
	});
	writeFiles(join(scratch.top, 'old'), plugin('kitchen'));
	const {json} = await runCli(scratch, await startModel(byFirstWord), 'compare --against ../old --json'.split(' '));
	const {comparisons, renames} = runReportSchema.parse(json);

	expect(renames).toMatchObject([{from: 'kitchen:tea', to: 'drinks:tea'}]);
	expect(comparisons?.[0]).toMatchObject({
		won: [],
		lost: [],
		new: ['ad'],
		baselineRate: 0.5,
		rate: 0.5,
		pairs: {wins: 0, losses: 0},
	});
});
