import {expect, test} from 'vitest';
import {run, type RunEvent} from '../../src/index.ts';
import {environmentFor} from '../support/environment.ts';
import {pdfProject} from '../support/pdf-project.ts';
import {makeScratch, readFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

test('dryRun resolves to the plan that a real call then reports in its plan event', async () => {
	const [scratch, model] = [makeScratch(pdfProject), await startModel()];
	const options = {cwd: scratch.project, env: environmentFor(scratch, model), shots: 1};
	const {shots, expectedUsd, mostUsd, seconds, dryRun} = await run({...options, dryRun: true, markdown: 'report.md'});
	expect([dryRun, shots, model.requests, readFiles(scratch.project)['report.md']]).toEqual([true, 1, [], undefined]);

	const events: RunEvent[] = [];
	const {costUsd} = await run({...options, onEvent: (event) => events.push(event)});
	expect(events.find(({type}) => type === 'plan')).toMatchObject({shots, expectedUsd, mostUsd, seconds});
	expect(events.at(-1)).toMatchObject({type: 'end', spending: {spentUsd: costUsd}});
});
