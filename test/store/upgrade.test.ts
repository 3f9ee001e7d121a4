import {cpSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {Store} from '../../src/store/store.ts';
import {runCli} from '../support/cli.ts';
import {makeScratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

// Commit ca7e1bb wrote this store with the offline model and Claude Code 2.1.358, confined. Its probes are left out.
// A new packaged version has other fingerprints: move this test to test/versions then, and never rewrite the fixture.
test('a released store keeps its variants, names and pin, and its commands take no new shot', async () => {
	const scratch = makeScratch();
	for (const [from, to] of Object.entries({claude: '.claude', cases: 'cases', store: '.skillwatch'}))
		cpSync(new URL(`../fixtures/released-project/${from}`, import.meta.url), join(scratch.project, to), {
			recursive: true,
		});
	const model = await startModel();
	const commands = [
		'compare --against first',
		'compare --hooks forced-eval,rules,llm-eval',
		'run --turns 2 --context project',
	];

	const reports = await Promise.all(
		commands.map((command) =>
			runCli(scratch, model, `${command} --model offline --shots 1 --max-shots 0 --json`.split(' ')),
		),
	);
	expect(reports.map(({json}) => [json.complete, ...json.arms.map(({variant}) => variant)])).toEqual([
		[true, 'v1', 'v2'],
		[true, 'v2', 'v2', 'v2'],
		[true, 'v2'],
	]);
	const store = new Store({root: scratch.project, user: false}, (message) => expect.fail(message));
	expect(store.variants()).toMatchObject([{label: 'v1', name: 'first', id: store.pinned}, {label: 'v2'}]);
});
