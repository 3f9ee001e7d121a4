import {expect, onTestFinished, test} from 'vitest';
import {AcpServer} from '../../../src/agents/gemini/acp-server.ts';
import {LoopbackServer} from '../../../src/agents/shared/loopback-server.ts';
import {LocalSandbox} from '../../../src/sandbox/local.ts';
import {makeScratch} from '../../support/scratch.ts';
import {startModel} from '../../support/scripted-model.ts';
import {enterEnvironment} from '../../support/session.ts';

// It sends telemetry as it starts, and exits after its reply, before the telemetry of that.
const gemini = `
const body = JSON.stringify({resourceLogs: [{scopeLogs: [{logRecords: [{attributes: []}]}]}]});
fetch(process.env.GEMINI_TELEMETRY_OTLP_ENDPOINT + '/v1/logs', {method: 'POST', body});
require('node:readline').createInterface({input: process.stdin}).on('line', (line) => {
	const {id, method} = JSON.parse(line);
	console.log(JSON.stringify({id, result: {sessionId: 'one', models: {currentModelId: 'flash'}, stopReason: 'end_turn'}}));
	if (method === 'session/prompt') process.exit(7);
});`;

test('a shot does not wait for the telemetry of a process that has ended', async () => {
	const scratch = makeScratch({});
	enterEnvironment(scratch, await startModel());
	const [sandbox, loopback] = [new LocalSandbox(scratch.project, false), await LoopbackServer.start()];
	onTestFinished(() => sandbox.close().then(() => loopback.close()));
	const launch = {workspace: await sandbox.open(), model: undefined, loopback};
	const command = {program: process.execPath, args: ['-e', gemini], env: {}, folder: 'project'};
	const server = await new AcpServer(launch, command, []).initialize();

	const asked = server.ask({prompt: 'Hello', signal: new AbortController().signal, onSteps() {}, onThinking() {}});
	await expect(asked).rejects.toThrow('it exited with code 7');
});
