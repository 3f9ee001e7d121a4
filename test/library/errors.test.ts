import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {startChatServer} from '../support/chat-server.ts';
import {environmentFor} from '../support/environment.ts';
import {pdfCases, pdfProject} from '../support/pdf-project.ts';
import {makeScratch, skill, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {installPackage, repository, runScript} from './consumer.ts';

const local = "endpoint: process.env.ANTHROPIC_BASE_URL, model: 'small'";
const failures = [
	["run({cwd: '../home'})", 'NO_SKILLS', 'skills'],
	["run({cwd: '../uncased'})", 'NO_CASES', 'cases'],
	['evaluate()', 'NO_CASES', 'grader'],
	["run({cwd: '../broken'})", 'INVALID_FILE', 'skillwatch.yaml:1'],
	['run({maxCots: 1})', 'INVALID_USAGE', 'There is no option "maxCots". Did you mean "maxCost"?'],
	["run({against: 'main'})", 'INVALID_USAGE', 'There is no option "against"'],
	['run({shots: 0})', 'INVALID_USAGE', 'shots must be a whole number'],
	['run({variant: 2})', 'INVALID_USAGE', '"variant" must be text'],
	['run({junit: true})', 'INVALID_USAGE', '"junit" must be text'],
	['run({signal: new AbortController()})', 'INVALID_USAGE', '"signal" must be an AbortSignal'],
	['run({env: {PATH: 1}})', 'INVALID_USAGE', '"env" must be an object of strings'],
	['run(null)', 'INVALID_USAGE', 'The options must be an object'],
	['tryPrompt({})', 'INVALID_USAGE', '"prompt" must be text'],
	['tryPrompt()', 'INVALID_USAGE', '"prompt" must be text'],
	['run({env: process.env})', 'AGENT_NOT_FOUND', 'Claude Code was not found'],
	["check({claude: './none'})", 'AGENT_NOT_FOUND', 'is not a program'],
	["run({cwd: 'nowhere'})", 'NOT_FOUND', 'nowhere is not a folder'],
	["run({skill: 'pfd'})", 'NOT_FOUND', 'Did you mean "pdf"?'],
	[`compare({${local}, against: 'nothing'})`, 'NOT_FOUND', 'nothing'],
	['run({signal: AbortSignal.abort()})', 'ABORTED', 'aborted'],
] as const;

test('a call that cannot go ahead rejects with a SkillwatchError, whose code says why', async () => {
	const scratch = makeScratch(pdfProject);
	installPackage(scratch);
	writeFiles(scratch.top, {'uncased/skills/pdf/SKILL.md': skill('Forms'), 'broken/skillwatch.yaml': 'shots: many'});
	const calls = failures.map(([call]) => `await failureOf(${call})`);
	const found = await runScript(scratch, environmentFor(scratch, await startModel()), `return [${calls.join(', ')}];`);

	expect(found).toMatchObject(
		failures.map(([, code, text]) => ({ours: true, code, message: expect.stringContaining(text)})),
	);
});

test.for(['', 'async '])('an %sonEvent that throws stops the call, which rejects with that error', async (kind) => {
	const scratch = makeScratch(pdfCases(10));
	installPackage(scratch);
	const server = await startChatServer(() => ({text: 'OK'}));
	const failure = await runScript(
		scratch,
		environmentFor(scratch, await startModel()),
		`const onEvent = ${kind}({type}) => {
			if (type === 'shot') throw new Error('Mine');
		};
		return failureOf(run({endpoint: '${server.url}', model: 'small', concurrency: 1, onEvent}));`,
	);

	expect(failure).toEqual({ours: false, message: 'Mine'});
	expect([1, 2]).toContain(server.requests.length);
});

test('the manual explains every error code', () => {
	const read = (path: string): string => readFileSync(join(repository, path), 'utf8');
	const codes = read('src/core/problem.ts').match(/(?<=\| ')[A-Z_]+/g) ?? [];

	expect(codes).toContain('ABORTED');
	expect(read('docs/library.md').match(/(?<=^\| `)[A-Z_]+(?=`)/gm)).toEqual(codes);
});
