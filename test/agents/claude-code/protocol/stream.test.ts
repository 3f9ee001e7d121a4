import fc from 'fast-check';
import {expect, test} from 'vitest';
import {conclude} from '../../../../src/agents/claude-code/protocol/conclude.ts';
import {parseRecord, type StreamRecord} from '../../../../src/agents/claude-code/protocol/records.ts';
import {StepReader} from '../../../../src/agents/claude-code/protocol/steps.ts';
import {traceSchema} from '../../../../src/core/shot.ts';
import {splitLines} from '../../../../src/platform/process-tree.ts';

const text = fc.string({unit: 'binary', maxLength: 8});
// Mostly what claude would send, and now and then anything at all.
const mostly = (usual: fc.Arbitrary<unknown>): fc.Arbitrary<unknown> =>
	fc.oneof({weight: 12, arbitrary: usual}, {weight: 1, arbitrary: fc.jsonValue({maxDepth: 2})});
const one = (...values: unknown[]): fc.Arbitrary<unknown> => mostly(fc.constantFrom(...values));

const block = fc.record({
	type: one('text', 'tool_use', 'tool_result'),
	id: one('a', 'b'),
	tool_use_id: one('a', 'b'),
	name: one('Skill', 'Read'),
	text,
	input: mostly(fc.record({skill: text})),
	content: one('<tool_use_error>Unknown skill', 'Denied'),
});
const record = fc.record({
	type: one('assistant', 'user', 'stream_event', 'system', 'result'),
	subtype: one('init', 'hook_started', 'hook_response', 'api_retry', 'informational', 'success', 'error_max_turns'),
	message: mostly(fc.record({model: one('id', '<synthetic>'), content: fc.array(block, {maxLength: 3})})),
	event: mostly(fc.record({type: one('message_start', 'content_block_delta'), delta: fc.record({text})})),
	error: one(undefined, undefined, undefined, 'rate_limit'),
	hook_event: one('UserPromptSubmit', 'SessionStart'),
	stdout: fc.oneof(text, fc.json({maxDepth: 2})),
	exit_code: one(0, 1, 2),
	num_turns: one(0, 1),
});
const line = fc.oneof(
	{weight: 8, arbitrary: record.map((value) => Buffer.from(JSON.stringify(value)))},
	{weight: 1, arbitrary: fc.uint8Array().map((bytes) => Buffer.from(bytes))},
);

function read(chunks: readonly Buffer[]): {lines: string[]; attempt: ReturnType<typeof conclude>} {
	const lines: string[] = [];
	const splitter = splitLines((whole) => lines.push(whole));
	for (const chunk of chunks) splitter.push(chunk);
	splitter.end();
	const records = lines.flatMap((whole): StreamRecord | [] => parseRecord(whole) ?? []);
	const reader = new StepReader();
	for (const taken of records) reader.take(taken, 0);
	const result = records.find((taken) => taken.type === 'result');
	const exchange = {records, steps: reader.steps, model: reader.model, result, latencyMs: 0, costUsd: 0};
	return {lines, attempt: conclude({...exchange, ended: undefined}, {hooks: [], invalidHooks: []})};
}

test('any stream gives a well-formed trace, the same however it is cut into chunks', () => {
	const ends = new Set<string>();
	const property = fc.property(fc.array(line), fc.integer({min: 1, max: 40}), fc.nat(3), (lines, size, lost) => {
		const whole = Buffer.concat(lines.flatMap((bytes) => [bytes, Buffer.from('\n')]));
		const stream = whole.subarray(0, Math.max(0, whole.length - lost));
		const chunks = Array.from({length: Math.ceil(stream.length / size)}, (_, index) =>
			stream.subarray(index * size, (index + 1) * size),
		);
		const atOnce = read([stream]);

		expect(read(chunks)).toEqual(atOnce);
		ends.add(traceSchema.parse(atOnce.attempt.trace).end);
	});
	fc.assert(property, {seed: 1, numRuns: 500});
	expect([...ends]).toEqual(expect.arrayContaining(['answered', 'failed']));
});
