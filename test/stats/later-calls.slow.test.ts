import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {pdfProject, positive, runOnce} from '../support/pdf-project.ts';
import {firstShots, outcomes} from '../support/report.ts';
import {makeScratch, skill} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

test('a model that reads first has explored, and with more turns its later call counts', async () => {
	const scratch = makeScratch({...pdfProject, 'notes.txt': 'The form is in the drawer.'});
	const model = await startModel(({turn}) => ({
		calls: [turn === 1 ? {name: 'Read', input: {file_path: 'notes.txt'}} : 'pdf'],
	}));

	expect(outcomes((await runCli(scratch, model, runOnce)).json)).toEqual({[positive.prompt]: 'explored'});
	const {json} = await runCli(scratch, model, [...runOnce, '--turns', '3']);
	expect(firstShots(json)[positive.prompt]).toMatchObject({outcome: 'pass', calls: ['Read', 'Skill(pdf)']});
	expect(JSON.stringify(model.requests.at(-1)?.body.messages)).toContain('The form is in the drawer.');
});

test('a skill that needs consent to load counts as called, and an unknown name as invented', async () => {
	const scratch = makeScratch({
		'.claude/skills/pdf/SKILL.md': skill('Fill in PDF forms', {'allowed-tools': 'Bash'}),
		'cases/all.yaml': ['pdf', 'acrobat'].map((prompt) => ({prompt, expect: 'pdf'})),
	});
	const {json} = await runCli(scratch, await startModel(({prompt}) => ({calls: [prompt]})), runOnce);

	expect(outcomes(json)).toEqual({pdf: 'pass', acrobat: 'invented'});
});
