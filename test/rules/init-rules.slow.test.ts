import {expect, test} from 'vitest';
import {offerRules} from '../../src/commands/hook/rules.ts';
import {readInstall} from '../../src/commands/hook/hooks.ts';
import {hookSchemas} from '../support/report-schemas.ts';
import {rulesOf} from '../../src/project/hooks/rules-file.ts';
import {draftRules} from '../../src/rules/draft-rules.ts';
import {readFrom} from '../support/cases.ts';
import {runCli, type Finished} from '../support/cli.ts';
import {makeScratch, readFiles, skill, type Files, type Scratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

const file = '.claude/hooks/skill-rules.json';
const project: Files = {
	'.claude/skills/pdf/SKILL.md': skill('Rotate scanned invoices. Use when the user says "tax form".'),
	'.claude/skills/deploy/SKILL.md': skill('Ship it', {'disable-model-invocation': true}),
	'cases/all.yaml': [{prompt: 'A zeppelin permit', expect: 'pdf'}],
};
const hook = async (scratch: Scratch, ...args: string[]): Promise<Finished> =>
	runCli(scratch, await startModel(), ['hook', ...args]);

test('a draft has the name, quoted phrases and distinctive words, and nothing that the skill is not for', () => {
	const {skills} = draftRules([
		{
			name: 'bread-baking',
			text: `Kitchen recipes with sourdough. Use when the user says 'it won't rise,' "don't use yeast" or 'bake [thing].' For cakes, see pastry. Do not use for 'pizza'.`,
		},
		{name: 'pastry', text: 'Kitchen tarts.'},
	]);
	const {keywords, contextPatterns} = skills['bread-baking']?.triggers ?? {};

	expect(keywords).toEqual(['bread baking', 'bread-baking', "it won't rise", "don't use yeast"]);
	expect(contextPatterns).toEqual(expect.arrayContaining(['recipe', 'sourdough']));
	expect(contextPatterns?.join()).not.toMatch(/kitchen|cake|pastry|pizza/);
});

test('init-rules shows its draft, and writes it only after a yes', async () => {
	const scratch = makeScratch(project);
	expect(await hook(scratch, 'init-rules')).toMatchObject({exitCode: 2, stdout: expect.stringContaining('"tax form"')});
	expect(readFiles(scratch.project)[file]).toBeUndefined();

	const {rules} = hookSchemas.initRules.parse((await hook(scratch, 'init-rules', '--yes', '--json')).json);
	expect(JSON.parse(readFiles(scratch.project)[file] ?? '')).toEqual(rules);
	expect(JSON.stringify(rules)).not.toMatch(/deploy|zeppelin/);
	expect((await hook(scratch, 'explain', 'My tax forms')).stdout).toContain('✓ pdf');
});

test('init-rules does not hide or overwrite a rule file, even a broken one', async () => {
	const scratch = makeScratch({...project, '.claude/skills/skill-rules.json': '{'});
	const before = readFiles(scratch.project);
	expect(await hook(scratch, 'init-rules', '--yes')).toMatchObject({
		exitCode: 2,
		stderr: expect.stringContaining('exists already'),
	});
	expect(readFiles(scratch.project)).toEqual(before);
});

test.for([[['explain', 'Hello']], [['install', 'rules', '--yes']]])(
	'with no rules, %j names init-rules',
	async ([args = []]) => {
		expect((await hook(makeScratch(project), ...args)).stderr).toContain('skillwatch hook init-rules');
	},
);

test.for([true, false])('installing rules offers a draft, and follows the answer %s', async (answer) => {
	const {root} = readFrom(project).options;
	const {draft} = readInstall({C: root}, 'rules');
	if (draft) await offerRules(draft, {onEvent() {}, confirm: () => Promise.resolve(answer)});
	expect([draft?.destination.label, file in readFiles(root)]).toEqual([file, answer]);
});

test.for([
	['rules-invalid', {[file]: '{'}],
	['rules-other-format', {[file]: {other: 1}}],
	['rules-not-read', {[file]: {skills: {}}, '.claude/skill-rules.json': {skills: {}}}],
	['rule-part-ignored', {[file]: {skills: {pdf: {priority: 'top'}}}}],
	['rule-pattern-invalid', {[file]: {skills: {pdf: {intentPatterns: ['(']}}}}],
	['rule-skill-unknown', {[file]: {skills: {pdfs: {keywords: ['form']}}}}],
	['rules-invalid', {'.claude-plugin/plugin.json': {name: 'paper'}, 'hooks/skill-rules.json': '{'}],
] as const)('a problem with rules has the id %s', ([id, files]) => {
	const {problems, snapshot, options} = readFrom({...project, ...files});
	expect([...problems, ...(rulesOf(snapshot, options.root)?.problems ?? [])].map((problem) => problem.id)).toEqual([
		id,
	]);
});
