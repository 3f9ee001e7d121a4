import {expect, test} from 'vitest';
import {runCli} from '../../../support/cli.ts';
import {logIn} from '../../../support/login.ts';
import {pdfProject} from '../../../support/pdf-project.ts';
import {makeScratch} from '../../../support/scratch.ts';
import {startModel} from '../../../support/scripted-model.ts';

test.for([true, false])('a run on a token that is due refreshes it once (unconfined: %s)', async (unconfined) => {
	const scratch = makeScratch(pdfProject);
	const model = await startModel(() => ({calls: ['pdf']}));
	const login = logIn(scratch, model, {due: true});
	const {json} = await runCli(scratch, model, ['run', '--json'], {env: login.env, unconfined});

	expect(json.arms[0].summary).toMatchObject({rate: 1, errors: 0});
	expect(new Set(model.requests.map(({headers}) => headers.authorization))).toEqual(new Set(['Bearer dummy-access-1']));
	expect([login.refreshes, login.isKept(), model.escapes]).toEqual([['dummy-refresh-0'], true, []]);
});
