import {expect, onTestFinished, test} from 'vitest';
import type {Installed} from '../../../src/agents/driver/driver.ts';
import {ServerPool} from '../../../src/agents/driver/server-pool.ts';
import {plainStaging} from '../../../src/agents/shared/staged-files.ts';
import {LocalSandbox} from '../../../src/sandbox/local.ts';
import {makeScratch} from '../../support/scratch.ts';
import {startModel} from '../../support/scripted-model.ts';
import {enterEnvironment} from '../../support/session.ts';

test('a shot that needs a new process does not share that of a shot that starts with it', async () => {
	const scratch = makeScratch({});
	enterEnvironment(scratch, await startModel());
	const sandbox = new LocalSandbox(scratch.project, false);
	onTestFinished(() => sandbox.close());
	const setup = {start: async () => ({isAlive: true})};
	const installed = {sandbox, setup, driver: {shotsPerProcess: 4}, settings: {concurrency: 4}} as unknown as Installed;
	const pool = new ServerPool(installed, {model: undefined, isFree: false, lock: ''});

	const [staging, {signal}] = [plainStaging('empty', []), new AbortController()];
	const [usual, alone] = await Promise.all([pool.acquire(staging, signal), pool.acquire(staging, signal, true)]);
	expect([alone.server === usual.server, alone.isReused]).toEqual([false, false]);
});
