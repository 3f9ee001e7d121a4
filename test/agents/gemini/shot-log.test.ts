import {expect, test} from 'vitest';
import {RequestLog, type LogRecord} from '../../../src/agents/gemini/request.ts';

function systemWith(description: string, root = '/stage'): string {
	const file = `${root}/project/.agents/skills/pdf/SKILL.md`;
	return `Rules\n  <skill>\n    <name>pdf</name>\n    <description>${description}</description>\n    <location>${file}</location>\n  </skill>\n`;
}

function request(system = systemWith('Can merge'), root = '/stage', day = 'Monday'): LogRecord[] {
	const context = `Today's date is ${day}\nThe project's temporary directory is: ${root}/home/.gemini/tmp/project`;
	const contents = [{role: 'user', parts: [{text: context}, {text: 'Merge'}]}];
	return [
		{'event.name': 'gemini_cli.api_request', role: 'main', request_text: JSON.stringify(contents)},
		{
			'event.name': 'gen_ai.client.inference.operation.details',
			'gen_ai.system_instructions': JSON.stringify([{content: system}]),
		},
	];
}

function response(chunk: object, more: LogRecord = {}): LogRecord {
	return {'event.name': 'gemini_cli.api_response', role: 'main', response_text: JSON.stringify([chunk]), ...more};
}

function failure(body: object, status: number): LogRecord {
	return {'event.name': 'gemini_cli.api_error', error: JSON.stringify({error: body}), status_code: status};
}

function logOf(...records: LogRecord[]): RequestLog {
	const log = new RequestLog();
	for (const record of records) log.add(record);
	return log;
}

const stop = {candidates: [{finishReason: 'STOP'}]};

test('a description keeps its line breaks and tags', () => {
	const description = 'Has <name>tags</name> and\n</description> lines';
	expect(logOf(...request(systemWith(description))).sent?.listing).toMatchObject([{name: 'pdf', description}]);
});

test('traits do not depend on the folder, the day or the listing, but on all other text', () => {
	const {traits} = logOf(...request()).sent ?? {};
	expect(logOf(...request(systemWith('Other', '/other'), '/other', 'Friday')).sent?.traits).toEqual(traits);
	expect(logOf(...request(`${systemWith('Can merge')}More`)).sent?.traits).not.toEqual(traits);
});

test('a system prompt that telemetry has cut verifies nothing', () => {
	expect(logOf(...request(systemWith('a'.repeat(200_000)))).sent).toBeUndefined();
});

test('cached tokens are told apart, and thinking counts as output', () => {
	const counts = {
		input_token_count: 100,
		cached_content_token_count: 60,
		output_token_count: 5,
		thoughts_token_count: 7,
	};
	expect(logOf(...request(), response(stop, counts)).conclude(true)).toMatchObject({
		end: 'whole',
		usage: {input: {plain: 40, cacheRead: 60}, output: 12},
	});
});

test.for([
	['did not show the reply', request()],
	['second request', [...request(), ...request(), response(stop)]],
	['blocked the prompt (OTHER)', [...request(), response({promptFeedback: {blockReason: 'OTHER'}})]],
] as const)('a reply is broken: %s', ([message, records]) => {
	expect(logOf(...records).conclude(false)).toMatchObject({end: 'broken', message: expect.stringContaining(message)});
});

test("an error has its status, its innermost message and the API's wait", () => {
	const message = JSON.stringify({error: {message: 'Slow down', details: [{retryDelay: '2.5s'}]}}, null, 2);
	expect(logOf(failure({message}, 429)).conclude(false)).toMatchObject({
		end: 'failed',
		status: 429,
		message: 'Slow down',
		retryAfterMs: 2500,
	});
});

test('a daily quota is named', () => {
	const body = {message: 'Too many', details: [{violations: [{quotaId: 'RequestsPerDayPerProject'}]}]};
	expect(logOf(failure(body, 429)).conclude(false)).toMatchObject({message: 'daily quota: Too many'});
});
