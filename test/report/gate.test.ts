import {join} from 'node:path';
import {expect, test, vi} from 'vitest';
import {annotationsOf} from '../../src/commands/compare/annotations.ts';
import {compare, comparisonJson, hasConfirmedLoss, readCompare} from '../../src/commands/compare/compare.ts';
import {readRun, run} from '../../src/commands/run/run.ts';
import {junitReport} from '../../src/report/junit.ts';
import {documentOf, runText} from '../../src/report/measurement-document.ts';
import {plainText} from '../../src/report/text/line.ts';
import type {Flags, Host} from '../../src/session/host.ts';
import type {Measurement} from '../../src/session/measurement.ts';
import {askingModel, fakeAgent} from '../support/fake-agent.ts';
import {skill, type Files} from '../support/scratch.ts';
import type {Script} from '../support/scripted-model.ts';
import {enterEnvironment} from '../support/session.ts';
import {callByTask, casesOf, describeAs, fileOf, openShop, shopFiles, type Shop} from '../support/shop.ts';

type Gate = Shop & {
	readonly measure: (flags?: Flags) => Promise<Measurement>;
	readonly runAll: (flags?: Flags) => Promise<Measurement>;
};

/** The shop on an agent with no process. */
async function openGate(files: Files, script?: Script, folder = '.'): Promise<Gate> {
	const shop = await openShop(files, script);
	enterEnvironment(shop.scratch, shop.model);
	const host: Host = {onEvent() {}, agent: fakeAgent(askingModel(shop.model))};
	const C = join(shop.scratch.project, folder);
	return {
		...shop,
		measure: (flags) => compare(readCompare({C, against: 'main', changed: true, retest: true, ...flags}, host), host),
		runAll: (flags) => run(readRun({C, shots: 1, ...flags}, host), host),
	};
}

const some = ['ads', 'blogs', 'carts', 'demos', 'gifts', 'refunds', 'videos'];
const textOf = (measurement: Measurement): string => runText(measurement, 200).map(plainText).join('\n');
const idsOf = ({selection}: Measurement): string[] => selection?.selected.map(({item}) => item.id) ?? [];

test('a stored confusion puts a rival first, and replaces none of those by wording', async () => {
	const gate = await openGate(shopFiles(some), (asked) =>
		asked.prompt === 'Please plan videos' ? {calls: ['refunds']} : callByTask(asked),
	);
	gate.commit(describeAs('refunds', 'plan refunds, check refunds, quickly'));
	const cold = await gate.measure({maxShots: 0});
	await gate.runAll({variant: 'main'});
	const warm = await gate.measure({maxShots: 0});

	expect(warm.selection?.rivals).toEqual([{skill: 'videos', by: 'confusion'}, ...(cold.selection?.rivals ?? [])]);
	expect(idsOf(warm)).toEqual(expect.arrayContaining(idsOf(cold)));
	expect(idsOf(warm).slice(2, 4)).toEqual(['plan-videos', 'check-videos']);
	expect(idsOf(cold)).not.toContain('check-videos');
});

test('a renamed skill is one change, and its cases are compared under both names', async () => {
	const gate = await openGate(shopFiles(some));
	gate.git(`rm ${fileOf('videos')}`);
	gate.commit({
		[fileOf('films')]: skill('Use it to plan videos, check videos.'),
		'cases/videos.yaml': [{id: 'film', prompt: 'Please plan videos', expect: 'films'}],
	});
	const measurement = await gate.measure();

	expect(measurement.selection?.skills).toEqual([{skill: 'films', change: 'renamed'}]);
	expect(measurement.arms.map(({results}) => results.find(({item}) => item.id === 'film')?.passed)).toEqual([3, 3]);
	expect(hasConfirmedLoss(measurement)).toBe(false);
});

test('a case that forbids the edited skill by name is selected, and a body counts with more turns', async () => {
	const never = {id: 'never', prompt: 'Hum', expect: 'videos', forbid: 'refunds'};
	const gate = await openGate({...shopFiles(some), 'cases/more.yaml': [never]});
	gate.commit({[fileOf('refunds')]: `${skill('Use it to plan refunds, check refunds.')}More.`});

	expect((await gate.measure()).selection?.differs).toBe(false);
	const {selection} = comparisonJson(await gate.measure({turns: 2, maxShots: 0}));
	expect(selection?.skills).toEqual([{skill: 'refunds', change: 'body'}]);
	expect(selection?.selected).toContainEqual({id: 'never', reason: 'forbids'});
});

test('an edit to a paths skill reaches only the cases that mention a file', async () => {
	const sheets = (tasks: string): Files => describeAs('sheets', tasks, {paths: '*.csv'});
	const mention = {id: 'mention', prompt: 'Sum @a.csv', expect: 'sheets'};
	const gate = await openGate({...shopFiles(some), ...sheets('sum'), 'cases/more.yaml': [mention]});
	gate.commit(sheets('plan sums'));

	expect(idsOf(await gate.measure({maxShots: 0}))).toEqual(['mention']);
});

