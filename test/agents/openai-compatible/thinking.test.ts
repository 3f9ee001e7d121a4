import {once} from 'node:events';
import {createServer} from 'node:http';
import type {AddressInfo} from 'node:net';
import {expect, onTestFinished, test} from 'vitest';
import {runCases} from '../../../src/watch/run-menu.ts';
import {makeScratch} from '../../support/scratch.ts';
import {startModel} from '../../support/scripted-model.ts';
import {startWatch} from '../../support/watch.ts';
import {describePdf, merge} from '../../support/word-project.ts';

const key = 'key-of-the-endpoint';

/** A server that streams these deltas, and then the answer "No." */
async function serve(deltas: readonly object[]): Promise<string> {
	const chunks = [...deltas.map((delta) => ({delta})), {delta: {content: 'No.'}, finish_reason: 'stop'}];
	const body = chunks.map((choice) => `data: ${JSON.stringify({model: 'small', choices: [choice]})}\n\n`).join('');
	const server = createServer((_request, response) =>
		response.setHeader('content-type', 'text/event-stream').end(body),
	);
	await once(server.listen(0, '127.0.0.1'), 'listening');
	onTestFinished(() => server.close().closeAllConnections());
	return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}

test.for<[string, object[], string | undefined]>([
	['reasoning_content', [{reasoning_content: 'I know '}, {reasoning_content: key}], 'I know [redacted]'],
	['both fields', [{reasoning: 'Easy', reasoning_content: 'Easy'}, {reasoning: '.'}], 'Easy.'],
	['tags', [{content: '<think>Easy'}, {content: '.</think>\n'}], 'Easy.'],
	['a closing tag alone', [{content: 'Easy.\n</think>\n'}], 'Easy.'],
	['empty tags, and a field of another shape', [{content: '<think>\n</think>', reasoning: {}}], undefined],
])('thinking is kept apart from the answer: %s', async ([, deltas, thinking]) => {
	const scratch = makeScratch({...describePdf('Can merge'), 'cases/all.yaml': [merge]});
	const flags = {endpoint: await serve(deltas), model: 'small'};
	const {loop, idle, row} = await startWatch(scratch, await startModel(), flags, {env: {SKILLWATCH_ENDPOINT_KEY: key}});
	await runCases(loop);
	await idle();

	const shot = row(merge.prompt).result.shots[0]?.shot;
	expect(shot?.thinking).toBe(thinking);
	expect(shot?.steps).toMatchObject([{kind: 'text', text: 'No.'}]);
});
