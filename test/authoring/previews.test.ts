import {rmSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {withSkill} from '../../src/commands/authoring/commands.ts';
import {draftCases} from '../../src/commands/authoring/draft.ts';
import {suggestionJson} from '../../src/commands/authoring/json.ts';
import {suggest} from '../../src/commands/authoring/suggest.ts';
import type {Flags, Host} from '../../src/session/host.ts';
import {startAuthoring} from '../../src/watch/authoring.ts';
import {findSkill} from '../../src/watch/variants.ts';
import {attemptOf, fakeAgent} from '../support/fake-agent.ts';
import {callWith, costing, replyOf, startProject} from '../support/planning.ts';
import {makeScratch, skill, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {agree, startWatch} from '../support/watch.ts';

const file = '.claude/skills/tea/SKILL.md';
const cases = [
	...['tea 0', 'cup 1', 'cup 2', 'cup 3'].map((prompt) => ({prompt, expect: 'tea'})),
	{prompt: 'boston party', expect: 'none'},
	...['cup 4', 'cup 5', 'cup 6'].map((prompt) => ({prompt, expect: 'tea', tags: ['holdout']})),
];
const project = {[file]: skill('Brew tea'), 'cases/all.yaml': cases};
const tea = {name: 'tea', needsCases: true};
const suggestOn = (flags: Flags, host: Host) =>
	withSkill(flags, host, tea, async (context) =>
		suggestionJson(await suggest(context, 1), false, context.measurer.spentUsd()),
	);

// The writer never gives the same reply twice.
function teaAgent() {
	let replies = 0;
	return fakeAgent(async ({config, prompt}) => {
		if (config.task) {
			const text = `Brew tea in a cup, take ${++replies}`;
			return replyOf(JSON.stringify({descriptions: [text], cases: [{prompt: text, kind: 'keyword'}]}), 0.01);
		}
		const fires = config.staging.skills[0]?.description.includes(prompt.split(' ')[0] ?? '');
		return costing(attemptOf(fires ? ['tea'] : []), 0.001);
	});
}

test('suggest gives its previewed result again for nothing, also after --fresh', async () => {
	const {flags} = await startProject(project);
	const agent = teaAgent();
	for (const [fresh, take] of [
		[false, 1],
		[true, 2],
	] as const) {
		const preview = await callWith(suggestOn, {...flags, fresh}, agent);
		expect(preview.result).toMatchObject({
			recommended: `Brew tea in a cup, take ${take}`,
			stored: false,
			costUsd: preview.spentUsd,
		});
		expect(preview.spentUsd).toBeGreaterThan(0);

		const again = await callWith(suggestOn, {...flags, yes: true}, agent);
		expect([again.shots, again.result]).toEqual([0, {...preview.result, stored: true, costUsd: 0}]);
	}
});

test('a stored suggestion is not used with other options, cases or files, or once its shots are gone', async () => {
	const {flags, project: root} = await startProject(project);
	const agent = teaAgent();
	const isStored = async (more = {}) => (await callWith(suggestOn, {...flags, ...more}, agent)).result.stored;
	expect([await isStored(), await isStored()]).toEqual([false, true]);

	for (const other of [{shots: 2}, {model: 'opus'}, {writerModel: 'opus'}]) expect(await isStored(other)).toBe(false);
	rmSync(join(root, '.skillwatch/shots'), {recursive: true});
	expect(await isStored()).toBe(false);
	writeFiles(root, {'cases/all.yaml': [...cases, {prompt: 'cup 7', expect: 'tea', tags: ['holdout']}]});
	expect(await isStored()).toBe(false);
	writeFiles(root, {[file]: `${skill('Brew tea')}\nMore.\n`});
	expect(await isStored()).toBe(false);
});

test('draft gives the cases that were last shown, and says that they are stored', async () => {
	const {flags} = await startProject(project);
	const agent = teaAgent();
	const stored: string[] = [];
	const draftOn = (given: Flags, host: Host) =>
		withSkill(given, host, tea, (context) => draftCases({...context, onStoredReply: (role) => void stored.push(role)}));
	await callWith(draftOn, flags, agent);
	const preview = await callWith(draftOn, {...flags, fresh: true}, agent);
	expect([preview.result[0]?.prompt, stored]).toEqual([expect.stringContaining('take 2'), []]);

	const again = await callWith(draftOn, flags, agent);
	expect([again.shots, again.result, stored]).toEqual([0, preview.result, ['case writer']]);
});

test('the workbench asks once, with the cost and time of every step, and a no starts nothing', async () => {
	const {loop} = await startWatch(makeScratch(project), await startModel(), {shots: 3}, {agent: teaAgent()});
	let opened = 0;
	const ask = async (): Promise<string> => {
		startAuthoring(loop, 'suggest', findSkill(loop, 'tea'), () => opened++);
		return (await until(() => loop.state.question)).text;
	};

	expect(await ask()).toMatch(
		/^Have sonnet write .* Plan: 15 shots .*for the holdout.* About \$.* \(up to \$.*, and \d+ min\..*Continue\?$/,
	);
	loop.answer(false);
	await ask();
	expect([opened, loop.state.authoring, loop.session.budget.spentUsd]).toEqual([0, undefined, 0]);

	agree(loop);
	const result = await until(() => loop.state.authoring?.result);
	expect([opened, result]).toMatchObject([
		1,
		{suggestion: {recommended: {description: expect.stringContaining('cup')}}},
	]);
});
