import {expect, test} from 'vitest';
import {CostMeter, ThinkingSpeed} from '../../../../src/agents/claude-code/protocol/cost-meter.ts';

const usage = {input_tokens: 3, cache_creation_input_tokens: 200, cache_read_input_tokens: 1000};
const tokens = {plain: 3, cacheWrite: 200, cacheRead: 1000};

test('input is counted once a reply, also when the result has no count', () => {
	const meter = new CostMeter();
	meter.take({type: 'message_start', message: {usage}}, 0);
	meter.take({type: 'message_delta', usage}, 0);
	expect(meter.inputTokens(undefined)).toEqual(tokens);

	meter.take({type: 'message_start', message: {usage}}, 0);
	meter.take({type: 'message_delta', usage: {input_tokens: 0, output_tokens: 5}}, 0);
	expect(meter.inputTokens(usage)).toEqual({plain: 6, cacheWrite: 400, cacheRead: 2000});
});

test("a reply that was not streamed has the result's count, and one with no count has none", () => {
	expect(new CostMeter().inputTokens(usage)).toEqual(tokens);
	expect(new CostMeter().inputTokens({input_tokens: 0})).toBeUndefined();
});

const prices = {plain: 4, cacheWrite: 5, hourWrite: 8, cacheRead: 0.2, output: 20};

test('each kind of input has its own price', () => {
	const meter = new CostMeter();
	meter.take(
		{type: 'message_start', message: {usage: {...usage, cache_creation: {ephemeral_1h_input_tokens: 150}}}},
		0,
	);
	meter.take({type: 'content_block_start', content_block: {type: 'text'}}, 0);

	expect(meter.usdAt(9000, prices)).toBe(3 * 4 + 50 * 5 + 150 * 8 + 1000 * 0.2);
});

test('hidden thinking counts by its duration, at the speed of earlier replies, until the exact count comes', () => {
	const speed = new ThinkingSpeed();
	const [first, second] = [new CostMeter(speed), new CostMeter(speed)];
	for (const meter of [first, second]) {
		meter.take({type: 'message_start'}, 0);
		meter.take({type: 'content_block_start', content_block: {type: 'thinking'}}, 0);
	}
	// Half a second more is the time that it takes to stop.
	expect(first.usdAt(9500, prices)).toBe(10 * 200 * 20);

	first.take({type: 'message_delta', delta: {stop_reason: 'end_turn'}, usage: {output_tokens: 500}}, 10_000);
	expect(first.usdAt(60_000, prices)).toBe(500 * 20);
	expect(second.usdAt(19_500, prices)).toBe(20 * 50 * 20);
});
