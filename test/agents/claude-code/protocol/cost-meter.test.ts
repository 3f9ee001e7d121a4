import {expect, test} from 'vitest';
import {CostMeter} from '../../../../src/agents/claude-code/protocol/cost-meter.ts';

const usage = {input_tokens: 3, cache_creation_input_tokens: 200, cache_read_input_tokens: 1000};
const tokens = {plain: 3, cacheWrite: 200, cacheRead: 1000};

test('input is counted once a reply, also when the result has no count', () => {
	const meter = new CostMeter();
	meter.take({type: 'message_start', message: {usage}});
	meter.take({type: 'message_delta', usage});
	expect(meter.inputTokens(undefined)).toEqual(tokens);

	meter.take({type: 'message_start', message: {usage}});
	meter.take({type: 'message_delta', usage: {input_tokens: 0, output_tokens: 5}});
	expect(meter.inputTokens(usage)).toEqual({plain: 6, cacheWrite: 400, cacheRead: 2000});
});

test("a reply that was not streamed has the result's count, and one with no count has none", () => {
	expect(new CostMeter().inputTokens(usage)).toEqual(tokens);
	expect(new CostMeter().inputTokens({input_tokens: 0})).toBeUndefined();
});
