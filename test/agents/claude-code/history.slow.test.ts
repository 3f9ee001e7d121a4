import {copyFileSync, existsSync, readFileSync, rmSync, utimesSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {filteredClaude, packagedClaude} from '../../support/claude.ts';
import {runCli} from '../../support/cli.ts';
import {
	chat,
	comparable,
	converse,
	replied,
	said,
	sessionText,
	toolResult,
	toolUse,
} from '../../support/conversation.ts';
import {underManagedSettings} from '../../support/managed.ts';
import {pdfProject, runOnce} from '../../support/pdf-project.ts';
import {makeScratch, readFiles, skill, wiring, writeFiles, type Scratch} from '../../support/scratch.ts';
import {sessionOf, startModel, type Script} from '../../support/scripted-model.ts';

const last = 'Now fill in the PDF form';
const callAtLast: Script = ({lastPrompt}) => (lastPrompt.includes('PDF') ? {calls: ['pdf']} : {});
const withHistory = (history: unknown, more = {}) => ({
	...pdfProject,
	'cases/all.yaml': [{prompt: last, expect: 'pdf', history}],
	...more,
});
const hooked = (commands: Record<string, string>) => ({'.claude/settings.json': {hooks: wiring(commands)}});
const twoTurns = chat('First question', 'First answer', 'Second question', 'Second answer');

// The second turn reads a file. The tool's ids and paths are the same in each live conversation.
async function talkLive(scratch: Scratch, name: string) {
	const model = await startModel(({turn}) =>
		turn === 2
			? {text: 'I will look.', calls: [{name: 'Read', input: {file_path: 'notes.txt'}}]}
			: {text: `Reply ${turn}`},
	);
	const file = await converse(scratch, model, ['Hello there', 'What is in my notes?', last], {
		flags: ['--model', name],
	});
	const lines = readFileSync(file, 'utf8').split('\n');
	const end = lines.findIndex((line) => line.includes(last));
	return {request: model.requests.at(-1)!.body, recording: lines.slice(0, end).join('\n')};
}

const withoutIds = (request: unknown) => JSON.parse(JSON.stringify(request).replaceAll(/toolu_\w+/g, 'toolu'));

test.for([
	{name: 'haiku', files: {}},
	{name: 'sonnet', files: {}},
	{name: 'claude-haiku-4-5', files: {}},
	{name: 'haiku', files: hooked({UserPromptSubmit: 'echo "Check your skills"'})},
	// Its text on a resume differs, and a live conversation never has that.
	{
		name: 'sonnet',
		files: hooked({SessionStart: `grep -o '"source":"[a-z]*"'`, UserPromptSubmit: `grep -o '"prompt":"[^"]*"'`}),
	},
])('a grafted request equals a live one, before and after an edit: $name, $files', async ({name, files}) => {
	const scratch = makeScratch(
		withHistory('session.jsonl', {
			...files,
			'notes.txt': 'Buy milk',
			'.claude/skills/gone/SKILL.md': skill('Soon deleted'),
		}),
	);
	const before = await talkLive(scratch, name);
	writeFiles(scratch.project, {'cases/session.jsonl': before.recording});
	const graft = async () => {
		const model = await startModel(callAtLast);
		const {json} = await runCli(scratch, model, [...runOnce, '--model', name, '--session', 'headless']);
		expect(json.arms[0].cases[0]?.shots).toMatchObject([{outcome: 'pass', verified: true, cached: false}]);
		expect(model.requests).toHaveLength(1);
		return model.requests[0]!;
	};
	expect(withoutIds(comparable((await graft()).body))).toEqual(withoutIds(comparable(before.request)));

	writeFiles(scratch.project, {'.claude/skills/pdf/SKILL.md': skill('Sign and merge documents', {name: 'pdf'})});
	rmSync(join(scratch.project, '.claude/skills/gone'), {recursive: true});
	const [after, edited] = [await talkLive(scratch, name), await graft()];
	expect(withoutIds(comparable(edited.body))).toEqual(withoutIds(comparable(after.request)));
	expect(before.recording).toContain('Fill in PDF forms');
	expect(edited.text).toContain('Sign and merge documents');
	expect(edited.text).not.toMatch(/Fill in PDF forms|Soon deleted/);
});

test('nothing in a history is run, and its text is sent as written', async () => {
	const scratch = makeScratch({...pdfProject, 'secret.txt': 'The secret text'});
	const marker = join(scratch.top, 'ran');
	const texts = ['/touch', 'See @secret.txt and @.claude/commands/touch.md', '/compact', `!touch ${marker}`];
	writeFiles(scratch.project, {
		'.claude/commands/touch.md': `---\ndescription: Touch a file\nallowed-tools: Bash\n---\nThe expanded command !\`touch ${marker}\``,
		'cases/tool.jsonl': sessionText(
			'Go',
			replied(toolUse('toolu_1', 'Bash', {command: `touch ${marker}`})),
			toolResult('toolu_1', 'Recorded'),
			said('[Request interrupted by user]'),
		),
		'cases/all.yaml': [
			{id: 'typed', prompt: last, expect: 'pdf', history: chat(...texts.flatMap((text) => [text, 'Fine']))},
			{id: 'tool', prompt: last, expect: 'pdf', history: 'tool.jsonl'},
		],
	});
	const model = await startModel(callAtLast);
	const {json} = await runCli(scratch, model, [...runOnce, '-j', '1', '--turns', '2'], {unsandboxed: true});

	expect(json.arms[0].summary).toMatchObject({passed: 2, errors: 0, unverified: 0});
	const [typed, tool] = model.requests;
	expect(model.requests).toHaveLength(2);
	for (const text of texts) expect(typed?.text.split('\n\n').map((part) => part.trim())).toContain(text);
	expect(typed?.text).not.toMatch(/The secret text|The expanded command|\u2060/);
	expect(tool?.text).not.toContain('No response requested');
	expect(existsSync(marker)).toBe(false);
});

test('shots of one history share a process, and two histories share no shot', async () => {
	const cases = ['Alpha', 'Beta'].flatMap((word) =>
		[last, 'Another PDF'].map((prompt) => ({prompt, expect: 'pdf', history: chat(word, 'Yes')})),
	);
	const scratch = makeScratch({
		...pdfProject,
		'cases/all.yaml': [cases[0], cases[2], {prompt: last, expect: 'pdf'}, cases[1], cases[3]],
	});
	const model = await startModel(({prompt}) => (prompt === 'Beta' ? {} : {calls: ['pdf']}));
	const {json, stderr} = await runCli(scratch, model, ['run', '--json', '-j', '1']);

	expect(json.arms[0].cases.map(({rate}) => rate)).toEqual([1, 0, 1, 1, 0]);
	expect(json.arms[0].summary).toMatchObject({measured: 15, errors: 0, unverified: 0});
	expect(stderr).not.toMatch(/same id|retaken/);
	expect(model.requests.map(({prompt}) => prompt[0]).join('')).toBe('AAAAAABBBBBBNNN');
	expect(model.requests.every(({turn}) => turn <= 2)).toBe(true);
	expect((await runCli(scratch, model, ['run', '--json'])).json.costUsd).toBe(0);
	expect(model.requests).toHaveLength(15);
});

test('a history starts one recording and one process for all of its shots', async () => {
	const scratch = makeScratch(withHistory(twoTurns));
	const log = join(scratch.top, 'starts');
	writeFiles(scratch.top, {claude: `#!/bin/sh\necho "$@" >> '${log}'\nexec '${packagedClaude}' "$@"`});
	const model = await startModel(callAtLast);
	const flags = ['--shots', '5', '-j', '1', '--claude', join(scratch.top, 'claude')];
	const {json} = await runCli(scratch, model, ['run', '--json', ...flags], {unsandboxed: true});

	expect(json.arms[0].summary).toMatchObject({passed: 5, unverified: 0});
	const starts = readFileSync(log, 'utf8');
	expect([starts.match(/--session-id/g)?.length, starts.match(/--resume /g)?.length]).toEqual([1, 1]);
});

test.for(['/tmp', '$CLAUDE_PROJECT_DIR', '$HOME/.claude'])(
	'a hook that speaks once a session, with its state in %s, has spoken in the first turn of every shot',
	async (place) => {
		const hook = `#!/bin/sh\nseen="${place}/seen-$(grep -o '"session_id":"[^"]*"' | grep -o '[0-9a-f-]\\{36\\}')"\n[ -e "$seen" ] || echo "Said once"\ntouch "$seen"`;
		const scratch = makeScratch(
			withHistory(twoTurns, {
				'.claude/hooks/once.sh': hook,
				...hooked({UserPromptSubmit: '"$CLAUDE_PROJECT_DIR"/.claude/hooks/once.sh'}),
			}),
		);
		const model = await startModel(callAtLast);
		const {json} = await runCli(scratch, model, ['run', '--json']);

		expect(json.arms[0].summary).toMatchObject({passed: 3, errors: 0});
		expect(new Set(model.requests.map(sessionOf)).size).toBe(3);
		for (const {text} of model.requests)
			expect(text.match(/Said once|First answer/g)).toEqual(['Said once', 'First answer']);
	},
);

test('a hook that fails on an earlier prompt is an error, and nothing is sent', async () => {
	const files = hooked({UserPromptSubmit: 'if grep -q Second; then echo broken >&2; exit 1; fi'});
	const model = await startModel(callAtLast);
	const {json} = await runCli(makeScratch(withHistory(twoTurns, files)), model, runOnce);

	expect(json.arms[0].cases[0]?.shots).toMatchObject([
		{outcome: 'error', reason: expect.stringMatching(/history could not be prepared: hook failed.*broken/)},
	]);
	expect([model.requests, json.costUsd]).toEqual([[], 0]);
});

test('a request that has lost its history is an error, and no miss', async () => {
	const scratch = makeScratch(withHistory(twoTurns));
	const drop = `for arg; do shift; case "$arg" in --resume|--resume-session-at|*graft.jsonl) ;; *) [ "$last" = --resume-session-at ] || set -- "$@" "$arg" ;; esac; last=$arg; done`;
	writeFiles(scratch.top, {claude: `#!/bin/sh\n${drop}\nexec '${packagedClaude}' "$@"`});
	const {json} = await runCli(scratch, await startModel(), [...runOnce, '--claude', join(scratch.top, 'claude')], {
		unsandboxed: true,
	});

	expect(json.arms[0].cases[0]?.shots).toMatchObject([
		{outcome: 'error', reason: "wrong request: it does not hold the case's history as written"},
	]);
});

test("the user's sessions are neither written nor deleted, and their use of skills still orders a full listing", async () => {
	const many = Array.from({length: 30}, (_, index) => [
		`.claude/skills/s${index + 10}/SKILL.md`,
		skill(`Topic ${index} `.repeat(25)),
	]);
	const old = '.claude/projects/-old/00000000-0000-4000-8000-000000000000.jsonl';
	const skillUsage = {s39: {usageCount: 50, lastUsedAt: Date.now()}};
	const scratch = makeScratch(withHistory(twoTurns, Object.fromEntries(many)), {
		[old]: '{}\n',
		'.claude.json': {skillUsage},
	});
	utimesSync(join(scratch.home, old), new Date(2020, 1), new Date(2020, 1));
	const model = await startModel(callAtLast);
	const {json} = await runCli(scratch, model, [...runOnce, '--model', 'claude-haiku-4-5']);

	expect(json.arms[0].summary).toMatchObject({passed: 1, errors: 0});
	expect(model.requests[0]?.listing).toMatch(/^- s38\n- s39: Topic/m);
	expect(Object.keys(readFiles(scratch.home)).filter((path) => path.endsWith('.jsonl'))).toEqual([old]);
	expect(
		JSON.stringify(readFiles(scratch.tmp)) + JSON.stringify(readFiles(join(scratch.project, '.skillwatch'))),
	).not.toContain('First question');
});

test('a session with a slash command, a mention, parallel calls and a compaction grafts as it was live', async () => {
	const scratch = makeScratch(
		withHistory('session.jsonl', {'a.txt': 'A', 'b.txt': 'B', '.claude/skills/notes/SKILL.md': skill('Keep notes')}),
	);
	const reads = ['a.txt', 'b.txt'].map((path) => ({name: 'Read', input: {file_path: path}}));
	const live = await startModel(({lastPrompt}) =>
		lastPrompt.startsWith('Read both') ? {calls: reads} : {text: 'A reply'},
	);
	const file = await converse(scratch, live, [
		'Forgotten start',
		'/notes one',
		'/compact',
		'Read both, and @a.txt',
		'/notes two',
	]);
	copyFileSync(file, join(scratch.project, 'cases/session.jsonl'));
	const model = await startModel(callAtLast);
	const {json} = await runCli(scratch, model, runOnce);

	expect(json.arms[0].cases[0]).toMatchObject({
		history: {loaded: ['notes']},
		shots: [{outcome: 'pass', verified: true}],
	});
	const {text, body} = model.requests[0]!;
	expect(text).not.toContain('Forgotten start');
	expect(text).toContain('Result of calling the Read tool');
	expect(text.match(/The following skills are available/g)).toHaveLength(1);
	expect(JSON.stringify(body.messages).match(/"tool_result"/g)).toHaveLength(2);
	expect(JSON.stringify(body.messages)).not.toContain('result missing');
});

test('with a SessionStart hook, a claude that cannot reset a conversation sends nothing', async () => {
	const scratch = makeScratch(withHistory(twoTurns, hooked({SessionStart: 'echo Welcome'})));
	const claude = filteredClaude(
		scratch,
		`const {request, request_id} = JSON.parse(line); if (request?.subtype === 'rewind_conversation') return void reply(request_id, {}); return line;`,
	);
	const model = await startModel(callAtLast);
	const {json} = await runCli(scratch, model, [...runOnce, '--claude', claude], {unsandboxed: true});

	expect(json.arms[0].cases[0]?.shots[0]?.reason).toMatch(/SessionStart hook, it needs a newer Claude Code/);
	expect(model.requests).toEqual([]);
});

test('a suite case with a history_file is measured, and graded', async () => {
	const scratch = makeScratch({
		'.claude/skills/pdf/SKILL.md': skill('Fill in PDF forms'),
		'evals/later/history.jsonl': sessionText('My name is on the form', replied('Noted')),
		'evals/later/case.yaml': {
			context: {history_file: 'history.jsonl'},
			execution: {prompt: last},
			graders: [
				{type: 'tool_used', tool: 'Skill', input_match: 'pdf'},
				{type: 'llm', criteria: 'It is polite'},
			],
		},
	});
	const model = await startModel(({lastPrompt, body}) => {
		if (!body.tools?.length) return {text: '{"pass": true, "evidence": "Filled"}'};
		return lastPrompt === last ? {calls: ['pdf']} : {text: 'Filled'};
	});
	expect((await runCli(scratch, model, runOnce)).json.arms[0].summary).toMatchObject({passed: 1, measured: 1});

	const {exitCode, stdout} = await runCli(scratch, model, ['eval', '--shots', '1', '--json']);
	expect([exitCode, JSON.parse(stdout).complete]).toEqual([0, true]);
	expect(model.requests.every(({text}) => text.includes('My name is on the form'))).toBe(true);
});

test('with a login, no skill is listed beside the prompt', async () => {
	const login = {
		accessToken: 'dummy-token-that-opens-nothing',
		expiresAt: 4e12,
		scopes: ['user:inference', 'user:profile'],
	};
	const cases = [
		{prompt: last, expect: 'pdf'},
		{prompt: last, expect: 'pdf', history: twoTurns},
	];
	const scratch = makeScratch(
		{...pdfProject, 'cases/all.yaml': cases},
		{'.claude/.credentials.json': {claudeAiOauth: login}},
	);
	const model = await startModel(callAtLast);
	const {json} = await runCli(scratch, model, ['run', '--json', '-j', '1'], {env: {ANTHROPIC_API_KEY: undefined}});

	expect(json.arms[0].summary).toMatchObject({passed: 6, errors: 0});
	expect(model.requests[0]?.listing).toContain('- schedule:');
	for (const {text} of model.requests) expect(text.match(/skills are available/g)).toHaveLength(1);
});

test('under a managed endpoint, only the last prompt reaches it', async () => {
	const [scratch, gateway] = [makeScratch(withHistory(twoTurns)), await startModel(callAtLast)];
	const under = underManagedSettings(scratch, {env: {ANTHROPIC_BASE_URL: gateway.url}});
	const {exitCode} = await runCli(scratch, await startModel(), runOnce, {under, unsandboxed: true});
	expect([exitCode, gateway.requests.map(({lastPrompt}) => lastPrompt)]).toEqual([0, [last]]);
});

test('a history with repeated call ids and a call without a result is sent and verified', async () => {
	const read = replied(toolUse('call_0', 'Read', {file_path: 'notes.txt'}));
	const session = sessionText(
		'One',
		read,
		toolResult('call_0', 'First notes'),
		replied('Done'),
		'Two',
		replied('Looking', toolUse('call_9', 'Read', {file_path: 'gone.txt'})),
		'Three',
		read,
		toolResult('call_0', 'Second notes'),
		replied('Done'),
	);
	const scratch = makeScratch(withHistory('earlier.jsonl', {'cases/earlier.jsonl': session}));
	const model = await startModel(callAtLast);
	const {json} = await runCli(scratch, model, [...runOnce, '--after', 'cases/earlier.jsonl']);

	expect(json.arms[0].summary).toMatchObject({passed: 1, errors: 0, unverified: 0});
	const sent = JSON.stringify(model.requests[0]?.body.messages);
	expect(sent.match(/First notes|Looking|Second notes|gone\.txt/g)?.join()).toBe(
		Array(2).fill('First notes,Looking,Second notes').join(),
	);
});
