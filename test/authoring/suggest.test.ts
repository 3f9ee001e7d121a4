import {beforeEach, expect, test, vi} from 'vitest';
import {tryAction} from '../../src/commands/run/run.ts';
import {suggestAction} from '../../src/commands/suggest/action.ts';
import type {Agent} from '../../src/agents/agent.ts';
import type {RunConfig} from '../../src/core/runner.ts';
import type {Flags, Host} from '../../src/session/host.ts';
import {attemptOf, fakeAgent} from '../support/fake-agent.ts';
import {makeWorld} from '../support/hidden-truth.ts';
import {callWith, replyOf, startProject} from '../support/planning.ts';
import {readFiles, skill, type Files} from '../support/scratch.ts';
import {trySuggest} from '../support/suggest-trials.ts';

beforeEach(() => {
	const printing = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
	return () => printing.mockRestore();
});

const [tea, coffee] = ['tea', 'coffee'].map((name) => `.claude/skills/${name}/SKILL.md`) as [string, string];
const skills = {[tea]: skill('Brew tea'), [coffee]: skill('Pull espresso')};
const numbered = (word: string, length: number, more: object) =>
	Array.from({length}, (_, at) => ({prompt: `${word} ${at}`, ...more}));
const cases = [
	...numbered('tea', 2, {expect: 'tea'}),
	...numbered('bitter', 3, {expect: 'tea'}),
	...numbered('bitter held', 3, {expect: 'tea', tags: ['holdout']}),
	...numbered('espresso', 3, {expect: 'coffee'}),
	{prompt: 'boston party', expect: 'none'},
];
const project = {...skills, 'cases/all.yaml': cases};

type Router = (config: RunConfig, word: string) => string | undefined;

// Tea is looked at first, and "Not for" ends what a description claims.
const byWord: Router = ({staging}, word) =>
	staging.skills.toReversed().find(({description}) => description.split('Not for')[0]?.includes(word))?.name;

function agentWith(write: (request: string) => string, route = byWord): Agent & {asked: string[]} {
	const asked: string[] = [];
	const agent = fakeAgent(async ({config, prompt}) => {
		if (!config.task) return attemptOf([route(config, prompt.split(' ')[0] ?? '') ?? []].flat());
		asked.push(prompt);
		return replyOf(write(prompt), 0);
	});
	return {...agent, asked};
}

const writing = (...descriptions: string[]) => agentWith(() => JSON.stringify({descriptions}));
const suggestOn = async (flags: Flags, host: Host) => (await suggestAction(flags, host, 'tea')).toJson();

async function suggestIn(files: Files, agent: Agent, more: Flags = {}) {
	const {flags, project: root} = await startProject(files);
	const called = await callWith(suggestOn, {...flags, yes: true, ...more}, agent);
	return {...called, files: readFiles(root), flags};
}

test('a hidden skill gets its cure, and no shot', async () => {
	const hidden = {...project, [tea]: skill('Brew tea', {'disable-model-invocation': true})};
	const {result, shots} = await suggestIn(hidden, writing('Anything'));

	expect([shots, result.fix, result.cure]).toEqual([0, null, expect.stringContaining('disable-model-invocation')]);
});

test("with no writer, the user's own text is raced, under one plan", async () => {
	const agent = writing();
	const {result, plans, files} = await suggestIn(project, agent, {
		writerModel: 'none',
		candidate: ['Brew well', 'Brew bitter tea'],
	});

	expect(result).toMatchObject({
		fix: {kind: 'description', confidence: 'confirmed', lost: 0},
		recommended: 'Brew bitter tea',
	});
	expect([plans.length, agent.asked, files[tea]]).toEqual([1, [], skill('Brew bitter tea')]);
});

test('a text that wins more than it takes from a neighbour is still never written', async () => {
	const {result, files} = await suggestIn(
		{...project, 'cases/all.yaml': [...cases.slice(0, 9), cases.at(-1)]},
		writing('Brew bitter tea or espresso'),
	);

	expect([result.fix, files[tea]]).toEqual([null, skills[tea]]);
	expect(result.rewrites[0].dropped).toBe('it takes cases from coffee');
});

test('the writer sees its earlier attempts, and no holdout', async () => {
	const texts = ['Brew green tea', 'Brew bitter tea'];
	const agent = agentWith(() => JSON.stringify({descriptions: [texts.shift() ?? 'Brew']}));
	const {result} = await suggestIn(project, agent);

	expect(result.recommended).toBe('Brew bitter tea');
	expect(agent.asked[1]).toMatch(/Earlier attempts:\n- \(failed 3 of 3 prompts\) Brew green tea/);
	expect(agent.asked.filter((text) => text.includes('held'))).toEqual([]);
});

