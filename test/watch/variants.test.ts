import {join} from 'node:path';
import {expect, test} from 'vitest';
import {togglePin} from '../../src/watch/baseline.ts';
import {runCases} from '../../src/watch/run-menu.ts';
import {findSkill, showVariant, stepVariant, tryDescription, writeVariant} from '../../src/watch/variants.ts';
import {link} from '../support/links.ts';
import {makeScratch, readFiles, skill, wiring, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {agree, startFakeWatch} from '../support/watch.ts';
import {callByLastWord, describePdf, pdfFile, split, wordProject} from '../support/word-project.ts';

const oneCase = {...wordProject, 'cases/all.yaml': [split]};

test('a scratch edit leaves the file alone until it is applied, and not even then if the file has changed', async () => {
	const scratch = makeScratch(oneCase);
	const model = await startModel(callByLastWord);
	const {loop, notices, idle, save, row} = await startFakeWatch(scratch, model);
	const onDisk = (): string | undefined => readFiles(scratch.project)[pdfFile];

	await tryDescription(loop, findSkill(loop, 'pdf'), 'Can split');
	await idle();
	expect(row(split.prompt).diff?.change).toBe('won');
	expect(onDisk()).toBe(skill('Can merge'));

	writeVariant(loop);
	await save(() => agree(loop));
	expect(onDisk()).toBe(skill('Can split'));
	expect(notices.at(-1)).toBe('The files now hold v2.');
	expect(model.requests).toHaveLength(2);

	await tryDescription(loop, findSkill(loop, 'pdf'), 'Can nothing');
	writeVariant(loop);
	writeFiles(scratch.project, describePdf('Typed meanwhile'));
	expect(() => agree(loop)).toThrow(/changed/);
	expect(onDisk()).toBe(skill('Typed meanwhile'));
});

test('restoring puts back a description, a hook script and its wiring, removes an added skill, and can be undone', async () => {
	const script = '"$CLAUDE_PROJECT_DIR"/.claude/hooks/nudge.sh';
	const permissions = {allow: ['Bash(ls)']};
	const scratch = makeScratch({
		...oneCase,
		'.claude/hooks/nudge.sh': '#!/bin/sh\necho first\n',
		'.claude/settings.json': {permissions, hooks: wiring({UserPromptSubmit: script, Stop: 'true'})},
	});
	const model = await startModel(callByLastWord);
	const {loop, save} = await startFakeWatch(scratch, model);
	const onDisk = (): object => readFiles(join(scratch.project, '.claude'));
	const first = onDisk();
	await save({
		...describePdf('Can split'),
		'.claude/skills/added/SKILL.md': skill('Can sum'),
		'.claude/skills/added/notes/more.md': 'More',
		'.claude/hooks/nudge.sh': '#!/bin/sh\necho second\n',
		'.claude/settings.json': {permissions, hooks: wiring({UserPromptSubmit: `${script} loud`, Stop: 'true'})},
	});
	const second = onDisk();

	for (const [step, variant, files] of [
		[-1, 'v1', first],
		[1, 'v2', second],
	] as const) {
		stepVariant(loop, step);
		writeVariant(loop);
		expect(loop.state.question?.text).toContain(`Restore ${variant}?`);
		await save(() => agree(loop));
		expect(onDisk()).toEqual(files);
		expect(loop.state.live.variant).toBe(variant);
	}
	expect(model.requests).toHaveLength(2);
});

test('a description that goes outside the project names its real path, and a link changed since stops it', async () => {
	const scratch = makeScratch({'cases/all.yaml': [split]});
	const shared = join(scratch.top, 'shared');
	writeFiles(shared, {'a/SKILL.md': skill('Can merge'), 'b/SKILL.md': skill('Can merge')});
	link(scratch.project, '.claude/skills/pdf', join(shared, 'a'));
	const before = readFiles(shared);
	const {loop, idle} = await startFakeWatch(scratch, await startModel(callByLastWord));
	await tryDescription(loop, findSkill(loop, 'pdf'), 'Can split');
	await idle();

	writeVariant(loop);
	expect(loop.state.question?.text).toContain(`${pdfFile} (outside the project, at ${shared}/a/SKILL.md)?`);
	link(scratch.project, '.claude/skills/pdf', join(shared, 'b'));
	expect(() => agree(loop)).toThrow(`now leads to ${shared}/b/SKILL.md`);
	expect(readFiles(shared)).toEqual(before);

	writeVariant(loop);
	agree(loop);
	expect(readFiles(shared)).toEqual({...before, 'b/SKILL.md': skill('Can split')});
});

test('reopening finds the results, names and pin, and sends nothing', async () => {
	const scratch = makeScratch(oneCase);
	const model = await startModel(callByLastWord);
	const before = await startFakeWatch(scratch, model);
	await runCases(before.loop);
	await before.idle();
	await before.save(describePdf('Can split'));
	showVariant(before.loop, before.loop.state.baseline.snapshot.id);
	before.loop.session.store.name(before.loop.state.shown.snapshot.id, 'plain');
	togglePin(before.loop);
	await before.close();

	const {loop, row} = await startFakeWatch(scratch, model);

	expect(loop.session.store.variants()).toMatchObject([{label: 'v1', name: 'plain'}, {label: 'v2'}]);
	expect([loop.state.baseline.variant, loop.state.shown.variant]).toEqual(['v1', 'v2']);
	expect(row(split.prompt).diff).toMatchObject({change: 'won', after: {shots: [{cached: true}]}});
	expect(model.requests).toHaveLength(2);
});
