import {renameSync, symlinkSync} from 'node:fs';
import {join} from 'node:path';
import fc from 'fast-check';
import {expect, test} from 'vitest';
import {fitAction} from '../../src/commands/fit/action.ts';
import {removeClauses} from '../../src/commands/fit/cuts.ts';
import type {Flags, Host} from '../../src/session/host.ts';
import {attemptOf, fakeAgent} from '../support/fake-agent.ts';
import {callWith, replyOf, startProject} from '../support/planning.ts';
import {readFiles, skill} from '../support/scratch.ts';

const cuttable = (name: string, description: string, more = {}) => ({
	name,
	description,
	prompts: [],
	needed: [],
	hasCases: true,
	...more,
});
const filler = 'This skill provides comprehensive guidance.';

test('what many descriptions repeat goes first, and a skill with no cases last', () => {
	const skills = ['tea', 'milk', 'cocoa'].map((name, at) =>
		cuttable(name, `Make ${name}. ${filler} Covers warm${name}.`, {hasCases: at > 0}),
	);

	expect(Object.fromEntries(removeClauses(skills, 80))).toEqual({
		milk: 'Make milk. Covers warmmilk.',
		cocoa: 'Make cocoa. Covers warmcocoa.',
	});
});

test.for([
	['Use for green tea, black tea, or herbal blends.', 'herbal', 'Use for green tea, or herbal blends.'],
	['Use for green tea, black tea, or herbal blends.', 'black', 'Use for green tea, black tea.'],
	[
		'Brews tea (green leaves, black leaves), and pours milk. Keeps `a, b c` warm.',
		'warm black',
		'Brews tea (green leaves, black leaves). Keeps `a, b c` warm.',
	],
])('a cut leaves whole sentences, brackets and quotations: %s', ([description = '', word, shorter]) => {
	expect(removeClauses([cuttable('tea', description, {needed: [word]})], 1).get('tea')).toBe(shorter);
});

test('a cut only shortens, never empties, and keeps the words that a lost case needed', () => {
	const parts = fc.array(
		fc.constantFrom('tea leaf', 'hot water', 'needle', ', ', '. ', ': ', ' or when ', '(', ')', '"', '。', ' '),
		{maxLength: 25},
	);
	fc.assert(
		fc.property(parts, (all) => {
			const description = `Brew ${all.join(' ')}`;
			const shorter =
				removeClauses([cuttable('tea', description, {needed: ['needle']})], 10_000).get('tea') ?? description;
			expect([shorter.length <= description.length, /\w/.test(shorter), shorter.includes('needle')]).toEqual([
				true,
				true,
				description.includes('needle'),
			]);
		}),
		{seed: 1, numRuns: 300},
	);
});

const fileOf = (name: string) => `.claude/skills/${name}/SKILL.md`;
const fitOn = async (flags: Flags, host: Host) => {
	const {toJson, exitCode} = await fitAction(flags, host);
	return {...toJson(), exitCode};
};
// Each prompt needs a clause whose words it does not have.
const needs: Record<string, string> = {cloudy: 'murky brew', pot: 'Make tea', foam: 'Make milk'};
const project = {
	[fileOf('tea')]: skill('Make tea. Fixes a murky brew when it is left for long.'),
	[fileOf('milk')]: skill('Make milk. Knows dairy history, famous cows, ancient churns, regional cheeses.'),
	'cases/all.yaml': [
		{prompt: 'cloudy', expect: 'tea'},
		{prompt: 'pot', expect: 'tea'},
		{prompt: 'foam', expect: 'milk'},
	],
};

function agentWith(write = (_request: string) => ({})) {
	return fakeAgent(async ({config, prompt}) => {
		if (config.task) return replyOf(JSON.stringify(write(prompt)), 0);
		return attemptOf(
			config.staging.skills
				.filter(({description}) => description.includes(needs[prompt] ?? prompt))
				.map(({name}) => name),
		);
	});
}

test('what a lost case needed is put back, and another description is cut instead', async () => {
	const {flags, project: root} = await startProject(project);
	const {result, plans} = await callWith(fitOn, {...flags, maxChars: 90, writerModel: 'none', yes: true}, agentWith());

	expect(result).toMatchObject({fits: true, lost: [], written: ['milk'], exitCode: 0});
	expect([readFiles(root)[fileOf('tea')], plans.length]).toEqual([project[fileOf('tea')], 1]);
});

test('cuts that cannot reach the total are shown, and --yes writes none of them', async () => {
	const {flags, project: root} = await startProject(project);
	const {result} = await callWith(fitOn, {...flags, maxChars: 30, writerModel: 'none', yes: true}, agentWith());

	expect(result).toMatchObject({fits: false, written: [], exitCode: 1});
	expect(readFiles(root)).toMatchObject({[fileOf('milk')]: project[fileOf('milk')]});
});

test("a writer's wording that loses a drafted prompt is not used", async () => {
	const write = (request: string) =>
		request.includes('in at most')
			? {skills: [{name: 'milk', description: 'Make milk. Dairy lore.'}]}
			: {cases: [{skill: 'milk', prompt: 'famous cows'}]};
	const {flags} = await startProject(project);
	const {result} = await callWith(fitOn, {...flags, maxChars: 115}, agentWith(write));

	expect(result).toMatchObject({fits: true, lost: [], cases: {drafted: 1}, written: []});
	expect(result.skills).toMatchObject([{name: 'milk', description: expect.stringContaining('famous cows')}]);
});

test('a skill that becomes a link while the user is asked is not written', async () => {
	const {flags, project: root} = await startProject(project);
	const [folder, outside] = [join(root, '.claude/skills/milk'), join(root, '../milk')];
	const askText = async () => {
		renameSync(folder, outside);
		symlinkSync(outside, folder);
		return 'y';
	};
	const fitting = fitOn({...flags, maxChars: 90, writerModel: 'none'}, {onEvent() {}, askText, agent: agentWith()});

	await expect(fitting).rejects.toThrow(/now leads to/);
	expect(readFiles(outside)['SKILL.md']).toBe(project[fileOf('milk')]);
});
