import {join} from 'node:path';
import {execaSync} from 'execa';
import {expect, test} from 'vitest';
import {Store} from '../../src/store/store.ts';
import {runCli} from '../support/cli.ts';
import {environmentFor} from '../support/environment.ts';
import {positive} from '../support/pdf-project.ts';
import {makeScratch, skill, writeFiles, type Files} from '../support/scratch.ts';
import {startModel, type Script} from '../support/scripted-model.ts';

const pdf = (description: string): Files => ({'.claude/skills/pdf/SKILL.md': skill(description)});
const cases = {'cases/all.yaml': [{id: 'form', ...positive}]};
const byWording: Script = ({listing}) => (listing.includes('- pdf: Sharp') ? {calls: ['pdf']} : {});
const against = (baseline: string, shots: number): string[] =>
	`compare --json --against ${baseline} --shots ${shots}`.split(' ');

test('the baseline comes first whatever its name, and only a worse arm exits 1', async () => {
	const scratch = makeScratch({...pdf('Vague'), ...cases});
	const model = await startModel(byWording);
	await runCli(scratch, model, ['run', '--shots', '1']);
	const store = new Store({root: scratch.project, user: false}, () => {});
	store.name(store.variants()[0]?.id ?? '', 'z');

	writeFiles(scratch.project, pdf('Sharp'));
	const better = await runCli(scratch, model, against('z', 8));
	expect(better.json).toMatchObject({
		arms: [
			{variant: 'v1', summary: {passed: 0, measured: 8}},
			{variant: 'v2', summary: {passed: 8, measured: 8}},
		],
		comparisons: [
			{baseline: 0, arm: 1, skill: null, verdict: 'better', won: ['form'], lost: [], baselineRate: 0, rate: 1},
			{skill: 'pdf', verdict: 'better'},
		],
	});
	expect(better.exitCode).toBe(0);

	writeFiles(scratch.project, pdf('Vague'));
	const worse = await runCli(scratch, model, ['compare', '--against', 'v2', '--shots', '8']);
	expect(worse.stdout).toMatch(/v2 → v1[^]*Sharp[^]*Vague[^]*worse/);
	expect(worse.exitCode).toBe(1);
	expect(model.requests).toHaveLength(16);
});

test('a git ref or a folder is run from its own files, and a lost case names the skill that took it', async () => {
	const old = {...pdf('Sharp'), '.claude/skills/docs/SKILL.md': skill('Letters')};
	const scratch = makeScratch({...old, ...cases});
	const model = await startModel(({listing}) => ({calls: [listing.includes('Any form') ? 'docs' : 'pdf']}));
	const git = (...args: string[]): string =>
		execaSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], {
			cwd: scratch.project,
			env: environmentFor(scratch, model),
			extendEnv: false,
		}).stdout;
	git('init');
	git('add', '.');
	git('commit', '-m', 'Start');
	writeFiles(join(scratch.top, 'old'), old);
	writeFiles(scratch.project, {'.claude/skills/docs/SKILL.md': skill('Any form')});

	for (const baseline of ['HEAD', '../old']) {
		const {json, exitCode} = await runCli(scratch, model, against(baseline, 1));
		const lost = {verdict: "can't tell yet", lost: ['form'], takenBy: {form: 'docs'}};
		expect(json).toMatchObject({arms: [{variant: baseline}, {variant: 'v1'}], comparisons: [lost, lost]});
		expect(exitCode).toBe(0);
	}
	expect(model.requests).toHaveLength(2);
	expect(git('status', '--porcelain')).toBe(' M .claude/skills/docs/SKILL.md');
});

test('arms that send the same request share their shots, which are paid for once', async () => {
	const model = await startModel(byWording);
	const {json} = await runCli(makeScratch({...pdf('Sharp'), ...cases}), model, against('v1', 1));

	expect(json).toMatchObject({complete: true, comparisons: [{verdict: "can't tell yet"}, {}]});
	expect(model.requests).toHaveLength(1);
});

test.for([
	['a filter that matches nothing', ['--against', 'v1', '--tag', 'smoke'], /smoke/],
	['--changed with no baseline', ['--changed'], /--changed needs a baseline.*--against/],
	['an unknown baseline', ['--against', 'v7'], /"v7" is not a variant, folder or git ref/],
	['a folder without skills', ['--against', 'cases'], /no skills in "cases"/],
] as const)('%s is an error, and never a tie', async ([, flags, message]) => {
	const model = await startModel();
	const {exitCode, stdout, stderr} = await runCli(makeScratch({...pdf('Sharp'), ...cases}), model, [
		'compare',
		...flags,
	]);

	expect(stderr).toMatch(message);
	expect({exitCode, stdout, requests: model.requests}).toEqual({exitCode: 2, stdout: '', requests: []});
});