test('when a rival takes the prompts, both descriptions change', async () => {
	const rivalFirst: Router = ({staging}, word) =>
		staging.skills.find(({description}) => description.split('Not for')[0]?.includes(word))?.name;
	const agent = agentWith(
		(request) =>
			JSON.stringify({
				descriptions: [request.startsWith('The description of coffee') ? 'Pull espresso' : 'Brew more tea, bitter'],
			}),
		rivalFirst,
	);
	const {result, files} = await suggestIn(
		{...project, [tea]: skill('Brew bitter tea'), [coffee]: skill('Pull bitter espresso')},
		agent,
	);

	expect(result.fix).toMatchObject({kind: 'description', descriptions: [{skill: 'tea'}, {skill: 'coffee'}]});
	expect(files[coffee]).toBe(skill('Pull espresso'));
});

test('on a model that follows nothing there is no fix, and it says so within 100 shots', async () => {
	const drafts = numbered('cup', 20, {kind: 'generic'});
	const agent = agentWith(
		() => JSON.stringify({descriptions: ['a', 'b', 'c', 'd'], cases: drafts}),
		() => undefined,
	);
	const {result, shots, files} = await suggestIn(skills, agent);

	expect([result.fix, files[tea], files['CLAUDE.md']]).toEqual([null, skills[tea], undefined]);
	expect(shots).toBeLessThan(100);
});

test.for([
	['a fence and a trailing comma', '```json\n{"descriptions": ["Brew bitter tea",],}\n```'],
	['a bare list', 'Sure! ["…", "Brew bitter tea"]'],
	['objects', '{"descriptions": [{"description": "Brew bitter tea"}, 7]}'],
	['no end', '{"descriptions": ["Brew bitter tea", '],
])('a reply with %s is used', async ([, reply = '']) => {
	expect(
		(
			await suggestIn(
				project,
				agentWith(() => reply),
			)
		).result.recommended,
	).toBe('Brew bitter tea');
});

test('a writer that gives nothing is asked again, and the job goes on without it', async () => {
	const agent = agentWith(() => 'I cannot help.');
	const {result} = await suggestIn(project, agent, {candidate: 'Brew bitter tea', rounds: 1});

	expect(agent.asked[1]).toMatch(/Reply with the JSON/);
	expect(result).toMatchObject({
		recommended: 'Brew bitter tea',
		notes: {0: expect.stringContaining('rewriter failed')},
	});
});

test('with no cases it drafts some, uses the prompt that was just tried, and keeps them at the end', async () => {
	const drafts = [
		...numbered('bitter', 6, {kind: 'Indirect'}),
		...numbered('espresso', 3, {kind: 'sibling', skill: 'coffee'}),
	];
	const agent = agentWith(() => JSON.stringify({descriptions: ['Brew bitter or cloudy tea'], cases: drafts}));
	const {flags, project: root} = await startProject(skills);
	await callWith((given, host) => tryAction(given, host, 'cloudy cup'), flags, agent);
	const {result, plans} = await callWith(suggestOn, {...flags, yes: true}, agent);

	expect([result.recommended, result.casesWritten, plans.length]).toEqual(['Brew bitter or cloudy tea', 10, 1]);
	expect(agent.asked[1]).toMatch(/Missed prompts:\n- cloudy cup/);
	expect(readFiles(root)['cases/tea.yaml']).toMatch(/model-labelled[^]*cloudy cup[^]*model-written, holdout/);
});

test('on a model with known rates, what it recommends is truly better, within its plan', async () => {
	const trials = [];
	for (const problem of ['narrow', 'greedy', 'nearly'] as const)
		for (const seed of [1, 2]) trials.push(await trySuggest(makeWorld(problem, seed)));

	expect(trials.reduce((total, {accuracy}) => total + accuracy, 0) / trials.length).toBeGreaterThan(0.9);
	expect(trials.filter(({isWorse, requests, planned}) => isWorse || requests > 1.25 * planned)).toEqual([]);
});

// In each, the finalist takes one shot from a neighbour when the plan is used up.
test.for([8, 18, 41])('a text that takes a prompt now and then is not recommended (seed %i)', async (seed) => {
	expect(await trySuggest(makeWorld('narrow', seed, {blind: true}))).toMatchObject({harmsNeighbours: false});
});
