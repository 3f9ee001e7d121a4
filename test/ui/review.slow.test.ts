import {rmSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {commitAll, git} from '../support/git.ts';
import {readFiles, skill, writeFiles} from '../support/scratch.ts';
import {startSessionWriter} from '../support/sessions.ts';
import {startInTerminal} from '../support/terminal.ts';

const skillFile = '.claude/skills/charts/SKILL.md';
const token = 'gh' + 'p_' + 'aB3dE6gH9k'.repeat(4);
const prompt = 'Plot quarterly turnover histograms';

/** A session of the real `claude`, in which the user had to load the skill by hand. */
async function recordMiss() {
	const writer = await startSessionWriter();
	const {scratch, model} = writer;
	writeFiles(scratch.project, {[skillFile]: skill('Makes pictures')});
	commitAll(scratch.project);
	await writer.headless(`Hello, my key is ${token}`);
	for (const text of [prompt, '/charts']) await writer.headless(text, {args: ['--continue']});
	return {scratch, model, sent: model.requests.length};
}

test('a prompt goes from a session to a case that fails, and passes after an edit of the description', async () => {
	const {scratch, model, sent} = await recordMiss();
	const terminal = startInTerminal(scratch, model, ['usage', '--review', '--model', 'offline']);
	await terminal.shows(/Should it load charts\?.*my key is \[redacted\].*next +\/charts/s);
	terminal.type('Y');
	await terminal.shows(/2 messages.*1 credential redacted.*Add this case and its history/s);
	terminal.type('y');
	await terminal.shows(/1 case, not run.*Nothing was sent/s);
	expect(git(scratch.project, 'status', '--porcelain')).toBe('');

	rmSync(join(scratch.home, '.claude/projects'), {recursive: true});
	terminal.type('r');
	await terminal.shows(/ 0% of 1 case.*watching.*Why/s);
	writeFiles(scratch.project, {[skillFile]: skill('Plot quarterly turnover histograms')});
	await terminal.shows(/100% of 1 case.*watching/s);
	terminal.type('q');
	expect(await terminal.ended()).toMatchObject({exitCode: 0, screen: 'normal'});
	expect(model.requests).toHaveLength(sent);
	expect(Object.values(readFiles(scratch.project)).join()).not.toContain(token);
});

test('with a paid model, --review sends nothing, a later run sends the redacted history, and it needs a terminal', async () => {
	const {scratch, model, sent} = await recordMiss();
	const terminal = startInTerminal(scratch, model, ['usage', '--review']);
	await terminal.shows(/watching.*Should it load charts/s);
	terminal.type('N');
	await terminal.shows(/expects no skill.*y yes/s);
	terminal.type('y');
	await terminal.shows(/1 case, not run.*watching.*Nothing was sent/s);
	terminal.type('I');
	await terminal.shows(/Nothing is left to review/);
	terminal.type('q');
	await terminal.ended();
	expect(model.requests).toHaveLength(sent);

	await runCli(scratch, model, ['run', '--shots', '1', '--yes']);
	expect(model.requests.slice(sent).map(({text}) => text)).toEqual([
		expect.stringMatching(/my key is \[redacted\].*OK.*Plot quarterly/s),
	]);

	const piped = await runCli(scratch, model, ['usage', '--review']);
	expect(piped).toMatchObject({exitCode: 2, stderr: expect.stringContaining('--review needs a terminal')});
});
