import {expect, test} from 'vitest';
import {compare, comparisonJson, hasConfirmedLoss, readCompare} from '../../src/commands/compare/compare.ts';
import {htmlReport} from '../../src/report/html/report.ts';
import {junitReport} from '../../src/report/junit.ts';
import {markdownReport} from '../../src/report/markdown.ts';
import {documentOf, runText} from '../../src/report/measurement-document.ts';
import {plainText} from '../../src/report/text/line.ts';
import type {Flags, Host} from '../../src/session/host.ts';
import type {Measurement} from '../../src/session/measurement.ts';
import {askingModel, fakeAgent} from '../support/fake-agent.ts';
import type {Files} from '../support/scratch.ts';
import type {Script} from '../support/scripted-model.ts';
import {enterEnvironment} from '../support/session.ts';
import {casesOf, describeAs, fileOf, openShop, shopFiles} from '../support/shop.ts';

type Branch = {readonly files?: Files; readonly git?: string; readonly flags?: Flags; readonly main?: Files};

const broken = describeAs('ads', 'do other things');
const adsAs = (fields: object): Files => ({
	'cases/ads.yaml': ['plan', 'check'].map((verb) => ({id: `${verb}-ads`, prompt: `Please ${verb} ads`, ...fields})),
});

async function gate({files, git, flags, main}: Branch, script?: Script): Promise<Measurement> {
	const shop = await openShop({...shopFiles(['ads', 'blogs']), ...main}, script);
	enterEnvironment(shop.scratch, shop.model);
	if (git) shop.git(git);
	shop.commit(files);
	const host: Host = {onEvent() {}, agent: fakeAgent(askingModel(shop.model))};
	const all = {C: shop.scratch.project, against: 'main', changed: true, retest: true, ...flags};
	return compare(readCompare(all, host), host);
}

const [removed, excluded] = ['2 cases were removed.', '2 cases are no longer run.'];

test.for<[string, Branch, string]>([
	['deleted', {git: 'rm cases/ads.yaml'}, removed],
	['moved to where they are not read', {git: 'mv cases/ads.yaml ads.txt'}, removed],
	['left out by skill', {files: {'skillwatch.yaml': 'skill: blogs'}}, excluded],
	['left out by id', {files: {'skillwatch.yaml': 'case: [plan-blogs, check-blogs]'}}, excluded],
	[
		'given a skipped tag',
		{main: {'skillwatch.yaml': 'skipTag: slow'}, files: adsAs({expect: 'ads', tags: ['slow']})},
		excluded,
	],
	[
		'dropped from the case files of skillwatch.yaml',
		{
			main: {'skillwatch.yaml': 'cases: [more/a.yaml]', 'more/a.yaml': [{prompt: 'Please sell ads', expect: 'ads'}]},
			git: 'rm skillwatch.yaml',
			files: describeAs('ads', 'plan ads, check ads, quickly'),
		},
		'1 case was removed.',
	],
])('the headline counts cases that are %s', async ([, branch, words]) => {
	const {sentence} = comparisonJson(await gate({...branch, files: {...broken, ...branch.files}}));
	expect(sentence).toMatch(new RegExp(`^${words} No other case (is lost|changed)`));
});

test('relabelled cases are never won, and every format says so first', async () => {
	const measurement = await gate({files: {...broken, ...adsAs({expect: 'none'})}});
	const sentence = '2 cases were relabelled. No other case changed.';
	const [json, document] = [comparisonJson(measurement), documentOf(measurement)];

	expect(json).toMatchObject({sentence, caseChanges: {relabelled: ['plan-ads', 'check-ads'], removed: []}});
	expect(json.comparisons?.[0]).toMatchObject({
		won: [],
		confirmed: {won: []},
		pairs: {wins: 0},
		verdict: "can't tell yet",
	});
	expect(measurement.arms[1]?.results[0]?.measured).toBe(3);
	expect(markdownReport(document)).toContain(`## ${sentence}`);
	expect(htmlReport(document)).toContain(`<title>${sentence}`);
	expect(junitReport(document)).toContain(`<system-out>${sentence}`);
	expect(runText(measurement, 300).map(plainText).join('\n')).toMatch(/^2 cases were[^]*plan ads" \(ads → /);
});

test('a new label does not hide a loss', async () => {
	const measurement = await gate({files: {...broken, ...adsAs({expect: 'ads', forbid: 'blogs'})}});
	expect(comparisonJson(measurement).sentence).toBe('2 cases were relabelled. Won 0, lost 2 (confirmed).');
	expect(hasConfirmedLoss(measurement)).toBe(true);
});

test('new cases that fail are counted, whether or not their skill is new', async () => {
	const files = {
		...describeAs('carts', 'plan carts'),
		...casesOf('carts'),
		'cases/more.yaml': [{id: 'sell', prompt: 'Please sell ads', expect: 'ads'}],
	};
	expect(comparisonJson(await gate({files}))).toMatchObject({
		sentence: '2 new cases fail. No other case changed.',
		caseChanges: {failingNew: ['check-carts', 'sell']},
	});
});

test('a branch that changes only cases says so, and sends nothing', async () => {
	const files = {'cases/more.yaml': [{prompt: 'Please sell ads', expect: 'ads'}]};
	expect(comparisonJson(await gate({git: 'rm cases/ads.yaml', files})).sentence).toBe(
		`${removed} 1 new case was not run. The model would see no difference, so nothing was sent.`,
	);
});

test.for<[string, Branch]>([
	['a file that is moved and still read', {git: 'mv cases/ads.yaml cases/other.yaml'}],
	['a filter on the command line', {flags: {skill: 'blogs'}}],
	['a filter that both sides have', {main: {'skillwatch.yaml': 'skill: blogs'}}],
	['a new skill that `expect: none` forbids', {main: adsAs({expect: 'none'}), files: describeAs('carts')}],
	[
		'a renamed skill',
		{git: `rm ${fileOf('ads')}`, files: {...describeAs('promos', 'plan ads, check ads'), ...adsAs({expect: 'promos'})}},
	],
])('%s changes no case', async ([, branch]) => {
	const {caseChanges} = comparisonJson(await gate(branch));
	expect(caseChanges).toEqual({removed: [], excluded: [], relabelled: [], added: [], failingNew: []});
});

test('a rate that fell is given in place of "No case changed"', async () => {
	const asked = new Set<string>();
	const more = ['Kindly', 'Now', 'Just'].map((word) => ({prompt: `${word} plan ads`, expect: 'ads'}));
	const {sentence} = comparisonJson(
		await gate({main: {'cases/more.yaml': more}, files: describeAs('ads', 'plan ads, check ads, slowly')}, (request) =>
			request.listing.includes('slowly') && !asked.has(request.prompt) && asked.add(request.prompt)
				? {text: 'No.'}
				: {calls: [request.prompt.split(' ').at(-1) ?? '']},
		),
	);
	expect(sentence).toMatch(/^The rate fell from 100% to \d+%\. No single loss is confirmed yet\.$/);
});
