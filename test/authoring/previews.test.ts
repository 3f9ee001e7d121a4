import {beforeEach, expect, test, vi} from 'vitest';
import {withSkill} from '../../src/commands/authoring/commands.ts';
import {requireDraft} from '../../src/commands/authoring/draft.ts';
import {suggestAction} from '../../src/commands/suggest/action.ts';
import type {Flags, Host} from '../../src/session/host.ts';
import {startAuthoring} from '../../src/watch/authoring.ts';
import {findSkill} from '../../src/watch/variants.ts';
import {attemptOf, fakeAgent} from '../support/fake-agent.ts';
import {callWith, costing, replyOf, startProject} from '../support/planning.ts';
import {makeScratch, skill, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {agree, startWatch} from '../support/watch.ts';

beforeEach(() => {
	const printing = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
	return () => printing.mockRestore();
});

const file = '.claude/skills/tea/SKILL.md';
const cases = [
	...['tea 0', 'cup 1', 'cup 2', 'cup 3'].map((prompt) => ({prompt, expect: 'tea'})),
	{prompt: 'boston party', expect: 'none'},
	...['cup 4', 'cup 5', 'cup 6'].map((prompt) => ({prompt, expect: 'tea', tags: ['holdout']})),
];
const project = {[file]: skill('Brew tea'), 'cases/all.yaml': cases};
const tea = {name: 'tea', cases: 'some' as const};
const suggestOn = async (flags: Flags, host: Host) =>
	(await suggestAction(flags, host, 'tea')).toJson() as {stored: boolean};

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
	const texts = new Set();

	for (const fresh of [false, true]) {
		const preview = await callWith(suggestOn, {...flags, fresh}, agent);
		expect(preview.result).toMatchObject({stored: false, applied: false, costUsd: preview.spentUsd});
		expect(preview.spentUsd).toBeGreaterThan(0);
		texts.add((preview.result as {recommended?: string}).recommended);

		const again = await callWith(suggestOn, flags, agent);
		expect([again.shots, again.result]).toEqual([0, {...preview.result, stored: true, costUsd: 0}]);
	}
	expect([...texts]).toEqual([expect.stringContaining('in a cup'), expect.stringContaining('in a cup')]);
});

test('a stored suggestion is not used with other options, cases or files', async () => {
	const {flags, project: root} = await startProject(project);
	const agent = teaAgent();
	const isStored = async (more = {}) => (await callWith(suggestOn, {...flags, ...more}, agent)).result.stored;
	expect([await isStored(), await isStored()]).toEqual([false, true]);

	for (const other of [{shots: 2}, {model: 'opus'}, {writerModel: 'opus'}, {candidate: 'Tea or cup'}])
		expect(await isStored(other)).toBe(false);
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
		withSkill(given, host, tea, (context) =>
			requireDraft({...context, onStoredReply: (role) => void stored.push(role)}),
		);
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
		/^Fix tea: .* Plan: 5 shots .*for the test.* About \$.* \(up to \$.*, and \d+ .*Continue\?$/,
	);
	loop.answer(false);
	await ask();
	expect([opened, loop.state.authoring, loop.session.budget.spentUsd]).toEqual([0, undefined, 0]);

	agree(loop);
	const result = await until(() => loop.state.authoring?.result);
	expect([opened, result]).toMatchObject([1, {suggestion: {candidates: {0: {trial: {confidence: 'confirmed'}}}}}]);
});
