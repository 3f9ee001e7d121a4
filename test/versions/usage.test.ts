import {expect, test} from 'vitest';
import {oldestSupported} from '../../src/agents/claude-code/find-binary.ts';
import {startSessionWriter} from '../support/sessions.ts';
import {checkRealSessions, figuresOf, reportOf} from '../usage/real-sessions.ts';
import {installClaude} from './install.ts';

const timeout = 600_000;

test(`usage reads the sessions of ${oldestSupported}`, {timeout}, async () => {
	const writer = await startSessionWriter(await installClaude(oldestSupported));
	await checkRealSessions(writer);
	expect(writer.model.requests).not.toEqual([]);
});

test('usage counts the uses in sessions of 2.1.84, and does not know what they listed', {timeout}, async () => {
	const writer = await startSessionWriter(await installClaude('2.1.84'));
	const id = await writer.headless('Fill in the tax form [pdf nope]');
	await writer.headless('/charts by month', {args: ['--resume', id]});
	await writer.headless('Hand this over {pdf}', {args: ['--resume', id, '--fork-session']});
	await writer.headless('/research tides');
	await writer.headless('/nope');

	const report = await reportOf(writer);
	expect(figuresOf(report)).toEqual({
		pdf: [1, 0, 1, null, 'used'],
		charts: [0, 1, 0, null, 'used'],
		research: [0, 1, 0, null, 'used'],
		deploy: [0, 0, 0, null, 'unknown'],
		idle: [0, 0, 0, null, 'unknown'],
	});
	expect(report).toMatchObject({sessions: 3, skipped: {unknownRecords: 0, tornLines: 0}});
});
