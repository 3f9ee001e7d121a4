import {rmSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {readProject} from '../../../src/project/project.ts';
import {planRestore} from '../../../src/project/edit/restore.ts';
import {readFrom, twoSkills} from '../../support/cases.ts';
import {readFiles, skill, wiring, writeFiles, type Files} from '../../support/scratch.ts';

const settings = '.claude/settings.json';
const nudge = {hooks: wiring({UserPromptSubmit: '"$CLAUDE_PROJECT_DIR"/hooks/nudge.sh', Stop: 'true'})};

/** The files at first, and after an edit has been made and the first variant restored. */
function undo(files: Files, edit: Files, removed: readonly string[] = []): Record<'first' | 'restored', Files> {
	const {options, snapshot} = readFrom(files);
	const first = readFiles(options.root);
	for (const name of removed) rmSync(join(options.root, name), {recursive: true});
	writeFiles(options.root, edit);
	planRestore(readProject(options), snapshot, 0).apply();
	return {first, restored: readFiles(options.root)};
}

const unwired = {
	...twoSkills,
	'hooks/nudge.sh': '#!/bin/sh\n',
	'hooks/use-cart.ts': 'export {};',
	[settings]: {hooks: wiring({Stop: 'true'})},
};

test.each<[string, Files, Files, string[]?]>([
	['wiring a script that was already in hooks/', unwired, {[settings]: nudge}],
	["wiring a plugin's script", {...unwired, '.claude-plugin/plugin.json': {name: 'kit'}}, {[settings]: nudge}],
	['adding a hook folder', twoSkills, {'hooks/mine/hooks.json': {hooks: {}}, 'hooks/mine/say.sh': '#!/bin/sh\n'}],
	['adding a skill at the top', {...twoSkills, 'src/app.ts': 'export {};'}, {'SKILL.md': skill('New')}],
	['renaming a lone skill', {'SKILL.md': skill('Old', {name: 'old'})}, {'SKILL.md': skill('New', {name: 'new'})}],
	['moving and editing a skill', twoSkills, {'.claude/skills/pdf/SKILL.md': skill('New')}, ['skills/pdf']],
])('restoring undoes %s, and no more', (_name, files, edit, removed) => {
	const {first, restored} = undo(files, edit, removed);
	expect(restored).toEqual(first);
});

test('restoring a variant in which hooks were switched off does not delete their wiring', () => {
	const {restored} = undo({...unwired, [settings]: {...nudge, disableAllHooks: true}}, {[settings]: nudge});
	expect(restored[settings]).toContain('nudge.sh');
});

test('restoring from before a SKILL.md was put in a folder leaves the files that were there', () => {
	const {options, snapshot} = readFrom({...twoSkills, 'skills/notes/old.md': 'Mine'});
	const [first, madeAt] = [readFiles(options.root), Date.now() + 1];
	writeFiles(options.root, {'skills/notes/SKILL.md': skill('New')});
	planRestore(readProject(options), snapshot, madeAt).apply();
	expect(readFiles(options.root)).toEqual(first);
});
