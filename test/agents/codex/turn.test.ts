import {expect, test} from 'vitest';
import {endOfError, TurnReader} from '../../../src/agents/codex/turn.ts';
import type {ReplyStep} from '../../../src/agents/driver/driver.ts';

function read(...events: [string, object][]) {
	const seen: (readonly ReplyStep[])[] = [];
	const reader = new TurnReader(
		{prompt: 'Hi', onSteps: (steps) => seen.push(steps), onThinking() {}},
		'/work',
		'asked',
	);
	for (const [method, params] of events) reader.read(method, params);
	return {seen, reply: reader.reply};
}

const completed: [string, object] = ['turn/completed', {turn: {status: 'completed'}}];

test('a text grows as one step, and the reply has its model and usage', () => {
	const usage = {inputTokens: 100, cachedInputTokens: 60, cacheWriteInputTokens: 10, outputTokens: 5};
	const {seen, reply} = read(
		['model/rerouted', {toModel: 'served'}],
		['item/agentMessage/delta', {delta: 'O'}],
		['item/agentMessage/delta', {delta: 'K'}],
		['rawResponseItem/completed', {item: {type: 'message', role: 'assistant', content: [{text: 'OK'}]}}],
		['rawResponse/completed', {usage}],
		completed,
	);

	expect(seen).toEqual(['O', 'OK', 'OK'].map((text) => [{kind: 'text', text}]));
	expect(reply).toMatchObject({
		end: 'whole',
		model: 'served',
		usage: {input: {plain: 30, cacheRead: 60, cacheWrite: 10}, output: 5},
	});
});

test('without raw events, or with one in another form, no reply is whole', () => {
	expect(read(['item/agentMessage/delta', {delta: 'OK'}], completed).reply).toMatchObject({end: 'failed'});
	expect(read(['rawResponseItem/completed', {}], ['rawResponse/completed', {}], completed).reply).toMatchObject({
		end: 'failed',
	});
});

test.for<[string, unknown, object]>([
	['{"error":{"message":"bad"}}', 'other', {end: 'failed', status: 400, message: 'bad'}],
	[
		'unexpected status 401 Unauthorized: bad',
		{httpConnectionFailed: {httpStatusCode: 401}},
		{status: 401, message: 'Unauthorized: bad'},
	],
	['rate limit exceeded: Please try again in 3.5s.', 'rateLimitExceeded', {status: 429, retryAfterMs: 3500}],
	['Quota exceeded. Check your plan and billing details.', 'usageLimitExceeded', {status: 429}],
	['stream disconnected before completion: error sending request', 'other', {end: 'failed', status: undefined}],
	['stream disconnected before completion: Transport error', 'other', {end: 'broken'}],
	['Incomplete response returned, reason: max_output_tokens', 'other', {end: 'broken'}],
])('the error %j', ([message, codexErrorInfo, ending]) => {
	expect(endOfError({message, codexErrorInfo}, false)).toMatchObject(ending);
});
