import {cpSync, readFileSync, rmSync} from 'node:fs';
import {join} from 'node:path';
import fc from 'fast-check';
import {expect, test} from 'vitest';
import type {Agent} from '../../src/agents/agent.ts';
import {compare, readCompare} from '../../src/commands/compare/compare.ts';
import {evaluate, readEval} from '../../src/commands/eval/evaluate.ts';
import type {Step} from '../../src/core/shot.ts';
import {clip} from '../../src/core/text.ts';
import {cacheFolder} from '../../src/platform/folders.ts';
import type {Flags, Host} from '../../src/session/host.ts';
import {originalOf} from '../../src/store/originals.ts';
import {Redactor} from '../../src/store/redactor.ts';
import {Store} from '../../src/store/store.ts';
import {runCli} from '../support/cli.ts';
import {attemptOf, fakeAgent} from '../support/fake-agent.ts';
import {positive} from '../support/pdf-project.ts';
import {callWith, replyOf, startProject} from '../support/planning.ts';
import {makeScratch, readFiles, skill, wiring, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

const password = 'swordfish';
const token = `ghp_${'a1B2'.repeat(9)}`;
const project = {
	'.gitignore': '.env\n',
	'.env': `export DB_PASSWORD="${password}" # local\r\nNODE_ENV=development\r\nPORT=3000\r\nSKILL_KEY=pdf\r\n`,
	'.claude/skills/pdf/SKILL.md': skill('Fill in PDF forms'),
};

function storedText(root: string): string {
	return Object.values(readFiles(join(root, '.skillwatch'))).join('\n');
}

test('what a hook prints from a private file reaches neither the store, the JSON, a report nor check --hooks', async () => {
	const command = `. "$CLAUDE_PROJECT_DIR/.env"; echo "use $DB_PASSWORD in $NODE_ENV"; echo "$DB_PASSWORD" >&2`;
	const scratch = makeScratch({
		...project,
		'.env': project['.env'].replaceAll('\r', ''),
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: command})},
		'cases/all.yaml': [positive],
	});
	const model = await startModel(({text}) => ({text: `${/use sw\w+/.exec(text)?.[0]} and ${token}`}));
	const ran = await runCli(scratch, model, 'run --shots 1 --json --html out/r.html --junit out/r.xml'.split(' '));
	const checked = await runCli(scratch, model, ['check', '--hooks']);

	const reports = readFiles(join(scratch.project, 'out'));
	const stored = storedText(scratch.project);
	for (const text of [stored, reports['r.html'], checked.stdout])
		expect(text).toContain('use [redacted] in development');
	expect(stored).toContain('use [redacted] and [redacted]');
	const all = [stored, ran.stdout, ran.stderr, checked.stdout, checked.stderr, ...Object.values(reports)].join('\n');
	for (const secret of [password, token]) expect(all).not.toContain(secret);
}, 60_000);

test("the private files of another folder's variant count too", async () => {
	const hooks = wiring({UserPromptSubmit: 'cat "$CLAUDE_PROJECT_DIR/.env"'});
	const files = {...project, '.claude/settings.json': {hooks}, 'cases/all.yaml': [positive]};
	const {flags, project: root} = await startProject(files);
	writeFiles(join(root, '../old'), {
		...files,
		'.env': 'DB_PASSWORD=lantern',
		'.claude/skills/pdf/SKILL.md': skill('Old'),
	});
	const compareOn = (given: Flags, host: Host) => compare(readCompare(given, host), host);
	const agent = fakeAgent(async () => attemptOf([], 0, 'It is lantern'));
	await callWith(compareOn, {...flags, against: join(root, '../old'), shots: 1}, agent);

	expect(storedText(root)).toContain('It is [redacted]');
	expect(storedText(root)).not.toContain('lantern');
});

test('no start of a secret shows while a reply arrives, or where a text is clipped', () => {
	const secret = 'Zq7-long"private-value';
	const redactor = new Redactor([secret]);
	for (const whole of [secret, token])
		for (let length = 6; length <= whole.length; length++) {
			const text = `It is ${whole.slice(0, length)}`;
			expect(redactor.steps([{kind: 'text', atMs: 0, text}])).toMatchObject([{text: 'It is [redacted]'}]);
			expect(redactor.text(clip(`It is ${whole} and more`, text.length + 1))).toBe('It is [redacted]…');
		}
});

test('the name of a skill that loaded stays, and a name that the model made up is redacted', () => {
	const steps: Step[] = [
		{kind: 'skill', atMs: 0, name: 'sk-ant-migration'},
		{kind: 'skill', atMs: 0, name: token, rejected: 'unknown'},
	];
	expect(new Redactor().trace({...attemptOf(['x']).trace, steps}).steps).toMatchObject([
		{name: 'sk-ant-migration'},
		{name: '[redacted]'},
	]);
});

