import {expect, test} from 'vitest';
import {startSessionWriter} from '../support/sessions.ts';
import {checkRealSessions} from './real-sessions.ts';

test('counts typed prompts, commands, a rewind, a subagent, a compaction and a fork that claude recorded', async () => {
	const writer = await startSessionWriter();
	await checkRealSessions(writer);
	expect(writer.model.escapes).toEqual([]);
});
