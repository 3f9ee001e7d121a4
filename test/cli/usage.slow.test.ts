import {join} from 'node:path';
import {expect, test} from 'vitest';
import {usageText} from '../../src/commands/usage/print.ts';
import {plainText, widthOf} from '../../src/report/text/line.ts';
import {runCli} from '../support/cli.ts';
import {usageSchema} from '../support/report-schemas.ts';
import {makeScratch, readFiles, skill, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {sessionSkills} from '../support/sessions.ts';
import {Recording, save, usageIn} from '../usage/recording.ts';

test('prints counts and prompts without credentials or escapes, and changes no file', async () => {
	const [token, configured] = [`ghp_${'a1B2'.repeat(9)}`, 'plainwordsinsettings'];
	const scratch = makeScratch(sessionSkills, {'config/settings.json': {env: {ANTHROPIC_AUTH_TOKEN: configured}}});
	const session = new Recording(scratch.project).user(`Sign \u001B[2J\u009B1m with ${token}`).listing('pdf', 'idle');
	session.call('pdf').turn(`Sales ${configured}`).slash('charts', token);
	writeFiles(scratch.home, {'config/projects/p/a.jsonl': session.text});
	const [model, before] = [await startModel(), [readFiles(scratch.home), readFiles(scratch.project)]];
	const env = {CLAUDE_CONFIG_DIR: join(scratch.home, 'config')};
	const text = await runCli(scratch, model, ['usage'], {env});
	const json = await runCli(scratch, model, ['usage', '--json'], {env});

	expect(text.stdout).toMatch(/^pdf +1 +0 +1 +2026-03-01$.*^idle +0 +0 +1 +never used$.*^deploy .* never offered$/ms);
	expect(usageSchema.parse(json.json).candidates).toMatchObject([
		{prompt: 'Sales [redacted]', next: '/charts [redacted]'},
		{prompt: 'Sign \u001B[2J\u009B1m with [redacted]'},
	]);
	for (const hidden of [token, configured, '\u001B', '\u009B']) expect(text.stdout + json.stdout).not.toContain(hidden);
	expect([text.exitCode, json.exitCode, model.requests]).toEqual([0, 0, []]);
	expect([readFiles(scratch.home), readFiles(scratch.project)]).toEqual(before);
});

test('--skill narrows skills and candidates, and must name a skill', async () => {
	const [scratch, model] = [makeScratch(sessionSkills), await startModel()];
	save(scratch, new Recording(scratch.project).turn('One', 'pdf').turn('Two', 'charts', 'theirs'));
	const {json} = await runCli(scratch, model, ['usage', '--json', '--skill', 'p*']);
	expect(json).toMatchObject({skills: [{name: 'pdf'}], candidates: [{prompt: 'One'}]});
	const {exitCode, stderr} = await runCli(scratch, model, ['usage', '--skill', 'chart']);
	expect([exitCode, stderr]).toEqual([2, expect.stringContaining('Did you mean "charts"?')]);
});

test('with no sessions, says where it looked and what to try', async () => {
	const [scratch, model] = [makeScratch(sessionSkills), await startModel()];
	const say = async (...flags: string[]) => (await runCli(scratch, model, ['usage', ...flags])).stdout;
	expect(await say()).toMatch(/No session began in .*\.claude\/projects.*CLAUDE_CONFIG_DIR/s);
	save(scratch, new Recording(scratch.top).turn('Elsewhere'));
	expect(await say()).toContain('--user');
	save(scratch, new Recording(scratch.project, {entrypoint: 'sdk-cli'}).turn('Scripted'));
	expect(await say('--no-headless')).toContain('Drop --no-headless');
});

test.for([40, 80, 200])('50 skills with long names and every column fit %i columns', async (width) => {
	const names = Array.from({length: 50}, (_, index) => `${index}-${'long-name-'.repeat(index % 7)}end`);
	const scratch = makeScratch(Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, skill(name)])));
	const session = new Recording(scratch.project).turn('表格'.repeat(200), ...names).call('0-end', {is_error: true});
	save(scratch, session, new Recording(scratch.project, {isSidechain: true}).turn('Help', '0-end'));
	const lines = usageText(await usageIn(scratch), width);
	expect(lines.map(plainText).filter((line) => /^\d+-.*2026-03-0\d$/.test(line))).toHaveLength(50);
	expect(Math.max(...lines.map((line) => widthOf([plainText(line)])))).toBeLessThanOrEqual(width);
});