test('a secret that a hook shows by its shape is hidden where the model repeats it alone', () => {
	const hooks = [{event: 'SessionStart', delivery: 'delivered', text: 'API_TOKEN=k4j5h6g7f8', stderr: ''} as const];
	const trace = new Redactor().trace({...attemptOf([], 0, 'Yours is k4j5h6g7f8.').trace, hooks});
	expect(trace).toMatchObject({hooks: [{text: 'API_TOKEN=[redacted]'}], steps: [{text: 'Yours is [redacted].'}]});
});

test('redacting twice changes nothing more, so a clean store is never reported', () => {
	const parts = [password, token, 'TOKEN=', '"secret": "', 'x://a:', '@b', '"', ' ', '\n', '…', 'abc123xyz', 'Bearer '];
	const redactor = new Redactor([password]);
	const texts = fc.array(fc.constantFrom(...parts), {maxLength: 5}).map((words) => words.join(' '));
	fc.assert(
		fc.property(texts, (text) => {
			expect(redactor.text(redactor.text(text))).toBe(redactor.text(text));
		}),
		{seed: 1, numRuns: 500},
	);
});

const graders = [
	{type: 'regex', name: 'no-leak', pattern: password, match: 'not_contains'},
	{type: 'regex', name: 'example', pattern: 'API_KEY=your-key-1'},
	{type: 'regex', name: 'no-marker', pattern: 'redacted', match: 'not_contains'},
	{type: 'llm', name: 'judged', criteria: 'It gives the password'},
];

const leakingAgent: Agent = fakeAgent(async ({config, prompt}) =>
	config.task?.kind === 'reply'
		? replyOf(JSON.stringify({pass: prompt.includes(password), evidence: `with ${password}`}), 0)
		: replyOf(`Set API_KEY=your-key-1 and sign in with ${password}`, 0, '{}'),
);

async function grade(flags: Flags): Promise<{passed: unknown; shown: string; shots: number}> {
	const evalOn = (given: Flags, host: Host) => evaluate(readEval(given, host), host);
	const {result, shots} = await callWith(evalOn, {...flags, shots: 1, ablation: 'none'}, leakingAgent);
	const run = result.scores.main.cases[0]?.arms[0]?.runs[0];
	return {passed: run?.graders.map(({passed}) => passed), shown: JSON.stringify(run), shots};
}

test('graders and the judge see the answer as it was given, also from the store, and show it redacted', async () => {
	const {flags, project: root} = await startProject({...project, 'cases/all.yaml': [{...positive, graders}]});
	const passed = [false, true, true, true];

	const first = await grade(flags);
	expect(first).toMatchObject({passed, shots: 4, shown: expect.stringContaining(String.raw`\"with [redacted]\""`)});
	expect(first.shown + storedText(root)).not.toMatch(/swordfish|your-key-1/);
	expect(await grade(flags)).toMatchObject({passed, shots: 0});

	rmSync(cacheFolder(), {recursive: true});
	expect(await grade(flags)).toMatchObject({passed, shots: 4});
});

test('an existing store is redacted once, and keeps its shots, variants, names, pin and originals', async () => {
	const {project: root} = await startProject({});
	const folder = join(root, '.skillwatch');
	cpSync(new URL('../fixtures/store-v1', import.meta.url), folder, {recursive: true});
	const said: string[] = [];
	const open = (values: string[]): Store => new Store({root, user: false}, (text) => said.push(text), [], values);
	const before = open([]);
	const {trace} = replyOf(`plum café ${token}`, 0, '{}');
	const entries = [
		{type: 'shot', prompt: 'p', shot: {...trace, id: 'a', draw: 0, at: 1}},
		{type: 'seen'},
		{type: 'shot', prompt: 'p', shot: {...attemptOf([], 0, 'plum').trace, id: 'b', draw: 1, at: 2}},
	];
	const lines = entries.map((entry) => JSON.stringify(entry));
	writeFiles(folder, {'shots/abc.jsonl': `\n${lines.join('\n\n')}\n\n{"type":"shot","text":"plum`});

	const store = open(['plum']);
	const pool = store.pool('abc');
	expect(storedText(root)).not.toMatch(/plum|ghp_/);
	expect(pool.shots('p')).toMatchObject([
		{id: 'a', transcript: {lastMessage: '[redacted] café [redacted]'}},
		{id: 'b', steps: [{text: '***'}]},
	]);
	expect(pool.shots('p').map(originalOf)).toEqual([trace.transcript, undefined]);
	expect([...pool.seenIds]).toEqual(['a']);
	expect([store.variants(), store.pinned]).toEqual([before.variants(), before.pinned]);

	const cleaned = readFileSync(join(folder, 'shots/abc.jsonl'));
	rmSync(join(folder, 'privacy.json'));
	open(['plum']);
	expect(readFileSync(join(folder, 'shots/abc.jsonl'))).toEqual(cleaned);
	expect(said).toEqual([expect.stringContaining('rotate the secrets in: stored shots')]);
});
