import {execFileSync} from 'node:child_process';
import {readdirSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import type {RunReport} from '../../src/index.ts';
import {environmentFor} from '../support/environment.ts';
import {pdfCases, pdfProject} from '../support/pdf-project.ts';
import {descendantsOf, survivors} from '../support/processes.ts';
import {makeScratch, type Scratch} from '../support/scratch.ts';
import {makeGate, startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {installPackage, resultOf, runScript, startScript} from './consumer.ts';

function commitAll({project}: Scratch, env: Record<string, string>): void {
	const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
	for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'First']])
		execFileSync('git', args, {cwd: project, env, stdio: 'ignore'});
}

test('two calls at once each have their own folder, environment and budget', async () => {
	const [one, two] = [makeScratch(pdfCases(2)), makeScratch(pdfCases(2))];
	installPackage(one, ['@anthropic-ai/claude-code']);
	// No reply comes until both calls have a shot in flight.
	const {hold, release} = makeGate();
	const [first, second, unused] = await Promise.all(
		[0, 1, 2].map(() => startModel(() => ({calls: ['pdf'], hold, usage: {input: 1000, output: 10}}))),
	);
	const options = [
		{cwd: one.project, env: environmentFor(one, first!, {env: {ANTHROPIC_API_KEY: 'dummy-key-one'}}), maxShots: 1},
		{cwd: two.project, env: environmentFor(two, second!, {env: {ANTHROPIC_API_KEY: 'dummy-key-two'}}), maxShots: 2},
	];
	const running = runScript<RunReport[]>(
		one,
		environmentFor(one, unused!),
		`return Promise.all(${JSON.stringify(options)}.map((own) => run({...own, shots: 1, concurrency: 1})));`,
	);
	await Promise.race([running, until(() => first!.open > 0 && second!.open > 0)]);
	release();
	const [capped, whole] = await running;

	expect([first, second, unused].map((model) => model!.requests.map(({headers}) => headers['x-api-key']))).toEqual([
		['dummy-key-one'],
		['dummy-key-two', 'dummy-key-two'],
		[],
	]);
	expect([capped, whole]).toMatchObject([{complete: false, stopped: expect.any(String)}, {complete: true}]);
	expect(capped!.costUsd).toBeGreaterThan(0);
	expect(whole!.costUsd).toBeCloseTo(2 * capped!.costUsd, 8);
	expect([readdirSync(one.tmp), readdirSync(two.tmp)]).toEqual([[], []]);
});

test.for(['run(options)', "compare({...options, against: 'HEAD'})"])(
	'when an aborted %s rejects, no process, folder or listener is left',
	async (call) => {
		const scratch = makeScratch(pdfProject);
		installPackage(scratch, ['@anthropic-ai/claude-code']);
		const model = await startModel(() => ({hold: makeGate().hold}));
		const env = environmentFor(scratch, model);
		commitAll(scratch, env);
		// The script waits after the rejection, so that an exit handler cannot be what cleans up.
		const script = startScript(
			scratch,
			env,
			`const {once} = await import('node:events');
			const controller = new AbortController();
			const listeners = () => ['exit', 'SIGINT', 'SIGTERM'].map((name) => process.listenerCount(name));
			const [before, options] = [listeners(), {shots: 1, signal: controller.signal}];
			process.once('message', () => controller.abort(new Error('Enough')));
			process.send(await failureOf(${call}));
			await once(process, 'message');
			return listeners().map((count, index) => count - before[index]);`,
		);
		await until(() => model.open > 0);
		const started = descendantsOf(script.pid!);
		expect(started).not.toEqual([]);
		expect(readdirSync(scratch.tmp)).not.toEqual([]);

		await script.sendMessage('abort');
		expect(await script.getOneMessage()).toMatchObject({ours: true, code: 'ABORTED', cause: 'Enough'});
		expect([survivors(started), descendantsOf(script.pid!), readdirSync(scratch.tmp)]).toEqual([[], [], []]);
		expect(readdirSync(join(scratch.project, '.git'))).not.toContain('worktrees');

		await script.sendMessage('end');
		expect(await resultOf(script)).toEqual([0, 0, 0]);
	},
);

test('a call that is aborted before its first shot sends nothing, and leaves no folder and no report', async () => {
	const scratch = makeScratch(pdfProject);
	installPackage(scratch, ['@anthropic-ai/claude-code']);
	const model = await startModel();
	const env = environmentFor(scratch, model);
	commitAll(scratch, env);
	const found = await runScript(
		scratch,
		env,
		`const {readdirSync} = await import('node:fs');
		const found = [];
		for (const [call, options] of [[compare, {against: 'HEAD', junit: 'report.xml'}], [check, {}]]) {
			for (const moment of call === check ? ['start'] : ['at once', 'start', 'plan']) {
				const controller = new AbortController();
				const onEvent = ({type}) => type === moment && controller.abort();
				const failure = failureOf(call({...options, signal: controller.signal, onEvent}));
				if (moment === 'at once') controller.abort();
				found.push([(await failure).code, readdirSync(process.env.TMPDIR)]);
			}
		}
		return found;`,
	);

	expect(found).toEqual(Array.from({length: 4}, () => ['ABORTED', []]));
	expect([model.requests, readdirSync(scratch.tmp)]).toEqual([[], []]);
	expect(readdirSync(scratch.project)).not.toContain('report.xml');
});