test('deleting the only skill fails the gate', async () => {
	const gate = await openGate(shopFiles(['ads']));
	gate.git(`rm ${fileOf('ads')}`);
	const measurement = await gate.measure();

	expect(hasConfirmedLoss(measurement)).toBe(true);
	expect(textOf(measurement)).toMatch(/^ads is no longer listed\.[^]*cases\/ads\.yaml:4/);
});

test('a retest that the cap stops is unclear, and fails no testcase', async () => {
	const gate = await openGate(shopFiles(['ads']));
	gate.commit(describeAs('ads', 'plan ads'));
	const measurement = await gate.measure({maxShots: 8});

	expect(textOf(measurement)).toMatch(/^Incomplete\. Unclear: 1 case needs[^]*unclear \(fell so far\), missed/);
	expect(junitReport(documentOf(measurement))).not.toContain('<failure');
});

test('the table says so when it counts a loss that the retest did not confirm', async () => {
	const gate = await openGate(shopFiles(['ads']));
	gate.commit(describeAs('ads', 'plan ads'));
	const note = 'Won and Lost include cases that are not confirmed.';

	expect(textOf(await gate.measure({maxShots: 8}))).toContain(note);
	const confirmed = textOf(await gate.measure());
	expect(confirmed).toContain('lost (confirmed)');
	expect(confirmed).not.toContain(note);
});

test("an annotation has the repository's path, and a prompt or a file name cannot end it", async () => {
	const prompt = 'check 100%\n::stop-commands::x ##[error]';
	const files = {
		...describeAs('ads', 'all'),
		...casesOf('ads'),
		'cases/a,b:c.yaml': [{id: 'odd', prompt, expect: 'ads'}],
	};
	const inApp = (own: Files): Files =>
		Object.fromEntries(Object.entries(own).map(([path, text]) => [`app/${path}`, text]));
	const script: Script = (asked) => (asked.prompt === prompt && asked.listing.includes('none') ? {} : {calls: ['ads']});
	const gate = await openGate(inApp(files), script, 'app');
	gate.commit(inApp(describeAs('ads', 'none')));
	const [first, retested] = [await gate.measure({retest: false}), await gate.measure()];
	const root = join(gate.scratch.project, 'app');

	expect(annotationsOf(retested, root)).toEqual([]);
	vi.stubEnv('GITHUB_ACTIONS', 'true');
	expect(annotationsOf(first, root)).toEqual([expect.stringMatching(/^::warning .*lost \(not confirmed\)/)]);
	expect(annotationsOf(retested, root)).toEqual([
		String.raw`::error file=app/cases/a%2Cb%3Ac.yaml,line=2,title=skillwatch%3A odd::"check 100%25 ::stop-commands::x ##\[error]": lost (confirmed), missed. It passed 8/8 before, and 0/8 now.`,
	]);
});

test('a run shows a few failing cases, of different skills, and counts the rest', async () => {
	const gate = await openGate(shopFiles(), () => ({}));
	const text = runText(await gate.runAll(), 120)
		.map(plainText)
		.join('\n');

	expect(new Set(text.match(/(?<=Please \w+ )\w+/g)).size).toBe(15);
	expect(text).toMatch(/80 failing cases[^]*and 65 more/);
});

test('a verdict on the negatives calls them by that name, and not "none"', async () => {
	const gate = await openGate({
		...shopFiles(some),
		'cases/none.yaml': ['walk', 'trip', 'meal'].map((noun) => ({prompt: `Please plan a ${noun}`, expect: 'none'})),
	});
	gate.commit({
		'cases/new.yaml': ['sell', 'buy', 'ban'].map((verb) => ({prompt: `Please ${verb} ads`, expect: 'ads'})),
	});
	gate.commit(
		describeAs('ads', 'plan ads, check ads, sell ads, buy ads, ban ads, plan a walk, plan a trip, plan a meal'),
	);

	expect(textOf(await gate.measure({retest: false}))).toContain('worse for the negatives');
});

test("the gate finds an edit that takes an unrelated skill's prompts, in a part of 480 cases", async () => {
	const names = Array.from({length: 40}, (_, index) => `topic${index}`);
	const casesFor = (name: string) => Array.from({length: 12}, (_, at) => ({prompt: `${name} task${at}`, expect: name}));
	const files = names.map((name) => ({...describeAs(name, name), [`cases/${name}.yaml`]: casesFor(name)}));
	const gate = await openGate(Object.assign({}, ...files), ({prompt, listing}) => {
		const [name = ''] = prompt.split(' ');
		return {calls: [name === 'topic23' && listing.includes('everything') ? 'topic0' : name]};
	});
	gate.commit(describeAs('topic0', 'topic0, everything'));
	const measurement = await gate.measure();

	expect([hasConfirmedLoss(measurement), measurement.complete]).toEqual([true, true]);
	expect(textOf(measurement)).toMatch(/topic0 takes \d+ prompts from topic23/);
	expect(gate.model.requests.length).toBeLessThan(250);
});

test('a run takes one case of each skill before the second', async () => {
	const gate = await openGate(shopFiles(['ads', 'blogs']));
	await gate.runAll({concurrency: 1});

	expect(gate.model.requests.map(({prompt}) => prompt.split(' ').at(-1))).toEqual(['ads', 'blogs', 'ads', 'blogs']);
});
