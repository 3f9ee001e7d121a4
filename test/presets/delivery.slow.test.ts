import {chmodSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {negative, pdfProject, runOnce} from '../support/pdf-project.ts';
import {isMain} from '../support/preset-project.ts';
import {firstShots, type ReportedShot} from '../support/report.ts';
import {makeScratch, skill, type Files} from '../support/scratch.ts';
import {startModel, type Script} from '../support/scripted-model.ts';

const say = (output: object): string => `echo '${JSON.stringify(output)}'`;
const command = (text: string, rest: object = {}): object => ({type: 'command', command: text, ...rest});
const onPrompt = (...hooks: object[]): object => ({hooks: {UserPromptSubmit: [{hooks}]}});
const late = (mark: string): object => command(`echo ${mark}`, {async: true});

async function shoot(files: Files, script?: Script): Promise<{shot?: ReportedShot; sent: string[]}> {
	const scratch = makeScratch({
		...pdfProject,
		'cases/all.yaml': [negative],
		'.claude/hooks/shut.sh': '#!/bin/sh\necho MARK-shut\n',
		...files,
	});
	chmodSync(join(scratch.project, '.claude/hooks/shut.sh'), 0o644);
	const model = await startModel(script);
	const {json} = await runCli(scratch, model, runOnce);
	return {shot: firstShots(json)[negative.prompt], sent: model.requests.filter(isMain).map(({text}) => text)};
}

const marksIn = (texts: readonly string[]): string[] => [...new Set(texts.join(' ').match(/MARK-\w+/g))].toSorted();

test('what is inferred for each kind of output is what the request shows', async () => {
	const kinds = [
		[command('echo MARK-plain'), 'delivered', ''],
		[
			command(say({hookSpecificOutput: {hookEventName: 'UserPromptSubmit', additionalContext: 'MARK-context'}})),
			'delivered',
			'',
		],
		[command("printf '%010000d' 0 | { read -r n; echo ${n#0000000000}MARK-whole; }"), 'delivered', ''],
		[command("printf 'MARK-head %010000d MARK-tail' 0"), 'cut', 'preview'],
		// Hooks that name the API get no free test, so the shot is sent although some of them fail.
		[command('true # anthropic'), 'silent', ''],
		[command(say({additionalContext: 'MARK-key'})), 'ignored', 'wrong JSON key'],
		[command(say({systemMessage: 'MARK-system'})), 'ignored', 'shown to the user'],
		[command(say({hookSpecificOutput: {additionalContext: 'MARK-nameless'}})), 'failed', 'not valid hook JSON'],
		[command('echo MARK-exit; echo "no jq" >&2; exit 1'), 'failed', 'code 1'],
		[command('.claude/hooks/shut.sh'), 'failed', 'run bit'],
		[command('.claude/hooks/crlf.sh'), 'failed', 'CRLF'],
		[command('echo MARK-slow; exec sleep 600', {timeout: 1}), 'failed', 'timed out'],
	] as const;
	const {shot, sent} = await shoot({
		'.claude/settings.json': onPrompt(...kinds.map(([hook]) => hook)),
		'.claude/hooks/crlf.sh': '#!/bin/sh\r\necho MARK-crlf\r\n',
	});

	expect(shot).toMatchObject({
		outcome: 'error',
		hooks: kinds.map(([, delivery]) => ({delivery})),
	});
	for (const [index, [, , cause]] of kinds.entries()) expect(JSON.stringify(shot?.hooks[index])).toContain(cause);
	expect(marksIn(sent)).toEqual(['MARK-context', 'MARK-head', 'MARK-plain', 'MARK-whole']);
});

test.for([
	['before a normal one', [late('MARK-late'), command('echo MARK-now')], []],
	['after a normal one', [command('echo MARK-now'), late('MARK-late')], []],
	["in the settings, beside a plugin's", [late('MARK-late')], [command('echo MARK-now')]],
	["in a plugin, beside the settings'", [command('echo MARK-now')], [late('MARK-late')]],
	['wired in the settings and in a plugin', [late('MARK-late')], [late('MARK-late'), command('echo MARK-now')]],
] as const)('an async hook %s is the only one taken as ignored', async ([, inSettings, inPlugin]) => {
	const {shot, sent} = await shoot({
		'.claude/settings.json': onPrompt(...inSettings),
		'.claude-plugin/plugin.json': {name: 'kit'},
		'skills/docs/SKILL.md': skill('Letters'),
		'hooks/hooks.json': onPrompt(...inPlugin),
	});

	const runs = shot?.hooks ?? [];
	expect(runs.filter(({delivery}) => delivery !== 'ignored')).toMatchObject([
		{delivery: 'delivered', text: 'MARK-now'},
	]);
	expect(runs.length).toBeGreaterThan(1);
	expect(shot?.outcome).not.toBe('error');
	expect(sent[0]).toContain('hook success: MARK-now');
	expect(sent[0]).not.toContain('hook success: MARK-late');
});

test('a miswired hook is an error, and not a quiet run without it', async () => {
	const scratch = makeScratch({
		...pdfProject,
		'.claude/settings.json': {hooks: {UserPromptSubmit: [command('echo MARK-flat')]}},
	});
	const model = await startModel();
	const {exitCode, stdout, stderr} = await runCli(scratch, model, ['run', '--shots', '1']);

	expect(stdout + stderr).toMatch(/no\s+inner\s+"hooks"\s+list/);
	expect(exitCode).toBeGreaterThan(1);
	expect(marksIn(model.requests.map(({text}) => text))).toEqual([]);
});

test.for([
	['a hook that blocks', command(say({decision: 'block', reason: 'Not today'}))],
	['a gate that says no', {type: 'prompt', prompt: 'May this pass? $ARGUMENTS'}],
] as const)('%s keeps the prompt from the model, and a negative does not pass', async ([, hook]) => {
	const {shot, sent} = await shoot({'.claude/settings.json': onPrompt(hook)}, () => ({
		text: '{"ok":false,"reason":"Not today"}',
	}));

	expect(shot).toMatchObject({outcome: 'error', reason: expect.stringMatching(/hook blocked the prompt.*Not today/)});
	expect(sent).toEqual([]);
});
