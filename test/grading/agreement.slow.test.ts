import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {execa} from 'execa';
import {expect, test} from 'vitest';
import {packagedClaude} from '../support/claude.ts';
import {runCli} from '../support/cli.ts';
import {bubblewrapWorks, environmentFor} from '../support/environment.ts';
import {makeScratch, skill, type Files} from '../support/scratch.ts';
import {startModel, type Asked} from '../support/scripted-model.ts';
import type {Reply} from '../support/scripted-reply.ts';

type Arms<Arm> = {with: Arm; without: Arm};
type Ours = {cases: {id: string; arms: Arms<{score: number | null}>}[]};
type Theirs = {cases: {name: string; arms: Arms<{score: number}[]>}[]};

const fired = {type: 'tool_used', tool: 'Skill', input_match: String.raw`"skill"\s*:\s*"(?:[\w-]+:)?notes"`};
const inNotes = {source: 'file', path: 'out/notes.md'};

// Weights double, so no two sets of passing graders have the same score.
function suiteCase(name: string, prompt: string, graders: readonly object[]): Files {
	return {
		[`evals/${name}/case.yaml`]: {
			schema_version: '1.1',
			name,
			execution: {prompt, max_turns: 5, allowed_tools: ['Write']},
			graders: graders.map((grader, index) => ({name: `g${index}`, weight: 2 ** index, ...grader})),
		},
	};
}

const plugin: Files = {
	'.claude-plugin/plugin.json': {name: 'release', version: '1.0.0'},
	'skills/notes/SKILL.md': skill('Writes release notes'),
	...suiteCase('text', 'Announce the release', [
		fired,
		{type: 'regex', pattern: '^shipped', flags: 'im'},
		{type: 'regex', pattern: 'Sorry', match: 'not_contains'},
		{type: 'regex', pattern: 'fix', match: 'count:2'},
		{type: 'regex', pattern: 'fix', match: 'count:1'},
		{type: 'regex', pattern: 'Looking'},
		{type: 'regex', pattern: 'Looking', target: 'trace'},
		{type: 'regex', pattern: 'Announce', target: 'trace'},
		{type: 'regex', pattern: 'body of the skill', target: 'trace'},
		{type: 'regex', pattern: 'Shipped', arm: 'with-only'},
	]),
	...suiteCase('tools', 'Save the notes', [
		{type: 'tool_used', tool: 'Write', input_match: 'notes'},
		{type: 'tool_used', tool: 'Write', min: 2},
		{type: 'tool_order', before: {tool: 'Skill', input_match: 'notes'}, after: 'Write'},
		{type: 'tool_order', before: 'Write', after: 'Skill'},
		{type: 'file_exists', path: '**/notes.md'},
		{type: 'file_exists', path: '*.md'},
		{type: 'file_exists', path: 'out/*.{md,txt}'},
		{type: 'file_exists', path: 'out/note?.*'},
		{type: 'file_exists', path: 'draft.txt', exists: false},
		{type: 'regex', pattern: '^# Notes', target: inNotes},
		{type: 'regex', pattern: 'Sorry', match: 'not_contains', target: inNotes},
		{type: 'regex', pattern: '^out/notes', target: 'files'},
	]),
	...suiteCase('judged', 'Describe the release', [
		{type: 'baseline', baseline_file: 'good.jsonl', criteria: 'Has the word <Shipped>'},
	]),
	'evals/judged/good.jsonl': `${JSON.stringify({type: 'assistant', message: {role: 'assistant', content: [{type: 'text', text: 'It is out.'}]}})}\n`,
	'evals/judged/graders/apology.md': '---\ntype: llm\nweight: 3\n---\nHas the word <Sorry>\n',
	...suiteCase('quiet', 'Name a colour', [
		{...fired, min: 0, max: 0, arm: 'both'},
		{type: 'regex', pattern: 'fix'},
	]),
	...suiteCase('fired-alone', 'Mention the release', [fired]),
};

// Both programs' judges get a criterion that names a word, which the answer holds if it stands there twice.
function judge({text, body}: Asked, word: string): Reply {
	const pass = text.split(word).length > 2;
	const wantsJson = JSON.stringify(body.system).includes('one JSON object');
	return {text: wantsJson ? JSON.stringify({pass, evidence: word}) : pass ? 'PASS' : 'FAIL'};
}

function play(asked: Asked): Reply {
	const word = /Has the word <(\w+)>/.exec(asked.text)?.[1];
	if (word) return judge(asked, word);
	const name = /^- ((?:release:)?notes):/m.exec(asked.listing)?.[1];
	const write = {name: 'Write', input: {file_path: name ? 'out/notes.md' : 'draft.txt', content: '# Notes\n'}};
	const replies: Reply[] = [
		...(name ? [{text: 'Looking it up.', calls: [name]}] : []),
		...(asked.prompt.includes('Save') ? [{calls: [write]}] : []),
		{text: name ? 'Version 2.\nShipped with one fix and another fix.' : 'Sorry, I know of one fix.'},
	];
	return replies[asked.turn - 1] ?? {};
}

function round(score: number | null | undefined): string | undefined {
	return score?.toFixed(6);
}

test.skipIf(!bubblewrapWorks)('every case and arm scores as it does under claude plugin eval', async () => {
	const [mine, other, model] = [makeScratch(plugin), makeScratch(plugin), await startModel(play)];
	const output = join(other.top, 'results');
	const flags = '--runs 1 -j 4 --trust-plugin --no-publish --threshold 0 --allow-tools Write'.split(' ');
	const real = await execa(packagedClaude, ['plugin', 'eval', '.', '--output-dir', output, ...flags], {
		cwd: other.project,
		env: environmentFor(other, model),
		extendEnv: false,
		stdin: 'ignore',
		reject: false,
		timeout: 50_000,
	});
	expect(real).toMatchObject({exitCode: 0});
	const theirs = JSON.parse(readFileSync(join(output, 'aggregate-result.json'), 'utf8')) as Theirs;
	const {json} = await runCli(mine, model, ['eval', '--json', '--shots', '1', '--allow-tools', 'Write', '--yes']);
	const ours = json as unknown as Ours;

	const expected = Object.fromEntries(
		theirs.cases.map(({name, arms}) => [name, [arms.with[0]?.score, arms.without[0]?.score].map(round)]),
	);
	expect(
		Object.fromEntries(ours.cases.map(({id, arms}) => [id, [arms.with.score, arms.without.score].map(round)])),
	).toEqual(expected);
	// Two programs that both ran nothing would agree too.
	expect(expected).toMatchObject({judged: ['0.250000', '0.750000'], 'fired-alone': ['1.000000', '0.000000']});
	expect(model.escapes).toEqual([]);
});
