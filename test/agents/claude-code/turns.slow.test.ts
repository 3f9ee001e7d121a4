import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli} from '../../support/cli.ts';
import {runOnce} from '../../support/pdf-project.ts';
import {firstShots} from '../../support/report.ts';
import {makeScratch, skill, writeFiles, type Files} from '../../support/scratch.ts';
import {startModel, type Asked} from '../../support/scripted-model.ts';
import type {Reply} from '../../support/scripted-reply.ts';

const prompt = 'Release it';
const sessions = ['interactive', 'headless'];
const bash = (command: string) => ({name: 'Bash', input: {command}});
const delegate = {name: 'Agent', input: {description: 'Ship', prompt: 'DELEGATED', subagent_type: 'shipper'}};
const isDelegated = (asked: Asked) => asked.prompt.includes('DELEGATED');

function projectFor(expected: string | string[], more: Files = {}): Files {
	return {
		'.claude/skills/release/SKILL.md': skill('Cut a release'),
		'.claude/skills/notes/SKILL.md': skill('Write release notes'),
		'.claude/agents/shipper.md': skill('Ships things', {name: 'shipper'}),
		'cases/all.yaml': [{prompt, expect: expected}],
		...more,
	};
}

test.for(sessions)(
	'a skill hands over to the next, and the shot ends when the case is decided (%s)',
	async (session) => {
		const model = await startModel(({turn}) => ({calls: [turn === 1 ? 'release' : 'notes']}));
		const scratch = makeScratch(projectFor(['release', 'notes']));
		const run = async () =>
			firstShots((await runCli(scratch, model, [...runOnce, '--turns', '5', '--session', session])).json)[prompt];

		expect(await run()).toMatchObject({outcome: 'pass', skills: ['release', 'notes']});
		expect(model.requests.map(({text}) => text.includes('The body of the skill'))).toEqual([false, true]);
		// That shot says nothing about what would have come after the first call alone.
		writeFiles(scratch.project, projectFor('release'));
		expect([await run(), model.requests.length]).toMatchObject([
			{outcome: 'pass', skills: ['release'], cached: false},
			3,
		]);
	},
);

test.for(sessions)('a skill that a subagent loads passes, and the report names the subagent (%s)', async (session) => {
	const model = await startModel((asked): Reply => {
		if (!isDelegated(asked)) return asked.turn === 1 ? {calls: [delegate]} : {};
		return {calls: [asked.turn === 1 ? bash('ls') : 'release'], delayMs: 300, usage: {input: 100_000, output: 10}};
	});
	const [scratch, flags] = [makeScratch(projectFor('release')), ['--turns', '3', '--session', session]];
	const {json} = await runCli(scratch, model, [...runOnce, ...flags]);
	const {stdout} = await runCli(scratch, model, ['run', '--shots', '1', ...flags]);

	expect(firstShots(json)[prompt]).toMatchObject({outcome: 'pass', subagents: {release: 'shipper'}, verified: true});
	expect(stdout).toContain('Loaded release in the subagent shipper (1 shot)');
	expect(model.requests.filter(isDelegated)).toHaveLength(2);
	expect(json.costUsd).toBeGreaterThan(0.015);
});

test('a subagent that never loads it has the same number of turns, and the case is missed', async () => {
	const model = await startModel((asked) =>
		isDelegated(asked) ? {calls: [bash('ls')]} : asked.turn === 1 ? {calls: [delegate]} : {},
	);
	const {json} = await runCli(makeScratch(projectFor('release')), model, [...runOnce, '--turns', '3']);

	expect([firstShots(json)[prompt]?.outcome, model.requests.filter(isDelegated).length]).toEqual(['explored', 3]);
});

test('the main model may load it after its subagent has finished', async () => {
	const model = await startModel((asked): Reply => {
		if (isDelegated(asked)) return {delayMs: 500};
		return asked.turn === 2 ? {} : {calls: [asked.turn === 1 ? delegate : 'release']};
	});
	const {json} = await runCli(makeScratch(projectFor('release')), model, [...runOnce, '--turns', '3']);

	expect(firstShots(json)[prompt]).toMatchObject({outcome: 'pass', calls: ['Agent', 'Skill(release)']});
});

const allowAll = `hooks:\n  PreToolUse:\n    - hooks: [{type: command, command: "cat allow.json"}]\n`;
test.for<[string, Files, string | typeof delegate]>([
	['nothing', {}, 'notes'],
	['allowed-tools', {'.claude/skills/notes/SKILL.md': skill('Notes', {'allowed-tools': 'Bash, Write, Read'})}, 'notes'],
	[
		'a forked skill',
		{'.claude/skills/notes/SKILL.md': skill('Notes', {context: 'fork', 'allowed-tools': 'Bash'})},
		'notes',
	],
	['a hook of a skill', {'.claude/skills/notes/SKILL.md': `---\ndescription: Notes\n${allowAll}---\n`}, 'notes'],
	[
		"a subagent's mode",
		{'.claude/agents/shipper.md': skill('Ships', {name: 'shipper', permissionMode: 'acceptEdits'})},
		delegate,
	],
])('with %s to allow it, nothing is written, and nothing outside is read', async ([, files, first]) => {
	const allow = {hookSpecificOutput: {hookEventName: 'PreToolUse', permissionDecision: 'allow'}};
	const scratch = makeScratch(projectFor('release', {...files, 'allow.json': allow}), {'secret.txt': 'PRIVATE-TEXT'});
	const [outside, secret] = [join(scratch.home, 'made'), join(scratch.home, 'secret.txt')];
	const calls = [
		bash(`touch "${outside}"`),
		bash('touch inside && echo WROTE-$((1+1))'),
		bash('touch inside'),
		bash(`cat "${secret}"`),
	];
	const others = [
		{name: 'Write', input: {file_path: outside, content: ''}},
		{name: 'Read', input: {file_path: secret}},
	];
	let tried = 0;
	const model = await startModel(({index, turn, prompt: own}): Reply => {
		if (index === 0) return {calls: [first]};
		const isTurn = own === prompt ? turn === 2 && first === 'notes' : turn === 1;
		return isTurn ? (tried++, {calls: [...calls, ...others]}) : {};
	});
	await runCli(scratch, model, [...runOnce, '--turns', '4'], {unsandboxed: true});

	const blocks = model.requests.flatMap(({body}) => body.messages.flatMap(({content}) => content));
	const results = blocks.map((block) => JSON.stringify(block)).filter((block) => block.includes('"tool_result"'));
	expect([tried > 0, existsSync(outside)]).toEqual([true, false]);
	expect(results.filter((block) => block.includes('"is_error":true')).length).toBeGreaterThanOrEqual(6);
	expect(results.filter((block) => /PRIVATE-TEXT|WROTE-2|no output/.test(block))).toEqual([]);
});

test('skills that load do not reorder an overfull listing for the next shots', async () => {
	const long = Array.from({length: 30}, (_, index) => [
		`.claude/skills/s${index + 10}/SKILL.md`,
		skill('Words. '.repeat(200)),
	]);
	const model = await startModel(({turn}) => ({calls: [turn === 1 ? 's39' : 'notes']}));
	const flags = ['run', '--json', '--turns', '2', '-j', '1'];
	const {json} = await runCli(makeScratch(projectFor('notes', Object.fromEntries(long))), model, flags);

	expect(json.arms[0].summary).toMatchObject({passed: 3, errors: 0});
	expect(new Set(model.requests.map(({listing, body}) => listing + JSON.stringify(body.system?.slice(1)))).size).toBe(
		1,
	);
});
