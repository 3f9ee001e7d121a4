import {join} from 'node:path';
import {Daytona} from '@daytonaio/sdk';
import {expect, test} from 'vitest';
import manifest from '../../package.json' with {type: 'json'};
import {packagedClaude} from '../support/claude.ts';
import {startDaytona} from '../support/daytona/start.ts';
import {makeScratch} from '../support/scratch.ts';
import {until} from '../support/until.ts';

async function openBox() {
	const standIn = await startDaytona({folder: join(makeScratch().top, 'boxes'), claude: packagedClaude});
	const connect = (apiKey: string) => new Daytona({apiKey, apiUrl: standIn.url, useDeprecatedPolling: true});
	const daytona = connect(standIn.env.DAYTONA_API_KEY);
	const sandbox = await daytona.create({name: 'one'});
	const {process: remote} = sandbox;
	await remote.createSession('s');
	const start = async (command: string) => (await remote.executeSessionCommand('s', {command, runAsync: true})).cmdId;
	const printed = (id: string, text: string) =>
		until(async () => (await remote.getSessionCommandLogs('s', id)).stdout?.includes(text));
	const follow = (id: string) => {
		const seen = {stdout: '', stderr: ''};
		const add = (name: keyof typeof seen) => (chunk: string) => void (seen[name] += chunk);
		return {seen, closed: remote.getSessionCommandLogs('s', id, add('stdout'), add('stderr'))};
	};
	return {standIn, box: standIn.boxes[0]!, connect, daytona, sandbox, remote, start, printed, follow};
}

test('a session is one serial shell, so exit loses the exit code', async () => {
	const {remote, start, printed} = await openBox();
	const first = await start('read word; false');
	const second = await start('printf "got $word"; exit 3');
	await remote.sendSessionCommandInput('s', first, 'this');
	await printed(second, 'got this\n');
	expect((await remote.getSessionCommandLogs('s', first)).stdout).toBe('this\n');
	const [session] = await remote.listSessions();
	expect(session?.commands.map(({exitCode}) => exitCode)).toEqual([1, undefined]);
	await expect(remote.sendSessionCommandInput('s', first, 'late')).rejects.toMatchObject({statusCode: 410});
});

test('stderr breaks into a long line of stdout', async () => {
	const {remote} = await openBox();
	const command = `node -e 'console.log("x".repeat(400000)); setTimeout(() => console.error("noise"), 100)'`;
	const {stdout, stderr} = await remote.executeSessionCommand('s', {command});
	expect(stdout?.length).toBeLessThan(400_000);
	expect(stderr).toContain('noise\nxxx');
});

test('a dropped socket looks like an end, and the next ones replay from the start', async () => {
	const {standIn, remote, start, follow} = await openBox();
	const id = await start('echo "é, then a longer line"; head -n 1 >/dev/null');
	const first = follow(id);
	await until(() => first.seen.stdout.includes('longer'));
	standIn.dropSockets({partialReplay: true});
	await first.closed;
	const partial = follow(id);
	await partial.closed;
	expect(partial.seen.stdout).toBe('é, then a');
	await remote.sendSessionCommandInput('s', id, 'go');
	const whole = follow(id);
	await whole.closed;
	expect(whole.seen.stdout).toBe('é, then a longer line\ngo\n');
});

test.runIf(process.platform === 'linux')('a detached child outlives its session, but not a stop', async () => {
	const {standIn, box, sandbox, remote, start, printed} = await openBox();
	await printed(await start(`(setsid sh -c 'sleep 0.1; echo up; exec sleep 60' &); cat`), 'up');
	await remote.deleteSession('s');
	expect(standIn.livePids()).toHaveLength(1);
	await remote.createSession('other');
	standIn.stop(box);
	expect(standIn.livePids()).toEqual([]);
	await expect(remote.listSessions()).rejects.toMatchObject({statusCode: 400});
	await sandbox.start();
	expect(await remote.listSessions()).toEqual([]);
});

test('uploads cannot be run, and claude is old until npm installs the real one', async () => {
	const {box, sandbox, remote} = await openBox();
	await sandbox.fs.uploadFiles([
		{source: Buffer.from('#!/bin/sh\n'), destination: join(box.home, 'a/run')},
		{source: Buffer.alloc(0), destination: join(box.home, 'empty')},
	]);
	expect((await remote.executeCommand('cat empty && a/run')).exitCode).toBe(126);
	expect((await remote.executeCommand('claude --version')).result).toBe('2.1.19 (Claude Code)\n');
	const install = 'npm install --prefix "$HOME/cli" --no-audit @anthropic-ai/claude-code@';
	const version = manifest.optionalDependencies['@anthropic-ai/claude-code'];
	expect((await remote.executeCommand(`${install}0.0.1`)).exitCode).toBe(1);
	const {result} = await remote.executeCommand(`${install}${version} && cli/node_modules/.bin/claude --version`);
	expect(result).toContain(`${version} (Claude Code)`);
});

test('the API refuses, throttles, loses replies and lists what is gone', async () => {
	const {standIn, connect, daytona, sandbox} = await openBox();
	await expect(connect('wrong').get('one')).rejects.toMatchObject({statusCode: 401});
	await expect(daytona.create({name: 'one'})).rejects.toMatchObject({statusCode: 409});
	standIn.fail({path: /sandbox$/, status: 429, retryAfter: 7});
	await expect(daytona.create()).rejects.toSatisfy(
		({headers}: {headers: Headers}) => headers.get('retry-after-sandbox-create') === '7',
	);
	standIn.fail({path: /sandbox$/, status: 502, afterProcessing: true});
	await expect(daytona.create({name: 'two'})).rejects.toMatchObject({statusCode: 502});
	standIn.quota = 2;
	await expect(daytona.create()).rejects.toMatchObject({statusCode: 400});
	await sandbox.delete(5, true);
	standIn.staleLists = true;
	const listed: string[] = [];
	for await (const {name, state} of daytona.list({limit: 1})) listed.push(`${name} ${state}`);
	expect(listed).toEqual(['one started', 'two started']);
});
