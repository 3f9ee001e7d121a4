import {expect, onTestFinished, test, vi} from 'vitest';
import type {Agent} from '../../src/agents/agent.ts';
import {compare, comparisonJson, hasConfirmedLoss, readCompare} from '../../src/commands/compare/compare.ts';
import {readRun, run} from '../../src/commands/run/run.ts';
import {dayMs} from '../../src/core/figures.ts';
import {plainText} from '../../src/report/text/line.ts';
import type {Flags, Host} from '../../src/session/host.ts';
import {hasWorseArm, type Measurement} from '../../src/session/measurement.ts';
import {resultLine} from '../../src/ui/panes/result.ts';
import {runCases} from '../../src/watch/run-menu.ts';
import {viewOf} from '../../src/watch/selectors.ts';
import {askingModel, fakeAgent} from '../support/fake-agent.ts';
import {writeFiles, type Files} from '../support/scratch.ts';
import {enterEnvironment} from '../support/session.ts';
import {callByTask, describeAs, openShop, shopFiles, type Shop} from '../support/shop.ts';
import {startWatch, type Watching} from '../support/watch.ts';

type World = {version: string; systemPrompt: string; ignores: RegExp | undefined; days: number};

type Rig = Shop & {
	/** What changes outside the project. */
	readonly world: World;
	/** The prompts that were sent since the last call. */
	readonly sent: () => string[];
	readonly run: (flags?: Flags) => Promise<Measurement>;
	readonly gate: (flags?: Flags) => Promise<Measurement>;
	readonly watch: (flags?: {shots?: number; retest?: boolean}) => Promise<Watching>;
};

async function openRig(files = shopFiles(['ads', 'blogs'])): Promise<Rig> {
	const world: World = {version: '1', systemPrompt: '', ignores: undefined, days: 0};
	const prompts: string[] = [];
	const shop = await openShop(files, (asked) => {
		prompts.push(asked.prompt);
		return world.ignores?.test(asked.prompt) ? {text: 'No.'} : callByTask(asked);
	});
	enterEnvironment(shop.scratch, shop.model);
	const {now} = Date;
	const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + world.days * dayMs);
	onTestFinished(() => clock.mockRestore());
	const plain = fakeAgent(askingModel(shop.model));
	const agent: Agent = {
		...plain,
		stage(spec, project) {
			const staged = plain.stage(spec, project);
			return {...staged, provider: {...staged.provider, identity: world.version, anyVersion: 'fake'}};
		},
		async probe(config) {
			const probe = await plain.probe(config);
			return {...probe, requestKey: probe.requestKey + world.systemPrompt};
		},
	};
	const [host, C]: [Host, string] = [{onEvent() {}, agent}, shop.scratch.project];
	return {
		...shop,
		world,
		sent: () => prompts.splice(0),
		run: (flags) => run(readRun({C, ...flags}, host), host),
		gate: (flags) => compare(readCompare({C, against: 'main', changed: true, retest: true, ...flags}, host), host),
		watch: (flags) => startWatch(shop.scratch, shop.model, {shots: 3, ...flags}, {agent}),
	};
}

const harmless = describeAs('ads', 'plan ads, check ads!');

test('a shot counts for 14 days, and then only puts its case first', async () => {
	const rig = await openRig();
	rig.world.ignores = /check blogs/;
	await rig.run({shots: 1});
	rig.sent();
	rig.world.days = 13.9;
	await rig.run({shots: 1});
	expect(rig.sent()).toEqual([]);

	Object.assign(rig.world, {days: 14.1, ignores: undefined});
	const {arms} = await rig.run({shots: 1, concurrency: 1});
	expect(rig.sent()[0]).toBe('Please check blogs');
	expect(arms[0]?.results.map(({passed, measured}) => `${passed}/${measured}`)).toEqual(['1/1', '1/1', '1/1', '1/1']);
});

test('versions of the agent share the shots of one request, unless those have later turns', async () => {
	const rig = await openRig();
	const shotsWith = async (change: Partial<World>, turns = 1): Promise<number> => {
		Object.assign(rig.world, change);
		await rig.run({shots: 1, turns});
		return rig.sent().length;
	};
	expect([await shotsWith({}), await shotsWith({}, 2)]).toEqual([4, 4]);
	expect([await shotsWith({version: '2'}), await shotsWith({}, 2)]).toEqual([0, 4]);
	expect(await shotsWith({version: '3', systemPrompt: 'new'})).toBe(4);
	expect(await shotsWith({version: '4'})).toBe(0);
});

