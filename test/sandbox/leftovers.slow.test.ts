import {existsSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli, startCli} from '../support/cli.ts';
import {bubblewrapWorks} from '../support/environment.ts';
import {callPdf, pdfProject, positive, runOnce} from '../support/pdf-project.ts';
import {descendantsOf, survivors} from '../support/processes.ts';
import {firstShots} from '../support/report.ts';
import {makeScratch, readFiles, skill, wiring, writeFiles} from '../support/scratch.ts';
import {makeGate, startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';

const modes = bubblewrapWorks ? ['sandboxed', 'unsandboxed'] : ['unsandboxed'];

test.for(modes)("Ctrl-C leaves no process and no staged copy, a hook's child included (%s)", async (mode) => {
	const scratch = makeScratch({
		...pdfProject,
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: 'cd / && sleep 600 & wait'})},
	});
	const flags = ['--shots', '2', '-j', '1'];
	const running = startCli(scratch, await startModel(), ['run', ...flags], {unsandboxed: mode === 'unsandboxed'});
	await until(() => descendantsOf(running.pid).some(({command}) => command === 'sleep 600'));
	const family = descendantsOf(running.pid);
	running.signal('SIGINT');

	expect((await running.finished).exitCode).toBe(130);
	await until(() => survivors(family).length === 0);
	expect(Object.keys(readFiles(scratch.tmp)).filter((path) => path.startsWith('skillwatch'))).toEqual([]);
});

test("a kill in mid-run leaves the user's files as they were, and the next run is clean", async () => {
	const home = {
		'.claude/skills/mine/SKILL.md': skill('Personal'),
		'.claude/settings.json': {effortLevel: 'low'},
		'.claude.json': {skillUsage: {mine: {usageCount: 1, lastUsedAt: 1}}},
	};
	const scratch = makeScratch(pdfProject, home);
	const owned = () => [
		...[scratch.project, scratch.home].map((top) => readFiles(join(top, '.claude/skills'))),
		readFiles(scratch.home)['.claude/settings.json'],
		JSON.parse(readFileSync(join(scratch.home, '.claude.json'), 'utf8')).skillUsage,
	];
	const before = owned();
	const gate = makeGate();
	const model = await startModel(() => ({calls: ['pdf'], hold: gate.hold}));

	const killed = startCli(scratch, model, runOnce, {unsandboxed: true});
	await until(() => model.requests.length > 0);
	const family = descendantsOf(killed.pid);
	killed.signal('SIGKILL');
	gate.release();
	await until(() => survivors(family).length === 0);
	expect(owned()).toEqual(before);

	const next = await runCli(scratch, model, runOnce, {unsandboxed: true});
	expect(firstShots(next.json)[positive.prompt]).toMatchObject({outcome: 'pass', cached: false});
	expect(owned()).toEqual(before);
	expect(Object.keys(readFiles(scratch.tmp)).filter((path) => path.startsWith('skillwatch'))).toEqual([]);
});

test.runIf(bubblewrapWorks)('a confined hook cannot write to the project or the home folder', async () => {
	const scratch = makeScratch(pdfProject, {'.claude/settings.json': {}});
	const targets = [
		join(scratch.project, 'mark'),
		join(scratch.home, 'mark'),
		join(scratch.home, '.claude/settings.json'),
	];
	const command = `${targets.map((path) => `echo changed > "${path}"`).join('; ')}; echo RAN`;
	writeFiles(scratch.project, {'.claude/settings.json': {hooks: wiring({UserPromptSubmit: command})}});
	const model = await startModel(callPdf);
	await runCli(scratch, model, runOnce);

	expect(model.requests[0]?.text).toContain('RAN');
	expect(targets.filter((path) => existsSync(path) && readFileSync(path, 'utf8').includes('changed'))).toEqual([]);
});
