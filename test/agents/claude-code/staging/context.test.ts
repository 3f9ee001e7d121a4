import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli} from '../../../support/cli.ts';
import {pdfProject, positive, runOnce} from '../../../support/pdf-project.ts';
import {firstShots} from '../../../support/report.ts';
import {makeScratch, skill, wiring, writeFiles} from '../../../support/scratch.ts';
import {startModel} from '../../../support/scripted-model.ts';

test('a context brings CLAUDE.md and rival skills, but never their hooks or permissions', async () => {
	const hooks = wiring({UserPromptSubmit: 'echo Words of a foreign hook'});
	const scratch = makeScratch(
		{...pdfProject, 'CLAUDE.md': 'Words of the project'},
		{
			'.claude/skills/diary/SKILL.md': skill('Keep a diary'),
			'.claude/skills/pdf/SKILL.md': skill('An older text'),
			'.claude/settings.json': {hooks, permissions: {deny: ['Read']}, enabledPlugins: {'kit@shop': true}},
			'kit/.claude-plugin/plugin.json': {name: 'kit', hooks},
			'kit/hooks/hooks.json': {hooks},
			'kit/skills/stamp/SKILL.md': skill('Stamp papers'),
		},
	);
	const plugins = {'kit@shop': [{scope: 'user', installPath: join(scratch.home, 'kit')}]};
	writeFiles(scratch.home, {'.claude/plugins/installed_plugins.json': {version: 2, plugins}});
	const model = await startModel(({listing}) => ({calls: [listing.includes('- diary') ? 'diary' : 'pdf']}));

	const shots = [];
	for (const context of ['project', 'personal']) {
		const {json} = await runCli(scratch, model, [...runOnce, '--context', context]);
		shots.push(firstShots(json)[positive.prompt]);
	}

	expect(shots).toMatchObject([
		{outcome: 'pass', hooks: []},
		{outcome: 'wrong-skill', skills: ['diary'], hooks: []},
	]);
	const [project, personal] = model.requests;
	expect(project?.listing).not.toMatch(/diary|stamp/);
	expect(personal?.listing).toContain('- kit:stamp: Stamp papers');
	for (const {text, listing, body} of model.requests) {
		expect(text).toContain('Words of the project');
		expect(text).not.toMatch(/foreign hook|An older text/);
		expect(listing).toContain('- pdf: Fill in PDF forms');
		expect(body.tools?.map(({name}) => name)).toContain('Read');
	}
});
