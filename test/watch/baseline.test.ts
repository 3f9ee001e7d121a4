import {readFileSync, rmSync} from 'node:fs';
import {join} from 'node:path';
import {changeChoice} from '../../src/watch/choice.ts';
import {expect, test} from 'vitest';
import {UserError} from '../../src/core/problem.ts';
import {baselineChoices, chooseBaseline, togglePin} from '../../src/watch/baseline.ts';
import {runCases} from '../../src/watch/run-menu.ts';
import {askingModel, fakeAgent} from '../support/fake-agent.ts';
import {commitAll, git} from '../support/git.ts';
import {link} from '../support/links.ts';
import {makeScratch, readFiles, skill, wiring, writeFiles, type Scratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {startFakeWatch, startWatch, type Watching} from '../support/watch.ts';
import {callByLastWord, describePdf, split, wordProject} from '../support/word-project.ts';

const labels = ({loop: {state}}: Watching): string => `${state.baseline.variant} → ${state.shown.variant}`;
const baselineText = ({loop}: Watching): string[] =>
	loop.state.baseline.snapshot.skills.map(({description}) => description);

function committed(files = wordProject): Scratch {
	const scratch = makeScratch(files);
	commitAll(scratch.project);
	return scratch;
}

test.for<[string, string, (scratch: Scratch) => unknown]>([
	['in git', 'HEAD', ({project}) => commitAll(project)],
	['in a subfolder of a repository', 'HEAD', ({top}) => commitAll(top)],
	['without git', 'v1', () => {}],
	['before the first commit', 'v1', ({project}) => git(project, 'init')],
	...['.gitignore', 'README.md'].map((file): [string, string, (scratch: Scratch) => unknown] => [
		`with skills that git does not hold, beside ${file}`,
		'v1',
		({project}) => {
			writeFiles(project, {[file]: '.claude\n'});
			for (const args of [['init'], ['add', file], ['commit', '-m', 'First']]) git(project, ...args);
		},
	]),
])('%s, reopening shows the same comparison and sends nothing', async ([, label, prepare]) => {
	const scratch = makeScratch(wordProject);
	prepare(scratch);
	const model = await startModel(callByLastWord);
	const first = await startFakeWatch(scratch, model);
	await first.save(describePdf('Can split'));
	expect(labels(first)).toBe(`${label} → v2`);
	await first.close();
	const sent = model.requests.length;

	const second = await startFakeWatch(scratch, model);

	expect(labels(second)).toBe(`${label} → v2`);
	expect(second.row(split.prompt).diff?.change).toBe('won');
	expect(model.requests).toHaveLength(sent);
});

test('a checked-out HEAD is the variant that the files were, whatever lies around them', async () => {
	const scratch = makeScratch({
		...wordProject,
		'.gitignore': '.env\nlocal.sh\nsettings.local.json\n',
		'.gitattributes': '*.txt text\n',
		'.claude/skills/pdf/.env': 'TOKEN=1',
		'.claude/skills/pdf/notes.txt': 'one\r\ntwo\r\n',
		'.claude/skills/gone/SKILL.md': skill('Can sum'),
		'.claude/hooks/local.sh': '#!/bin/sh\necho local\n',
		'.claude/settings.local.json': {hooks: wiring({UserPromptSubmit: '"$CLAUDE_PROJECT_DIR"/.claude/hooks/local.sh'})},
	});
	writeFiles(scratch.top, {'shared/SKILL.md': skill('Can share')});
	link(scratch.project, '.claude/skills/shared', '../../../shared');
	const model = await startModel(callByLastWord);
	// With no repository yet, the store has the shots and no record of a commit, as one of an earlier release does.
	const first = await startFakeWatch(scratch, model);
	await runCases(first.loop);
	await first.idle();
	await first.close();
	commitAll(scratch.project);
	writeFiles(scratch.project, {...describePdf('Can split'), '.claude/skills/added/SKILL.md': skill('Can add')});
	rmSync(join(scratch.project, '.claude/skills/gone'), {recursive: true});

	const second = await startFakeWatch(scratch, model);

	expect(labels(second)).toBe('HEAD → v2');
	expect(second.loop.state.baseline.snapshot.id).toBe(first.loop.state.live.snapshot.id);
	expect(second.row(split.prompt).diff?.before.measured).toBe(1);
	expect(readFiles(join(scratch.top, 'shared'))).toEqual({'SKILL.md': skill('Can share')});
});

test('HEAD takes no number, survives a change of hook or context, and is checked out only once', async () => {
	const scratch = committed({...wordProject, 'CLAUDE.md': 'Be brief.'});
	writeFiles(scratch.project, {
		...describePdf('Can split'),
		'.git/info/exclude': 'mine.txt\n',
		'.claude/skills/pdf/mine.txt': 'not for the store',
	});
	const model = await startModel(callByLastWord);
	const first = await startFakeWatch(scratch, model, {context: 'project'});
	expect(labels(first)).toBe('HEAD → v1');
	await changeChoice(first.loop, {hook: 'none'});
	await first.save({'CLAUDE.md': 'Be kind.', ...describePdf('Can split merge')});
	expect([labels(first), ...baselineText(first)]).toEqual(['HEAD → v2', 'Can merge']);
	await first.close();
	expect(Object.values(readFiles(join(scratch.project, '.skillwatch')))).not.toContain('not for the store');

	const trace = join(scratch.top, 'trace');
	const second = await startWatch(scratch, model, {}, {agent: fakeAgent(askingModel(model)), env: {GIT_TRACE: trace}});

	expect([labels(second), ...baselineText(second)]).toEqual(['HEAD → v2', 'Can merge']);
	const commands = readFileSync(trace, 'utf8').match(/(?<=built-in: git )\S+/g);
	expect(commands?.filter((name) => name !== 'check-ignore')).toEqual(['status']);
});

test('a commit decides an edit, and other uncommitted files are no change', async () => {
	const scratch = committed({...wordProject, 'README.md': 'Old'});
	const model = await startModel(callByLastWord);
	const first = await startFakeWatch(scratch, model);
	await first.save(describePdf('Can split'));
	await first.close();
	commitAll(scratch.project, 'Second');
	writeFiles(scratch.project, {'README.md': 'New', 'cases/all.yaml': [split], 'notes/todo.md': ''});

	const {loop} = await startFakeWatch(scratch, model);

	expect(loop.state.baseline.snapshot.id).toBe(loop.state.live.snapshot.id);
});

test('HEAD follows a commit and a checkout while the workbench is open', async () => {
	const scratch = committed();
	const watching = await startFakeWatch(scratch, await startModel(callByLastWord));
	await watching.save(describePdf('Can split'));

	commitAll(scratch.project, 'Second');
	await until(() => baselineText(watching)[0] === 'Can split');
	git(scratch.project, 'checkout', 'HEAD~1');
	await until(() => baselineText(watching)[0] === 'Can merge' && watching.loop.state.live.variant === 'v1');

	expect(labels(watching)).toBe('HEAD → v1');
});

test('an edit that git cannot see stays undecided, even after a commit', async () => {
	const mine = '.claude/skills/mine/SKILL.md';
	const scratch = committed({...wordProject, '.gitignore': 'mine\n', [mine]: skill('Can sum')});
	const model = await startModel(callByLastWord);
	const first = await startFakeWatch(scratch, model);
	await first.save({[mine]: skill('Can split')});
	await first.close();
	git(scratch.project, 'commit', '--allow-empty', '-m', 'Second');

	const second = await startFakeWatch(scratch, model);

	expect([labels(second), ...baselineText(second)]).toEqual(['v1 → v2', 'Can sum', 'Can merge']);
});

test('a picked ref is kept across restarts, gives way to a pin, and is reported once it is gone', async () => {
	const scratch = committed();
	const {project} = scratch;
	git(project, 'tag', 'v1');
	git(project, 'checkout', '-b', 'work');
	writeFiles(project, describePdf('Can split'));
	commitAll(project, 'Second');
	const model = await startModel(callByLastWord);
	const first = await startFakeWatch(scratch, model);
	const choices = baselineChoices(first.loop);
	expect(choices[0]).toEqual({value: 'HEAD', detail: 'last commit: Second'});
	expect(choices).toContainEqual({value: 'refs/tags/v1', detail: 'tag: First'});
	for (const {value} of [...choices, {value: 'main...HEAD'}]) {
		chooseBaseline(first.loop, value);
		expect(first.loop.state.baseline.variant).toBe(value);
	}
	for (const bad of ['', 'nothing', '--output=written', '^main', 'a\0b', 'main...--all'])
		expect(() => chooseBaseline(first.loop, bad)).toThrow(UserError);
	await first.close();

	const second = await startFakeWatch(scratch, model);
	expect([labels(second), ...baselineText(second)]).toEqual(['main...HEAD → v1', 'Can merge']);
	togglePin(second.loop);
	expect(labels(second)).toBe('v1 → v1');
	togglePin(second.loop);
	expect(labels(second)).toBe('main...HEAD → v1');
	await second.close();

	git(project, 'branch', '-D', 'main');
	const third = await startFakeWatch(scratch, model);
	expect(third.notices[0]).toMatch(/^The baseline main\.\.\.HEAD is not used\..* The baseline is HEAD\.$/);
	expect(model.requests).toHaveLength(0);
});

test('when git is missing, the last baseline stays, under its commit', async () => {
	const scratch = committed();
	const commit = git(scratch.project, 'rev-parse', '--short=7', 'HEAD');
	writeFiles(scratch.project, describePdf('Can split'));
	const model = await startModel(callByLastWord);
	await (await startFakeWatch(scratch, model)).close();

	const second = await startWatch(scratch, model, {}, {agent: fakeAgent(askingModel(model)), env: {PATH: scratch.tmp}});

	expect(labels(second)).toBe(`${commit} → v1`);
});
