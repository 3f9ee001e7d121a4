// skillwatch's macOS branches, run on Linux. Only a Mac can tell whether the real sandbox-exec accepts the profile.
import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {packagedClaude} from '../support/claude.ts';
import {runCli} from '../support/cli.ts';
import {bubblewrapWorks, environmentFor} from '../support/environment.ts';
import {logIn} from '../support/login.ts';
import {callPdf, pdfCases, pdfProject, positive, runOnce} from '../support/pdf-project.ts';
import {processesWith} from '../support/processes.ts';
import {makeScratch, wiring, writeFiles, type Scratch} from '../support/scratch.ts';
import {startModel, type ScriptedModel} from '../support/scripted-model.ts';

// It turns the profile's rules into mounts, in their order.
const byBubblewrap = String.raw`#!/usr/bin/env node
const [args, values] = [process.argv.slice(2), {}];
while (args[0] === '-D') values[args[1].split('=')[0]] = args.splice(0, 2)[1].replace(/^\w+=/, '');
const rules = [...args.splice(0, 2)[1].matchAll(/\((allow|deny) ([^()]+) \(subpath \(param "(\w+)"\)\)\)/g)];
const mounts = rules.flatMap(([, verb, what, name]) => {
	const path = values[name];
	if (!require('node:fs').existsSync(path)) return [];
	if (verb === 'deny' && what.includes('read')) return ['--tmpfs', path];
	return [verb === 'allow' && what.includes('write') ? '--dev-bind' : '--ro-bind', path, path];
});
process.exit(require('node:child_process').spawnSync('bwrap', ['--ro-bind', '/', '/', ...mounts, ...args], {stdio: 'inherit'}).status);
`;
const withoutEffect = '#!/bin/sh\nwhile [ "$1" != -p ]; do shift; done; shift 2; exec "$@"\n';
const refusing = '#!/bin/sh\necho "sandbox-exec: unbound variable" >&2; exit 65\n';

function runOnMac(scratch: Scratch, model: ScriptedModel, sandboxExec: string, args: string[], env = {}) {
	const darwin = "Object.defineProperty(process, 'platform', {value: 'darwin'});";
	writeFiles(scratch.top, {'darwin.cjs': darwin, 'mac/sandbox-exec': sandboxExec});
	const PATH = `${join(scratch.top, 'mac')}:${environmentFor(scratch, model).PATH}`;
	const NODE_OPTIONS = `--require ${join(scratch.top, 'darwin.cjs')}`;
	return runCli(scratch, model, [...args, '--claude', packagedClaude], {env: {PATH, NODE_OPTIONS, ...env}});
}

test.runIf(bubblewrapWorks)('a hook writes only to the copy, and the login still works', async () => {
	const [scratch, model] = [makeScratch(pdfProject), await startModel(callPdf)];
	const targets = [join(scratch.project, 'mark'), join(scratch.home, 'mark')];
	const command = `${targets.map((path) => `echo > "${path}"`).join('; ')}; echo > inside && echo RAN`;
	writeFiles(scratch.project, {'.claude/settings.json': {hooks: wiring({UserPromptSubmit: command})}});
	const login = logIn(scratch, model, {due: true});
	const {json} = await runOnMac(scratch, model, byBubblewrap, runOnce, login.env);

	expect(json).toMatchObject({billing: 'login', sandbox: 'local, confined', arms: [{summary: {rate: 1}}]});
	expect(model.requests[0]?.text).toContain('RAN');
	expect([targets.filter((path) => existsSync(path)), login.isKept()]).toEqual([[], true]);
});

test.runIf(bubblewrapWorks)('an eval may run commands, and cannot read its graders', async () => {
	const graded = {...positive, allowed_tools: ['Bash'], graders: [{type: 'regex', name: 'ok', pattern: 'made'}]};
	const scratch = makeScratch({...pdfProject, 'cases/all.yaml': [graded]});
	const command = `echo made > file; cat file; cat "${scratch.project}/cases/all.yaml"`;
	const model = await startModel(({turn}) =>
		turn === 1 ? {calls: [{name: 'Bash', input: {command}}]} : {text: 'made'},
	);
	const {exitCode} = await runOnMac(scratch, model, byBubblewrap, ['eval', '--runs', '1', '--allow-tools', 'Bash']);

	const result = JSON.stringify(model.requests.at(-1)?.body.messages.slice(1));
	expect([exitCode, result]).toEqual([0, expect.stringMatching(/made\\ncat: .*No such file/)]);
});

test.for([
	[withoutEffect, 'sandbox-exec allows a write outside the copy'],
	[refusing, 'sandbox-exec does not work here (sandbox-exec: unbound variable)'],
])('a profile that fails its test is not used, and the run says so (%#)', async ([sandboxExec = '', reason]) => {
	const {json, stderr} = await runOnMac(makeScratch(pdfProject), await startModel(callPdf), sandboxExec, runOnce);

	expect(json).toMatchObject({sandbox: 'local, unconfined', arms: [{summary: {rate: 1}}]});
	expect(stderr).toContain(`Not sandboxed: ${reason}`);
});

test("a hook's children end with the shot, even where their environment cannot be read", async () => {
	const child = `sleep 600.${process.pid}`;
	const command = `(${child}1 >/dev/null 2>&1 &); (env -i /bin/${child}2 >/dev/null 2>&1 &)`;
	const scratch = makeScratch({...pdfCases(2), '.claude/settings.json': {hooks: wiring({UserPromptSubmit: command})}});
	let living = 0;
	const model = await startModel(() => ((living ||= processesWith(child).length), {calls: ['pdf']}));
	await runOnMac(scratch, model, refusing, [...runOnce, '-j', '1']);

	expect([living, processesWith(child)]).toEqual([2, []]);
});
