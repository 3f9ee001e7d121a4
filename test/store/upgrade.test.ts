import {cpSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {dayMs} from '../../src/core/figures.ts';
import {Store} from '../../src/store/store.ts';
import {runCli} from '../support/cli.ts';
import {makeScratch, readFiles, writeFiles, type Scratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

// Commit ca7e1bb wrote this store with the offline model and Claude Code 2.1.358, confined. Its probes are left out.
// A new packaged version has other fingerprints: move this test to test/versions then, and never rewrite the fixture.
function releasedProject(daysOld: number): Scratch {
	const scratch = makeScratch();
	for (const [from, to] of Object.entries({claude: '.claude', cases: 'cases', store: '.skillwatch'}))
		cpSync(new URL(`../fixtures/released-project/${from}`, import.meta.url), join(scratch.project, to), {
			recursive: true,
		});
	const folder = join(scratch.project, '.skillwatch', 'shots');
	const at = `"at":${Date.now() - daysOld * dayMs}`;
	for (const [name, text] of Object.entries(readFiles(folder)))
		writeFiles(folder, {[name]: text.replaceAll(/"at":\d+/g, at)});
	return scratch;
}

const free = '--model offline --shots 1 --max-shots 0';
const asReleased = '--session headless --context clean';

test('a released store keeps its variants, names and pin, and its commands take no new shot', async () => {
	const [scratch, model] = [releasedProject(13), await startModel()];
	const reports = await Promise.all(
		['compare --against first', 'compare --hooks forced-eval,rules,llm-eval'].map((command) =>
			runCli(scratch, model, `${command} ${free} ${asReleased} --json`.split(' ')),
		),
	);
	expect(reports.map(({json}) => [json.complete, ...json.arms.map(({variant}) => variant)])).toEqual([
		[true, 'v1', 'v2'],
		[true, 'v2', 'v2', 'v2'],
	]);
	const store = new Store({root: scratch.project, user: false}, (message) => expect.fail(message));
	expect(store.variants()).toMatchObject([{label: 'v1', name: 'first', id: store.pinned}, {label: 'v2'}]);
});

test.for([
	[3, '--session interactive'],
	[3, '--session headless --context project --turns 2'],
	[15, asReleased],
] as const)('after %i days and with %s, its shots are earlier results', async ([days, flags]) => {
	const finished = await runCli(releasedProject(days), await startModel(), `run ${free} ${flags} --json`.split(' '));
	expect(finished.json.arms[0]?.summary.measured).toBe(0);
	expect(finished.stderr).toMatch(new RegExp(`3 cases have only earlier results.* passed, ${days} days ago`));
});
