import {expect, test} from 'vitest';
import {readContextFiles} from '../../src/agents/claude-code/staging/context.ts';
import {stageArm} from '../../src/agents/claude-code/staging/stage-variant.ts';
import {stageSkillsOnly} from '../../src/agents/shared/stage-skills-only.ts';
import {originsKey} from '../../src/core/snapshot.ts';
import type {Staging} from '../../src/core/staging.ts';
import {Store} from '../../src/store/store.ts';
import {readFrom} from '../support/cases.ts';
import {readFiles, skill, wiring} from '../support/scratch.ts';

const files = {
	'.claude/agents/helper.md': 'Helps',
	'.claude/commands/ship.md': 'Ships',
	'.claude/hooks/hint.sh': 'echo hint',
	'.claude/skills/pdf/SKILL.md': skill('Edit PDFs'),
	'.claude/skills/pdf/check.sh': 'echo check',
	'plugins/docs/skills/docx/SKILL.md': skill('Edit Word files'),
	'tools/more.sh': 'echo more',
	'.claude/settings.json': {
		effortLevel: 'low',
		hooks: wiring({UserPromptSubmit: 'sh .claude/skills/pdf/check.sh; sh tools/more.sh'}),
	},
};

const paths = [
	['plugins/docs/.claude-plugin/plugin.json', 'plugins/docs/.claude-plugin/plugin.json'],
	['plugins/docs/skills/docx/SKILL.md', 'plugins/docs/skills/docx/SKILL.md'],
	['agents/helper.md', 'project/.claude/agents/helper.md'],
	['commands/ship.md', 'project/.claude/commands/ship.md'],
	['config/hooks/hint.sh', 'project/.claude/hooks/hint.sh'],
	['skills/pdf/SKILL.md', 'project/.claude/skills/pdf/SKILL.md'],
	['skills/pdf/check.sh', 'project/.claude/skills/pdf/check.sh'],
	['project/tools/more.sh', 'project/tools/more.sh'],
];
const logical = paths.map(([path]) => path);
const inSandbox = paths.map(([, path = '']) => path);

test("a variant has logical paths, and Claude Code's staging maps them to its sandbox", () => {
	const project = readFrom(files);
	const staging = stageArm(project.snapshot, 'project', readContextFiles(project, 'clean', 1));

	expect(project.snapshot.files.map(({path}) => path)).toEqual(logical);
	expect(staging.files.map(({path}) => path).sort()).toEqual([...inSandbox, 'project/.claude/settings.json'].sort());
	expect(staging.skills.find(({name}) => name === 'pdf')?.staged).toBe('project/.claude/skills/pdf/SKILL.md');
});

test('a manifest is written in format 1, and loads with logical paths', () => {
	const {options, snapshot} = readFrom(files);
	const store = new Store(options, (message) => expect.fail(message));
	const variant = store.record(snapshot, '');

	expect(JSON.parse(readFiles(store.folder)[`blobs/${snapshot.id}.json`] ?? '')).toMatchObject({
		files: inSandbox.map((path) => ({path})),
		hookPaths: expect.arrayContaining(['project/.claude/hooks/hint.sh']),
	});
	expect(store.load(variant)).toEqual({...snapshot, distribution: undefined, drifted: []});
});

test('staging only the skills gives the same files and keys as Claude Code without hooks', () => {
	const project = readFrom(files);
	const inputs = [{path: 'project/form.pdf', hash: 'abc', executable: false, read: () => Buffer.from('PDF')}];
	const summary = ({id, hookKey, skills, files: staged}: Staging) => ({
		id,
		hookKey,
		skills,
		files: staged.map(({path, read}) => [path, read().toString()]),
	});
	const context = {...readContextFiles(project, 'clean', 1), files: inputs};

	expect(summary(stageSkillsOnly(project.snapshot, inputs))).toEqual(
		summary(stageArm(project.snapshot, 'none', context)),
	);
});

test('moving a skill keeps the id and changes the origins key, and editing it does the reverse', () => {
	const {snapshot} = readFrom({'skills/pdf/SKILL.md': skill('Edit PDFs')});
	const moved = readFrom({'.claude/skills/pdf/SKILL.md': skill('Edit PDFs')}).snapshot;
	const edited = readFrom({'skills/pdf/SKILL.md': skill('Fill in PDFs')}).snapshot;

	expect([moved.id === snapshot.id, originsKey(moved) === originsKey(snapshot)]).toEqual([true, false]);
	expect([edited.id === snapshot.id, originsKey(edited) === originsKey(snapshot)]).toEqual([false, true]);
});

test("plugins that share the root as their source hold its other files, and not each other's skills", () => {
	const plugins = ['pdf', 'zip'].map((name) => ({name, source: './', skills: [`./${name}`], strict: false}));
	const {snapshot} = readFrom({
		'.claude-plugin/marketplace.json': JSON.stringify({name: 'tools', plugins}),
		'pdf/SKILL.md': skill('Can merge'),
		'zip/SKILL.md': skill('Can pack'),
		'zip/notes.md': 'Notes',
		'scripts/shared.sh': 'true',
	});
	const paths = snapshot.files.map(({path}) => path).filter((path) => path.startsWith('plugins/pdf/'));

	expect(paths).toContain('plugins/pdf/scripts/shared.sh');
	expect(paths.filter((path) => path.includes('/zip/'))).toEqual([]);
});

const catalog = {
	'packages/catalog/skills/web/forms/SKILL.md': skill('Can fill'),
	'packages/catalog/skills/data/sums/SKILL.md': skill('Can sum'),
};

test('a plugin with no skills does not hide those that are deeper down', () => {
	const {snapshot} = readFrom({...catalog, 'plugins/server/.claude-plugin/plugin.json': '{"name": "server"}'});
	expect(snapshot.skills.map(({name}) => name).sort()).toEqual(['forms', 'sums']);
});

test('skills that are left out are named by the folder that -C would take', () => {
	const {leftOut} = readFrom({...catalog, 'skills/pdf/SKILL.md': skill('Can merge')});
	expect(leftOut).toEqual([{path: 'packages/catalog', why: '2 skills outside the usual places; point -C at it'}]);
});
