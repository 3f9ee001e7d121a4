import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {environmentFor} from '../support/environment.ts';
import {callPdf, pdfProject} from '../support/pdf-project.ts';
import {makeScratch, readFiles, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {installPackage, repository, resultOf, startNode} from './consumer.ts';

const manual = readFileSync(join(repository, 'docs/library.md'), 'utf8');
const examples = [...manual.matchAll(/```ts\n(.*?)```/gs)].map(([, code = '']) => code);

test('importing the package starts nothing, changes nothing, and loads neither Ink nor React', async () => {
	const scratch = makeScratch();
	installPackage(scratch);
	writeFiles(scratch.top, {
		// A loader hook has a thread of its own, so it reports through a file.
		'loader.mjs': `import {appendFileSync} from 'node:fs';
			export function load(url, context, next) {
				if (url.includes('/skillwatch/dist/')) appendFileSync(new URL('loaded.txt', import.meta.url), url + '\\n');
				return next(url, context);
			}`,
		'script.mjs': `import {createHook} from 'node:async_hooks';
			import {register} from 'node:module';
			register('./loader.mjs', import.meta.url);
			const state = () => ({
				listeners: process.eventNames().map((name) => [String(name), process.listenerCount(name)]),
				patched: [process.emit, process.reallyExit].map(String),
				env: {...process.env},
			});
			await import('node:os');
			const [before, started] = [state(), []];
			createHook({init: (id, type) => /Timeout|PROCESS|TCP|FSEVENT|SIGNAL/.test(type) && started.push(type)}).enable();
			const names = Object.keys(await import('skillwatch'));
			process.send({before, after: state(), started, names});`,
	});
	const env = environmentFor(scratch, await startModel());
	const {before, after, started, names} = await resultOf<Record<string, unknown>>(
		startNode(scratch.project, env, [join(scratch.top, 'script.mjs')]),
	);
	const loaded = readFileSync(join(scratch.top, 'loaded.txt'), 'utf8').trim().split('\n');
	const code = loaded.map((url) => readFileSync(new URL(url), 'utf8')).join('\n');
	// The bundler writes the path of each module above its code.
	const bundled = [...code.matchAll(/^\/\/ .*node_modules\/([^/]+)\//gm)].map(([, name]) => name);

	expect(names).toEqual(['SkillwatchError', 'check', 'compare', 'evaluate', 'fit', 'run', 'tryPrompt']);
	expect([after, started]).toEqual([before, []]);
	expect([scratch.project, scratch.home, scratch.tmp].map((folder) => readFiles(folder))).toEqual([{}, {}, {}]);
	expect(bundled).toContain('zod');
	expect(bundled.filter((name) => /^(?:ink|react)/.test(name ?? ''))).toEqual([]);
});

const consumer = `
import {check, compare, evaluate, run, SkillwatchError, tryPrompt} from 'skillwatch';
import type {ErrorCode, RunEvent, RunOptions, RunReport} from 'skillwatch';

const events: RunEvent[] = [];
const tags: readonly string[] = ['smoke'];
const report: RunReport = await run({tag: tags, skill: 'pdf', env: process.env, onEvent: (event) => events.push(event)});
export const rate: number | null | undefined = report.arms[0]?.summary.rate;
export const won: readonly string[] | undefined = (await compare({against: 'main'})).comparisons?.[0]?.won;
export const names: string[] = (await check()).skills.map(({name}) => name);
export const delta: number | null = (await evaluate({runs: 1})).summary.delta;
export const planned: number = (await run({dryRun: true})).expectedUsd;
export const passOn = (options?: RunOptions): Promise<RunReport> => run(options);
export const options: Parameters<typeof run>[0] = {shots: 1};
export const live: boolean = (await check({live: true, yes: true})).costEstimated;
export const codeOf = (error: unknown): ErrorCode | undefined => (error instanceof SkillwatchError ? error.code : undefined);

// @ts-expect-error There is no such option.
await run({maxCots: 1});
// @ts-expect-error A count is a number.
await run({shots: 'three'});
// @ts-expect-error The prompt is required.
await tryPrompt({expect: 'pdf'});
// @ts-expect-error So are the options that hold it.
await tryPrompt();
// @ts-expect-error A plan has no results.
export const arms = (await compare({against: 'main', dryRun: true})).arms;
// @ts-expect-error A rate may be null.
export const certain: number = report.arms[0]!.summary.rate;
`;

test("a strict TypeScript project type-checks against the package, and so do the manual's examples", async () => {
	const scratch = makeScratch();
	installPackage(scratch, ['zod', '@types/node']);
	const compilerOptions = {strict: true, skipLibCheck: false, noEmit: true, module: 'nodenext', target: 'es2022'};
	writeFiles(scratch.project, {
		'package.json': {type: 'module'},
		'tsconfig.json': {compilerOptions: {...compilerOptions, lib: ['es2022'], types: ['node']}},
		'consumer.ts': consumer,
		// The first example is run below.
		...Object.fromEntries(examples.slice(1).map((code, index) => [`example-${index}.ts`, code])),
	});
	const tsc = join(repository, 'node_modules/typescript/bin/tsc');
	const {exitCode, stdout} = await startNode(scratch.project, environmentFor(scratch, await startModel()), [tsc]);

	expect(examples.length).toBeGreaterThan(1);
	expect({exitCode, stdout}).toEqual({exitCode: 0, stdout: ''});
});

test("the manual's Vitest example passes in a project of its own", async () => {
	const scratch = makeScratch({...pdfProject, 'skillwatch.yaml': 'shots: 1', 'skills.test.ts': examples[0] ?? ''});
	installPackage(scratch, ['@anthropic-ai/claude-code', 'vitest']);
	const model = await startModel(callPdf);
	const vitest = join(repository, 'node_modules/vitest/vitest.mjs');
	const {exitCode, stdout} = await startNode(scratch.project, environmentFor(scratch, model), [vitest, 'run']);

	expect([exitCode, stdout]).toEqual([0, expect.stringContaining('1 passed')]);
	expect(model.requests.map(({prompt}) => prompt)).toEqual(['Fill in this PDF form']);
});
