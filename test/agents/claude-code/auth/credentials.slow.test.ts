import {join} from 'node:path';
import {expect, test} from 'vitest';
import {realClaude, stubClaude} from '../../../support/claude.ts';
import {runCli, startCli} from '../../../support/cli.ts';
import {bubblewrapWorks} from '../../../support/environment.ts';
import {logIn} from '../../../support/login.ts';
import {callPdf, pdfProject, runOnce} from '../../../support/pdf-project.ts';
import {descendantsOf} from '../../../support/processes.ts';
import {makeScratch, readFiles, wiring} from '../../../support/scratch.ts';
import {makeGate, startModel} from '../../../support/scripted-model.ts';
import {until} from '../../../support/until.ts';

const noKey = {ANTHROPIC_API_KEY: undefined};

test("a key and a base URL only in the user's settings are used, and the key is never shown or stored", async () => {
	const key = 'dummy-key-from-the-settings';
	const gate = makeGate();
	const model = await startModel(() => ({text: `Your key is ${key}`, calls: ['pdf'], hold: gate.hold}));
	const hooks = wiring({UserPromptSubmit: 'echo "$ANTHROPIC_API_KEY"; echo "$ANTHROPIC_API_KEY" >&2'});
	const scratch = makeScratch(
		{...pdfProject, '.claude/settings.json': {hooks}},
		{'.claude/settings.json': {env: {ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: model.url}}},
	);
	const running = startCli(scratch, model, runOnce, {env: {...noKey, ANTHROPIC_BASE_URL: undefined}});
	await until(() => model.requests.length > 0);
	const commands = descendantsOf(running.pid).map(({command}) => command);
	const staged = readFiles(scratch.tmp);
	gate.release();
	const {exitCode, stdout, stderr} = await running.finished;

	expect(exitCode).toBe(0);
	expect(model.requests[0]?.headers['x-api-key']).toBe(key);
	expect(commands.join('\n')).toContain('stream-json');
	expect(JSON.stringify([commands, staged, stdout, stderr, readFiles(scratch.project)])).not.toContain(key);
});

test('an apiKeyHelper runs in the project, and what it prints is not stored', async () => {
	const scratch = makeScratch(
		{...pdfProject, 'get-key.sh': '#!/bin/sh\necho dummy-key-from-a-script\n'},
		{'.claude/settings.json': {apiKeyHelper: './get-key.sh'}},
	);
	const model = await startModel(callPdf);
	const {exitCode, stdout} = await runCli(scratch, model, ['run', '--shots', '1'], {env: noKey});

	expect(exitCode).toBe(0);
	expect(stdout).toContain('apiKeyHelper');
	expect(model.requests[0]?.headers['x-api-key']).toBe('dummy-key-from-a-script');
	expect(JSON.stringify(readFiles(join(scratch.project, '.skillwatch')))).not.toContain('dummy-key');
});

test('with a login, personal hooks stay out, dollars are marked as estimates, and no token is copied', async () => {
	const scratch = makeScratch(pdfProject, {
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: 'echo PERSONAL-HOOK'})},
	});
	let staged = {};
	const model = await startModel(() => ((staged = readFiles(scratch.tmp)), {calls: ['pdf']}));
	const {exitCode, stdout} = await runCli(scratch, model, ['run', '--shots', '1'], {env: logIn(scratch, model).env});

	expect(exitCode).toBe(0);
	expect(stdout).toContain('list-price estimate');
	expect(stdout).toContain(bubblewrapWorks ? '· sandboxed' : '· not sandboxed');
	expect(model.requests[0]?.headers.authorization).toBe('Bearer dummy-access-0');
	expect(model.requests[0]?.text).not.toContain('PERSONAL-HOOK');
	expect(JSON.stringify(staged)).not.toMatch(/dummy-access|dummy-refresh/);
});

test('a Console login pays with the key that Claude Code keeps in its state', async () => {
	const scratch = makeScratch(pdfProject, {'.claude.json': {primaryApiKey: 'dummy-console-key'}});
	const model = await startModel(callPdf);
	const {stdout} = await runCli(scratch, model, ['run', '--shots', '1'], {env: noKey});

	expect(stdout).toContain('Console login');
	expect(model.requests.map(({headers}) => headers['x-api-key'])).toEqual(['dummy-console-key']);
});

test.runIf(bubblewrapWorks)('a login that works only outside confinement runs unsandboxed, and says so', async () => {
	const [scratch, model] = [makeScratch(pdfProject), await startModel(callPdf)];
	const claude = stubClaude(scratch, {session: `touch "$HOME/keychain" || exit 1; ${realClaude}`});
	const {exitCode, json, stderr} = await runCli(scratch, model, [...runOnce, '--claude', claude], {
		env: logIn(scratch, model).env,
	});

	expect(exitCode).toBe(0);
	expect(json).toMatchObject({billing: 'login', sandbox: 'local, unconfined'});
	expect(stderr).toContain('the login works only outside bubblewrap');
});

test('with no credential, one message says what to do and nothing is sent', async () => {
	const model = await startModel();
	const {exitCode, stdout, stderr} = await runCli(makeScratch(pdfProject), model, ['run'], {env: noKey});

	expect({exitCode, stdout}).toEqual({exitCode: 2, stdout: ''});
	expect(stderr).toMatch(/^[^\n]*not logged in[^\n]*ANTHROPIC_API_KEY[^\n]*--model offline[^\n]*\n$/);
	expect(model.requests).toEqual([]);
});
