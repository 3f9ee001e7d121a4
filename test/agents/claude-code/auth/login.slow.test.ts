import {renameSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {packagedClaude} from '../../../support/claude.ts';
import {runCli} from '../../../support/cli.ts';
import {processesWithVariable} from '../../../support/processes.ts';
import {askUsersClaude} from '../../../support/users-claude.ts';
import {logIn} from '../../../support/login.ts';
import {callPdf, pdfCases, pdfProject, runOnce} from '../../../support/pdf-project.ts';
import {makeScratch} from '../../../support/scratch.ts';
import {startModel} from '../../../support/scripted-model.ts';

test.for([true, false])('a run on a token that is due refreshes it once (unsandboxed: %s)', async (unsandboxed) => {
	const scratch = makeScratch(pdfProject);
	const model = await startModel(() => ({calls: ['pdf']}));
	const login = logIn(scratch, model, {due: true});
	const {json} = await runCli(scratch, model, ['run', '--json'], {env: login.env, unsandboxed});

	expect(json.arms[0].summary).toMatchObject({rate: 1, errors: 0});
	expect(new Set(model.requests.map(({headers}) => headers.authorization))).toEqual(new Set(['Bearer dummy-access-1']));
	expect([login.refreshes, login.isKept(), model.escapes]).toEqual([['dummy-refresh-0'], true, []]);
});

test("one process refreshes before the others start, and the user's own claude waits for it", async () => {
	const [scratch, model] = [makeScratch(pdfCases(8)), await startModel(callPdf)];
	const login = Object.assign(logIn(scratch, model, {due: true}), {refreshMs: 2500});
	const options = {env: login.env, unsandboxed: true};
	let users: Promise<string> | undefined;
	let withLogin = 0;
	login.onRefresh = () => {
		users = askUsersClaude(packagedClaude, scratch, model, options);
		const count = () => processesWithVariable(`HOME=${scratch.home}`, 'CLAUDE_SECURESTORAGE_CONFIG_DIR=').length;
		setTimeout(() => (withLogin = count()), 1500);
	};
	const {json} = await runCli(scratch, model, runOnce, options);

	expect([json.arms[0].summary.rate, await users, withLogin]).toEqual([1, 'OK', 1]);
	expect([login.refreshes, login.isKept(), login.locks()]).toEqual([['dummy-refresh-0'], true, []]);
});

test('a user who pays with a key never has the stored login refreshed', async () => {
	const [scratch, model] = [makeScratch(pdfProject), await startModel(callPdf)];
	const login = logIn(scratch, model, {due: true});
	const {NODE_EXTRA_CA_CERTS} = login.env;
	const env = {NODE_EXTRA_CA_CERTS, CLAUDE_SECURESTORAGE_CONFIG_DIR: join(scratch.home, '.claude')};
	for (const command of [['check'], runOnce]) await runCli(scratch, model, command, {env, unsandboxed: true});

	expect([model.requests.length, login.refreshes]).toEqual([1, []]);
});

test('a login under CLAUDE_CONFIG_DIR is refreshed there', async () => {
	const [scratch, model] = [makeScratch(pdfProject), await startModel(callPdf)];
	const login = logIn(scratch, model, {due: true});
	const [usual, moved] = [join(scratch.home, '.claude'), join(scratch.home, 'work account')];
	renameSync(usual, moved);
	const {json} = await runCli(scratch, model, runOnce, {
		env: {...login.env, CLAUDE_CONFIG_DIR: moved},
		unsandboxed: true,
	});
	renameSync(moved, usual);

	expect([json.arms[0].summary.rate, login.refreshes.length, login.isKept()]).toEqual([1, 1, true]);
});
