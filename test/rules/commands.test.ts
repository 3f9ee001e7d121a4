import {expect, test} from 'vitest';
import {checkReport, problemsOf} from '../support/check-report.ts';
import {runCli} from '../support/cli.ts';
import {pdfProject} from '../support/pdf-project.ts';
import {makeScratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

const pdf = {keywords: ['form'], keywordPatterns: ['fill('], pathPatterns: ['**/*.pdf']};
const files = {...pdfProject, '.claude/skills/skill-rules.json': {skills: {pdf, pdfs: {keywords: ['form']}}}};

test('check names a bad pattern and a rule for a missing skill, each at its line', async () => {
	const problems = problemsOf(checkReport(await runCli(makeScratch(files), await startModel(), ['check', '--json'])));

	expect(problems).toContainEqual(
		expect.stringMatching(/skill-rules.json:8: pdf: the pattern "fill\(" does not compile/),
	);
	expect(problems).toContainEqual(
		expect.stringMatching(/skill-rules.json:14: a rule names "pdfs".*Did you mean "pdf"/),
	);
});

test('explain shows the parts of a score, with --file for an edited file', async () => {
	const {stdout} = await runCli(makeScratch(files), await startModel(), [
		'hook',
		'explain',
		'The form',
		'--file',
		'in/a.pdf',
	]);

	expect(stdout).toMatch(/✓ pdf {2}6.*\n.*\+2 keyword "form"\n.*\+4 edited file in\/a.pdf[^]*pdfs.*no such skill/);
});
