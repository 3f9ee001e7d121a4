import {join} from 'node:path';
import {expect, test} from 'vitest';
import {gradersOf} from '../../../src/commands/eval/evaluation.ts';
import {findSkillFolder} from '../../../src/commands/quiz/subject.ts';
import {readCaseFiles} from '../../../src/project/cases/find-cases.ts';
import {resolveCases} from '../../../src/project/cases/resolve-cases.ts';
import {checkFilters, selectCases, selectSkills} from '../../../src/project/cases/select-cases.ts';
import {Disk} from '../../../src/project/files/disk.ts';
import {outline, readFrom} from '../../support/cases.ts';
import {skill} from '../../support/scratch.ts';

const plugins = {
	'plugins/a/skills/seo-audit/SKILL.md': skill('Audit a site'),
	'plugins/a/skills/seo-links/SKILL.md': skill('Build links'),
	'plugins/b/skills/pdf/SKILL.md': skill('Edit PDFs'),
};
const noFilters = {skill: [], tag: [], skipTag: [], case: []};

function suiteCase(prompt: string, bounds = ''): string {
	return `execution: {prompt: ${prompt}}\ngraders:\n  - {type: tool_used, tool: Skill${bounds}}`;
}

test("a bare Skill grader is about its own plugin's skills, in a shot and in a graded eval", () => {
	const project = readFrom({
		...plugins,
		'plugins/a/evals/one/case.yaml': suiteCase('Audit'),
		'plugins/b/evals/two/case.yaml': suiteCase('Bake', ', min: 0, max: 0'),
	});
	expect(outline(project)).toEqual(['Audit ?a:seo-audit ?a:seo-links', 'Bake -b:pdf']);
	const [grader] = project.cases.flatMap((item) => gradersOf(item, project.options.root).graders);
	const pattern = new RegExp((grader?.type === 'tool_used' && grader.input_match) || '');
	const counted = ['a:seo-audit', 'seo-links', 'b:pdf'].filter((name) => pattern.test(JSON.stringify({skill: name})));
	expect(counted).toEqual(['a:seo-audit', 'seo-links']);
});

test('cases lose the skills of a plugin that is not loaded', () => {
	const list = [
		{prompt: 'Only', expect: 'pdf'},
		{prompt: 'Both', expect: ['pdf', 'seo-audit']},
		{prompt: 'Either', any: ['pdf', 'seo-audit']},
		{prompt: 'Rival', expect: 'seo-audit', forbid: 'pdf'},
		{prompt: 'Against', forbid: 'pdf'},
		{prompt: 'Nothing', expect: 'none'},
	];
	const files = {'cases/a.yaml': list, 'plugins/b/evals/set.json': [{prompt: 'Owned', expected_skill: 'none'}]};
	const project = readFrom({...plugins, ...files});
	const {root} = project.options;
	const written = readCaseFiles(
		new Disk(root),
		Object.keys(files).map((file) => join(root, file)),
		[],
	);
	const {skills} = project.snapshot;
	const {cases, problems} = resolveCases(written, selectSkills(skills, ['a:*']), [], selectSkills(skills, ['b:*']));
	expect(outline({...project, cases})).toEqual([
		'Either ?a:seo-audit',
		'Rival +a:seo-audit',
		'Nothing -a:seo-audit -a:seo-links',
	]);
	expect(problems).toMatchObject([{id: 'cases-left-out', message: expect.stringContaining('4 cases of 7') as string}]);
});

test('--skill takes globs, and --skip-tag leaves cases out', () => {
	const {cases, snapshot} = readFrom({
		...plugins,
		'cases/a.yaml': [
			{prompt: 'Audit', expect: 'seo-audit'},
			{prompt: 'Merge', expect: 'pdf'},
		],
		'plugins/a/skills/seo-links/evals/evals.json': [{prompt: 'Link'}],
	});
	const select = (filters: object): string[] => {
		checkFilters(cases, snapshot.skills, {...noFilters, ...filters});
		return selectCases(cases, snapshot.skills, {...noFilters, ...filters}).map(({prompt}) => prompt);
	};
	expect(select({skill: ['seo-*']})).toEqual(['Audit', 'Link']);
	expect(select({skill: ['b:*', 'SEO-AUDIT']})).toEqual(['Audit', 'Merge']);
	expect(select({skipTag: ['inferred', 'unused']})).toEqual(['Audit', 'Merge']);
	expect(() => select({skill: ['ads-*']})).toThrow('--skill "ads-*" matches no skill');
	expect(() => select({skill: ['seo-links'], skipTag: ['inferred']})).toThrow('--skip-tag inferred leaves out every');
});

test("quiz finds a plugin's skill by either name", () => {
	const {options, snapshot} = readFrom({...plugins, 'plugins/a/skills/pdf/SKILL.md': skill('Print PDFs')});
	const find = (name: string): string => findSkillFolder(name, options.root, snapshot.skills);
	expect(find('seo-audit')).toBe(join(options.root, 'plugins/a/skills/seo-audit'));
	expect(find('b:pdf')).toBe(join(options.root, 'plugins/b/skills/pdf'));
	expect(() => find('pdf')).toThrow('ambiguous');
});
