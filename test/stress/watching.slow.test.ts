import {cpSync, existsSync, rmSync} from 'node:fs';
import {join} from 'node:path';
import {execa} from 'execa';
import {expect, test} from 'vitest';
import {runCases} from '../../src/watch/run-menu.ts';
import {runCli, startCli} from '../support/cli.ts';
import {environmentFor} from '../support/environment.ts';
import {descendantsOf, survivors} from '../support/processes.ts';
import {makeScratch, skill, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {storedShots} from '../support/stored-shots.ts';
import {until} from '../support/until.ts';
import {agree, startWatch} from '../support/watch.ts';
import {callByLastWord, describePdf, merge, split, wordProject} from '../support/word-project.ts';

test('a git checkout that changes 50 skills waits for a key, ends on the right rates, and going back sends nothing', async () => {
	const skills = (word: string) =>
		Object.fromEntries(
			Array.from({length: 50}, (_, index) => [`.claude/skills/s${index}/SKILL.md`, skill(`Can ${word}${index}`)]),
		);
	const cases = [
		{prompt: 'Please old0', expect: 's0'},
		{prompt: 'Please new49', expect: 's49'},
	];
	const scratch = makeScratch({...skills('old'), 'cases/all.yaml': cases});
	const model = await startModel(callByLastWord);
	const git = (...args: string[]) =>
		execa('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
			cwd: scratch.project,
			env: environmentFor(scratch, model),
			extendEnv: false,
		});
	await git('init', '-b', 'old');
	await git('add', '.');
	await git('commit', '-m', 'Old');
	await git('checkout', '-b', 'new');
	writeFiles(scratch.project, skills('new'));
	await git('commit', '-am', 'New');
	await git('checkout', 'old');
	const {loop, idle, row} = await startWatch(scratch, model);
	const ratesOn = async (branch: string) => {
		await git('checkout', branch);
		await until(
			() => loop.state.live.snapshot.skills.filter(({description}) => description.includes(branch)).length === 50,
		);
		await idle();
		return cases.map(({prompt}) => row(prompt).result.rate);
	};

	// The baseline follows HEAD, so a checkout does not measure the branch that it leaves.
	await runCases(loop);
	await idle();
	const before = model.requests.length;
	expect(await ratesOn('new')).toEqual([null, null]);
	await until(() => loop.state.question);
	expect(model.requests).toHaveLength(before);
	agree(loop);
	await until(() => model.requests.length > before);
	expect(await ratesOn('new')).toEqual([0, 1]);
	const sent = model.requests.length;
	expect(await ratesOn('old')).toEqual([1, 0]);
	expect(model.requests.slice(sent).filter(({listing}) => !listing.includes('Can new'))).toEqual([]);
	expect((await git('status', '--porcelain')).stdout).toBe('');
});

test('a project that is deleted while watched keeps its results on screen, and is watched again when it is back', async () => {
	const scratch = makeScratch(wordProject);
	const {loop, notices, save, idle, row} = await startWatch(scratch, await startModel(callByLastWord));
	await save(describePdf('Can merge it'));
	const copy = join(scratch.top, 'copy');
	cpSync(scratch.project, copy, {recursive: true});

	rmSync(scratch.project, {recursive: true});
	await until(() => notices.some((text) => text.includes('is gone')));
	await idle();
	expect([row(merge.prompt).result.rate, existsSync(scratch.project)]).toEqual([1, false]);

	writeFiles(copy, describePdf('Can split'));
	cpSync(copy, scratch.project, {recursive: true});
	await until(() => loop.state.live.snapshot.skills[0]?.description === 'Can split');
	await idle();
	expect([merge, split].map(({prompt}) => row(prompt).result.rate)).toEqual([0, 1]);
});

test('two workbenches on one project agree on the variants and the rates, and lose no shot', async () => {
	const scratch = makeScratch(wordProject);
	const model = await startModel(callByLastWord);
	const both = [0, 1].map(() => startCli(scratch, model, ['--shots', '1', '-j', '1']));
	await until(() => both.every(({output}) => output.stderr.includes('Nothing is spent')));
	writeFiles(scratch.project, describePdf('Can split'));
	await until(() => both.every(({output}) => /Won 1, lost 1.*v1 → v2.*\nall +50% +50%/s.test(output.stdout)));
	const family = both.flatMap(({pid}) => descendantsOf(pid));
	for (const one of both) one.signal('SIGINT');
	await Promise.all(both.map(({finished}) => finished));
	await until(() => survivors(family).length === 0);

	const sent = model.requests.length;
	const {json} = await runCli(scratch, model, ['run', '--json', '--shots', '1']);
	expect(json.arms[0]).toMatchObject({variant: 'v2', cases: [{rate: 0}, {rate: 1}]});
	expect([storedShots(scratch).length, model.requests.length]).toEqual([sent, sent]);
});
