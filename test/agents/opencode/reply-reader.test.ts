import {expect, test} from 'vitest';
import type {Reply, ReplyStep} from '../../../src/agents/driver/driver.ts';
import {readEvent} from '../../../src/agents/opencode/connection.ts';
import {readSystemPrompt} from '../../../src/agents/opencode/loopback.ts';
import {ReplyReader} from '../../../src/agents/opencode/server.ts';

type Line = readonly [type: string, properties: object];

const opening: Line[] = [
	['message.updated', {info: {id: 'reply', role: 'assistant', providerID: 'p', modelID: 'm'}}],
	['request', {}],
];
const retry: Line = ['session.status', {status: {type: 'retry', message: 'Try later'}}];

function part(id: string, fields: object, messageID = 'reply'): Line {
	return ['message.part.updated', {part: {id, sessionID: 's', messageID, ...fields}}];
}

function finish(reason: string, cost = 0): Line {
	const tokens = {input: 1, output: 2, reasoning: 3, cache: {read: 4, write: 5}};
	return part('end', {type: 'step-finish', reason, cost, tokens});
}

function follow(...lines: Line[]): {reply: Reply | undefined; steps: readonly ReplyStep[]} {
	let steps: readonly ReplyStep[] = [];
	const reader = new ReplyReader({onSteps: (now) => (steps = now), onThinking() {}});
	const replies = lines.map(([type, properties]) => {
		const event = readEvent(`skillwatch:${JSON.stringify({type, properties: {sessionID: 's', ...properties}})}`);
		return event && reader.read(event);
	});
	return {reply: replies.at(-1), steps};
}

test('steps come from the reply alone, with the names that the model wrote', () => {
	const call = (tool: string, input: object): object => ({type: 'tool', tool, state: {status: 'running', input}});
	const {steps, reply} = follow(
		...opening,
		part('0', {type: 'text', text: 'The prompt'}, 'question'),
		part('1', {type: 'text', text: ''}),
		['message.part.delta', {partID: '1', delta: 'Look'}],
		part('2', call('skill', {name: 'pdf'})),
		part('3', call('invalid', {tool: 'browse'})),
		finish('tool-calls'),
	);
	expect(steps).toMatchObject([{text: 'Look'}, {kind: 'skill', name: 'pdf'}, {kind: 'tool', name: 'browse'}]);
	expect(reply).toMatchObject({end: 'whole', model: 'p/m'});
});

test('a cost of 0 is left out', () => {
	const usage = {input: {plain: 1, cacheRead: 4, cacheWrite: 5}, output: 5};
	const usages = [0, 0.5].map((cost) => follow(...opening, finish('stop', cost)).reply?.usage);
	expect(usages).toStrictEqual([usage, {...usage, costUsd: 0.5}]);
});

test.for(['length', 'content-filter', 'unknown', 'tool-calls'])('a text that ends with %s is broken', (reason) => {
	expect(follow(...opening, part('1', {type: 'text', text: 'A'}), finish(reason)).reply?.end).toBe('broken');
});

test('the first retry ends the shot, with the status and the wait', () => {
	const answered = (status: number): Line => ['response', {status, retryAfter: '7', retryAfterMs: null}];
	expect(follow(...opening, answered(429), retry).reply).toMatchObject({
		end: 'failed',
		status: 429,
		retryAfterMs: 7000,
	});
	expect(follow(...opening, answered(200), retry).reply).toMatchObject({end: 'broken', message: 'Try later'});
});

test('a reply whose request the plugin did not see does not count', () => {
	expect(follow(...opening.slice(0, 1), finish('stop')).reply?.end).toBe('failed');
});

test('a description may hold lines and tags, and only the location is unescaped', () => {
	const description = 'One &amp;\n</description> <name>two</name>';
	const entry = `  <skill>\n    <name>a</name>\n    <description>${description}</description>\n    <location>/a&amp;b</location>\n  </skill>`;
	const {listing, traits} = readSystemPrompt(`Hello\n<available_skills>\n${entry}\n</available_skills>`);
	expect(listing).toEqual([{name: 'a', description, file: '/a&b'}]);
	expect(traits).toEqual(readSystemPrompt('Hello\n<available_skills>\n</available_skills>').traits);
});
