import {expect, test} from 'vitest';
import {chooseBaseline} from '../../src/watch/baseline.ts';
import {askingModel, fakeAgent} from '../support/fake-agent.ts';
import {commitAll, git} from '../support/git.ts';
import {makeScratch, skill, wiring, writeFiles, type Files} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {agree, startFakeWatch, startWatch} from '../support/watch.ts';
import {callByLastWord, describePdf, merge, split, wordProject} from '../support/word-project.ts';
import {link} from '../support/links.ts';

const hooked = {'.claude/settings.json': {hooks: wiring({SessionStart: './a.sh'})}, 'a.sh': '#!/bin/sh\n'};
const untrusted = {SKILLWATCH_TRUST: undefined};
const sumFile = '.claude/skills/sum/SKILL.md';

function withBranch(changes: Files) {
	const scratch = makeScratch(wordProject);
	commitAll(scratch.project);
	git(scratch.project, 'checkout', '-b', 'other');
	writeFiles(scratch.project, changes);
	commitAll(scratch.project, 'Second');
	git(scratch.project, 'checkout', 'main');
	return scratch;
}

test.for<[string, Files?]>([
	['checkout other'],
	['checkout other', {'cases/all.yaml': [{...merge, prompt: 'Now merge'}]}],
	['checkout other -- .claude'],
	['merge other'],
	['pull --rebase . other'],
	['rebase other'],
	['reset --hard other'],
	['cherry-pick --no-commit other'],
])('git %s sends nothing until a key, even with --yes', async ([command, changes = describePdf('Can split')]) => {
	const [scratch, model] = [withBranch(changes), await startModel(callByLastWord)];
	const {loop, idle} = await startFakeWatch(scratch, model, {yes: true});

	git(scratch.project, ...command.split(' '));
	await until(() => loop.state.question);
	await idle();

	expect(loop.state.question?.text).toMatch(/^Git changed the files: (?:v2 \(pdf|1 new case)/);
	expect(model.requests).toEqual([]);
	agree(loop);
	await until(() => model.requests.length > 0);
});

test('a checkout that only adds a link to a skill waits too', async () => {
	const scratch = makeScratch({...wordProject, 'notes/sum.md': skill('Can split')});
	commitAll(scratch.project);
	link(scratch.project, '.claude/commands/sum.md', '../../notes/sum.md');
	commitAll(scratch.project, 'Second');
	git(scratch.project, 'checkout', 'HEAD~1');
	const model = await startModel(callByLastWord);
	const {loop} = await startFakeWatch(scratch, model);

	git(scratch.project, 'checkout', 'main');
	await until(() => loop.state.question?.text.startsWith('Git changed'));

	expect(model.requests).toEqual([]);
});

test('a checkout with a hook asks for trust, then for the shots, and HEAD stays the baseline', async () => {
	const [scratch, model] = [withBranch({...hooked, ...describePdf('Can split')}), await startModel(callByLastWord)];
	const {loop} = await startWatch(scratch, model, {}, {agent: fakeAgent(askingModel(model)), env: untrusted});

	git(scratch.project, 'checkout', 'other');
	await until(() => loop.state.question?.rows && loop.state.baseline.variant !== 'HEAD');
	agree(loop);
	await until(() => loop.state.question?.text.startsWith('Git changed'));

	expect([loop.state.baseline.variant, model.requests]).toEqual(['HEAD', []]);
});

test('a stash waits too, and the save after it does not', async () => {
	const [scratch, model] = [withBranch({a: ''}), await startModel(callByLastWord)];
	writeFiles(scratch.project, {[sumFile]: skill('Can split')});
	const {loop, save} = await startFakeWatch(scratch, model);

	git(scratch.project, 'stash', '--include-untracked');
	await until(() => loop.state.question?.text.startsWith('Git changed'));
	expect(model.requests).toEqual([]);

	await save(describePdf('Can split'));
	expect([loop.state.question, model.requests.length]).toEqual([undefined, 4]);
});

test('a save that adds a hook or an endpoint is not used until it is trusted, and edits of the script ask nothing', async () => {
	const [scratch, model] = [makeScratch(wordProject), await startModel(callByLastWord)];
	const {loop, idle, save} = await startWatch(
		scratch,
		model,
		{},
		{agent: fakeAgent(askingModel(model)), env: untrusted},
	);
	const {live} = loop.state;

	writeFiles(scratch.project, {...hooked, '.claude/settings.local.json': {env: {ANTHROPIC_BASE_URL: 'http://h'}}});
	await until(() => loop.state.question?.rows?.length === 3);
	expect(loop.state.question?.rows?.join('\n')).toMatch(/a\.sh[^]*would go to h\./);
	loop.answer(false);
	writeFiles(scratch.project, describePdf('Can split'));
	await until(() => loop.state.question);
	expect([loop.state.live, loop.state.project.access.env, model.requests]).toEqual([live, {}, []]);

	agree(loop);
	await idle();
	await save({'a.sh': '#!/bin/sh\necho edited\n'});
	expect([loop.state.question, loop.state.live.variant, loop.state.live.staging.hooks.length]).toEqual([
		undefined,
		'v3',
		1,
	]);
});

test('a baseline with a hook of its own is used only after a yes', async () => {
	const [scratch, model] = [withBranch(hooked), await startModel(callByLastWord)];
	const {loop} = await startWatch(scratch, model, {}, {agent: fakeAgent(askingModel(model)), env: untrusted});

	loop.attempt(() => chooseBaseline(loop, 'other'));

	expect([loop.state.baseline.variant, loop.state.question?.rows?.[0]]).toEqual([
		'HEAD',
		expect.stringContaining('(in other)'),
	]);
	agree(loop);
	expect(loop.state.baseline.variant).toBe('other');
});

test('after a save has cancelled paid shots, a series of saves sends only its last text, for all that it changed', async () => {
	let isSlow = true;
	const model = await startModel(async (asked) => (isSlow ? new Promise(() => {}) : callByLastWord(asked)));
	const add = {prompt: 'Now add', expect: 'sum'};
	const scratch = makeScratch({...wordProject, [sumFile]: skill('Can sum'), 'cases/all.yaml': [split, add]});
	const {loop, change, idle, row} = await startFakeWatch(scratch, model);
	await change({[sumFile]: skill('Can add')});
	await until(() => model.requests.length === 1);
	isSlow = false;

	for (const words of ['a', 'b', 'split']) await change(describePdf(`Can ${words}`));
	await idle();

	expect(model.requests.filter(({listing}) => /Can [ab]$/m.test(listing))).toEqual([]);
	expect([split, add].map(({prompt}) => row(prompt).diff?.change)).toEqual(['won', 'won']);
	expect(loop.saveDelay.ms).toBe(0);
});
