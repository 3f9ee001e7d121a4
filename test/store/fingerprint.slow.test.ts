import {cpSync} from 'node:fs';
import {expect, test} from 'vitest';
import type {ArmChoice} from '../../src/core/arm.ts';
import {runCli} from '../support/cli.ts';
import {callPdf, pdfProject, positive, runOnce} from '../support/pdf-project.ts';
import type {Report} from '../support/report.ts';
import {openSession} from '../support/session.ts';
import {makeScratch, skill, wiring, writeFiles, type Files} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

const file = '.claude/skills/pdf/SKILL.md';
const cached = ({arms}: Report): boolean[] => arms[0].cases.flatMap(({shots}) => shots.map((shot) => shot.cached));

test('the fingerprint follows the description, hook files, turns and model, and the body only with a custom hook', async () => {
	const scratch = makeScratch({
		...pdfProject,
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: '"$CLAUDE_PROJECT_DIR"/.claude/hooks/say.sh'})},
		'.claude/hooks/say.sh': '#!/bin/sh\necho one\n',
	});
	const {session, read} = await openSession(scratch, await startModel());
	const after = async (files: Files, choice: Partial<ArmChoice> = {}): Promise<string | undefined> => {
		writeFiles(scratch.project, files);
		const arm = session.buildArm({poolKey: 'one', snapshot: read().snapshot, variant: '', ...choice});
		await session.probes.run(arm, {store: false});
		const {probeFailure, fingerprint} = session.results.observe(arm);
		expect(probeFailure).toBeUndefined();
		return fingerprint;
	};

	const first = await after({});
	const unhooked = await after({}, {hook: 'none'});
	const body = {[file]: `${skill('Fill in PDF forms', {name: 'pdf'})}More body.\n`};
	expect(await after(body, {hook: 'none', poolKey: 'two'})).toBe(unhooked);
	const others = [
		await after({}),
		await after({}, {turns: 3}),
		await after({}, {model: 'sonnet'}),
		await after({'.claude/hooks/say.sh': '#!/bin/sh\necho two\n'}),
		await after({}, {hook: 'none'}),
		await after({[file]: skill('Sign PDF forms')}, {hook: 'none'}),
	];
	expect(new Set([first, ...others]).size).toBe(7);
});

test('run adds to the stored shots, also in another place and home, and try adds to them', async () => {
	const [scratch, moved] = [makeScratch(pdfProject), makeScratch()];
	const model = await startModel(callPdf);
	await runCli(scratch, model, runOnce);
	const tried = await runCli(scratch, model, ['try', positive.prompt, '--json', '--shots', '1']);
	expect(cached(tried.json)).toEqual([false]);

	cpSync(scratch.project, moved.project, {recursive: true});
	const {json} = await runCli(moved, model, ['run', '--json']);
	expect(cached(json)).toEqual([true, true, false]);
	expect(model.requests).toHaveLength(3);
});

test('shots of the model that an alias used to mean are not pooled with those of the new one', async () => {
	const scratch = makeScratch(pdfProject);
	const model = await startModel(({index}) => (index === 0 ? {model: 'old-id'} : {model: 'new-id', calls: ['pdf']}));
	await runCli(scratch, model, runOnce);
	const {json} = await runCli(scratch, model, ['run', '--json', '--shots', '2']);

	expect(json.arms[0]).toMatchObject({model: 'new-id', summary: {passed: 2, measured: 2}});
	expect(cached(json)).toEqual([false, false]);
});