test('the workbench shows the shots of another request with their age, and compares none of them', async () => {
	const rig = await openRig();
	await rig.run();
	rig.commit(describeAs('ads', 'plan ads'));
	await rig.run();
	Object.assign(rig.world, {version: '2', systemPrompt: 'new', days: 3});
	const watching = await rig.watch();

	expect(watching.row('Please check ads')).toMatchObject({
		result: {measured: 0},
		stale: {result: {passed: 0, measured: 3}},
	});
	expect(watching.page('timeline')).toMatch(/v2.*75% earlier, 3 days ago[^]*v1.*100% earlier, 3 days ago/);
	expect(watching.page('triage', 'Please check ads')).toContain('an earlier result, from 3 days ago');
	await watching.save(describeAs('ads', 'plan ads, check ads, again'));
	expect(watching.row('Please check ads').diff).toMatchObject({before: {measured: 3}, after: {measured: 3}});
});

test('a baseline from another day is taken again, so drift neither fails a branch nor hides its loss', async () => {
	const rig = await openRig();
	rig.world.ignores = /ads/;
	await rig.run();
	Object.assign(rig.world, {days: 2, ignores: /blogs/});
	rig.commit(describeAs('ads', 'plan ads'));

	const measurement = await rig.gate();
	expect(comparisonJson(measurement).comparisons?.[0]?.confirmed).toEqual({won: [], lost: ['check-ads']});
	expect(comparisonJson(measurement).comparisons?.[0]?.lost).toEqual(['check-ads']);

	// Both sides have aged together.
	rig.sent();
	rig.world.days = 9;
	expect(hasConfirmedLoss(await rig.gate())).toBe(true);
	expect(rig.sent()).toEqual([]);
});

test.for([/Please/, /plan blogs/])(
	'stored shots that new ones contradict on %s are taken again, once',
	async (ignores) => {
		const rig = await openRig();
		await rig.run();
		rig.world.ignores = ignores;
		rig.commit(harmless);
		const measurement = await rig.gate();

		expect([comparisonJson(measurement).sentence, hasWorseArm(measurement)]).toEqual(['No case changed.', false]);
		expect(measurement.notes).toEqual([expect.stringContaining('contradict')]);
		rig.sent();
		expect(comparisonJson(await rig.gate()).sentence).toBe('No case changed.');
		expect(rig.sent()).toEqual([]);
	},
);

test('the workbench takes a contradicted baseline again', async () => {
	const rig = await openRig();
	await rig.run();
	const watching = await rig.watch({retest: true});
	rig.world.ignores = /Please/;
	await watching.save(harmless);

	expect(plainText(resultLine(viewOf(watching.loop)))).toBe('No case changed.');
	expect(viewOf(watching.loop).comparison).toMatchObject({before: 0, after: 0});
});

test('the workbench compares no shots of different days, and a run takes only the older side again', async () => {
	const rig = await openRig();
	await rig.run();
	rig.world.days = 2;
	writeFiles(rig.scratch.project, harmless);
	await rig.run();
	rig.sent();
	const watching = await rig.watch();
	expect(plainText(resultLine(viewOf(watching.loop)))).toMatch(/^Not compared/);

	await runCases(watching.loop);
	await watching.idle();
	expect([rig.sent().length, viewOf(watching.loop).comparison?.shared]).toEqual([12, 4]);
});

const hooked: Files = {
	...shopFiles(['ads', 'blogs']),
	'.claude/settings.json': JSON.stringify({
		hooks: {UserPromptSubmit: [{hooks: [{type: 'command', command: 'cat .claude/skills/*/*'}]}]},
	}),
	'.claude/skills/ads/triggers.txt': 'ads',
};

test.for<[string, Files]>([
	['a file beside a skill', {'.claude/skills/ads/triggers.txt': 'other'}],
	['a new file', {'.claude/skills/blogs/triggers.txt': 'ads'}],
	['a key in the frontmatter', describeAs('ads', undefined, {triggers: 'other'})],
])('with a custom hook, %s needs new shots for every case', async ([, files]) => {
	const rig = await openRig(hooked);
	await rig.run({shots: 1, trust: true});
	rig.sent();
	rig.commit(files);

	expect((await rig.gate({shots: 1, trust: true})).selection?.shared).toBe('hooks');
	expect(rig.sent()).toHaveLength(4);
});

test('with a custom hook, an edited description selects only the cases near it', async () => {
	const rig = await openRig(hooked);
	rig.commit(harmless);
	const {selection} = await rig.gate({maxShots: 0, trust: true});
	expect([selection?.shared, selection?.skills]).toEqual([undefined, [{skill: 'ads', change: 'edited'}]]);
});
