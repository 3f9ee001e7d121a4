import {expect, test} from 'vitest';
import {startSessionWriter} from '../support/sessions.ts';
import {checkRealSessions, figuresOf, reportOf} from './real-sessions.ts';
import {writeFiles} from '../support/scratch.ts';

test('counts typed prompts, commands, a rewind, a subagent, a compaction and a fork that claude recorded', async () => {
	const writer = await startSessionWriter();
	await checkRealSessions(writer);
	expect(writer.model.escapes).toEqual([]);
});

test('counts a skill that a subagent preloads, and with --user a forked skill of any project', async () => {
	const writer = await startSessionWriter();
	const agent = '---\nname: general-purpose\ndescription: Helps\nskills: [idle]\n---\nHelp.\n';
	writeFiles(writer.scratch.project, {'.claude/agents/general-purpose.md': agent});
	await writer.headless('Hand this over {pdf}');
	await writer.headless('/research tides');
	await writer.headless('/nope');
	await writer.headless('/cost');

	const all = figuresOf(await reportOf(writer, '--user'));
	expect(Object.keys(all).toSorted()).toEqual(['idle', 'research']);
	// The forked skill runs in the same kind of subagent.
	expect([all.idle?.slice(0, 3), all.research?.slice(0, 3)]).toEqual([
		[0, 0, 2],
		[0, 1, 0],
	]);
});
