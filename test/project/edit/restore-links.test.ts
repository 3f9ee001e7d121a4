import {chmodSync, readFileSync, rmSync, statSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {expect, test} from 'vitest';
import {planRestore, type Restore} from '../../../src/project/edit/restore.ts';
import {readProject} from '../../../src/project/project.ts';
import {listRestore} from '../../../src/watch/variants.ts';
import {readFrom} from '../../support/cases.ts';
import {link, readTree} from '../../support/links.ts';
import {skill, wiring, writeFiles, type Files} from '../../support/scratch.ts';

const pdf = '.claude/skills/pdf';
const settings = '.claude/settings.json';
const shared: Files = {
	'a/SKILL.md': skill('A'),
	'a/notes.md': 'Notes of A',
	'b/SKILL.md': skill('B'),
	'b/more/notes.md': 'Notes of B',
	'skills/pdf/SKILL.md': skill('Shared PDF'),
	'skills/xlsx/SKILL.md': skill('Shared sheets'),
	'hooks/say.sh': '#!/bin/sh\necho shared\n',
	'settings.json': {permissions: {deny: ['Bash']}, hooks: wiring({UserPromptSubmit: 'echo shared'})},
};

/** Text that starts with an arrow is a link, in which "@" stands for the shared folder. Null removes. */
type Layout = Readonly<Record<string, string | object | null>>;

function setUp(first: Layout, {user = false} = {}) {
	const options = {...readFrom({'skills/docx/SKILL.md': skill('Word')}).options, user};
	const {root} = options;
	const outside = join(dirname(root), 'shared');
	const top = user ? join(dirname(root), 'home') : root;
	writeFiles(outside, shared);
	writeFiles(join(root, 'vendor'), shared);
	const lay = (layout: Layout): void => {
		for (const [name, value] of Object.entries(layout)) {
			if (value === null) rmSync(join(top, name), {recursive: true});
			else if (typeof value === 'string' && value.startsWith('→ '))
				link(top, name, value.slice(2).replace('@', outside));
			else writeFiles(top, {[name]: value});
		}
	};
	lay(first);
	const {snapshot} = readProject(options);
	const plan = (target = snapshot, madeAt = 0, secrets: string[] = []): Restore =>
		planRestore(readProject(options), target, madeAt, secrets);
	const rows = (restore: Restore): string[] =>
		listRestore(restore, root).map((row) => row.replaceAll(outside, '@').replace(/ +/, ' '));
	return {root, top, outside, options, snapshot, lay, plan, rows};
}

const real: Layout = {[`${pdf}/SKILL.md`]: skill('Own'), [`${pdf}/notes.md`]: 'Own notes'};
const pairs: [string, Layout, Layout][] = [
	['a linked skill folder is added', {}, {[pdf]: '→ @/a'}],
	['a relative link is added', {}, {[pdf]: '→ ../../../shared/a'}],
	['a link into the project is added', {}, {[pdf]: '→ ../../vendor/a'}],
	['a linked SKILL.md is added', {}, {[`${pdf}/SKILL.md`]: '→ @/a/SKILL.md'}],
	['a linked folder is added inside a skill', real, {[`${pdf}/more`]: '→ @/b/more'}],
	['a linked skills folder is added', {}, {'.claude/skills': '→ @/skills'}],
	['a linked .claude is added', {}, {'.claude': '→ @'}],
	['a linked hook script is added', {}, {'.claude/hooks/say.sh': '→ @/hooks/say.sh'}],
	['linked settings are added', {}, {[settings]: '→ @/settings.json'}],
	['a link is re-pointed', {[pdf]: '→ @/a'}, {[pdf]: '→ @/b'}],
	['a link is re-pointed inside the project', {[pdf]: '→ ../../vendor/a'}, {[pdf]: '→ ../../vendor/b'}],
	['a linked file is re-pointed', {[`${pdf}/SKILL.md`]: '→ @/a/SKILL.md'}, {[`${pdf}/SKILL.md`]: '→ @/b/SKILL.md'}],
	['the second link of a chain is re-pointed', {[pdf]: '→ ../../hop', hop: '→ @/a'}, {hop: '→ @/b'}],
	['a link is removed', {[pdf]: '→ @/a'}, {[pdf]: null}],
	['a link becomes a real folder', {[pdf]: '→ @/a'}, {[pdf]: null, ...real}],
	['a link is made to dangle', {[pdf]: '→ @/a'}, {[pdf]: '→ @/nowhere'}],
	['a link is made to loop', {[pdf]: '→ @/a'}, {[pdf]: '→ pdf'}],
	['a real folder becomes a link', real, {[pdf]: '→ @/b'}],
	['a real folder becomes a dangling link', real, {[pdf]: '→ @/nowhere'}],
	['a real file becomes a link', real, {[`${pdf}/SKILL.md`]: '→ @/b/SKILL.md'}],
	['a real skills folder becomes a link', real, {'.claude/skills': '→ @/skills'}],
	['a file behind a link inside the project is edited', {[pdf]: '→ ../../vendor/a'}, {'vendor/a/SKILL.md': skill('C')}],
];

test.each(pairs)('when %s, restoring goes back and forth, and changes nothing outside', (name, first, second) => {
	const {root, outside, options, lay, plan} = setUp(first);
	const [before, behind] = [readTree(root), readTree(outside)];
	lay(second);
	const [after, edited] = [readTree(root), readProject(options).snapshot];

	plan().apply();
	expect(readTree(root)).toEqual(before);
	plan(edited).apply();
	expect(readProject(options).snapshot.id).toBe(edited.id);
	// A link that leads nowhere is no part of a variant.
	if (/dangl|loop/.test(name)) delete after[pdf];
	expect(readTree(root)).toEqual(after);
	expect(readTree(outside)).toEqual(behind);
});

test.each(pairs.slice(0, -1))('when %s, a variant with no record of links is restored too', (_name, first, second) => {
	const {root, outside, options, snapshot, lay, plan} = setUp(first);
	const behind = [readTree(outside), readTree(join(root, 'vendor'))];
	lay(second);

	plan({...snapshot, symlinks: undefined}).apply();
	expect(readProject(options).snapshot.id).toBe(snapshot.id);
	expect([readTree(outside), readTree(join(root, 'vendor'))]).toEqual(behind);
});

test('with no record of links, one that is older than the variant stays', () => {
	const {root, snapshot, lay, plan, rows} = setUp({[pdf]: '→ ../../vendor/a'});
	lay({'vendor/a/SKILL.md': skill('Edited'), '.claude/skills/new': '→ @/b'});
	const restore = plan({...snapshot, symlinks: undefined}, Date.now() + 60_000);

	expect(rows(restore)).toEqual(['unlink .claude/skills/new → @/b', 'write vendor/a/SKILL.md']);
	restore.apply();
	expect(readTree(root)).toMatchObject({[pdf]: '→ ../../vendor/a', 'vendor/a/SKILL.md': skill('A')});
});

test('files that were edited, added or removed behind an unchanged link are left, and named by their real paths', () => {
	const {lay, plan, rows} = setUp({[pdf]: '→ @/a'});
	lay({[`${pdf}/SKILL.md`]: skill('Edited'), [`${pdf}/new.md`]: 'New', [`${pdf}/notes.md`]: null});

	expect(rows(plan())).toEqual(
		['new.md', 'SKILL.md', 'notes.md'].map((name) => `leave @/a/${name} (outside the project, behind a link)`),
	);
});

test('a link comes back without its old target being overwritten, even inside the project', () => {
	const {root, lay, plan, rows} = setUp({[pdf]: '→ ../../vendor/a'});
	lay({[pdf]: '→ @/b', 'vendor/a/SKILL.md': skill('Edited unseen')});

	expect(rows(plan())).toEqual([
		`relink ${pdf} → ../../vendor/a (now @/b)`,
		'leave vendor/a/SKILL.md (what is there now is in no variant)',
	]);
	plan().apply();
	expect(readTree(root)['vendor/a/SKILL.md']).toBe(skill('Edited unseen'));
});

test('where the target of a link is gone, the files are written in its place', () => {
	const {root, outside, plan} = setUp({[pdf]: '→ @/a'});
	rmSync(join(outside, 'a'), {recursive: true});
	plan().apply();

	expect(readTree(join(root, '.claude/skills'))).toEqual({'pdf/SKILL.md': skill('A'), 'pdf/notes.md': 'Notes of A'});
	expect(readTree(outside)).not.toHaveProperty(['a/SKILL.md']);
});

test('a folder that has files that belong to no variant is not replaced by a link', () => {
	const {root, lay, plan} = setUp({[pdf]: '→ @/a'});
	lay({[pdf]: null, [`${pdf}/SKILL.md`]: skill('Own'), [`${pdf}/evals/mine.txt`]: 'Mine'});
	plan().apply();

	expect(readTree(join(root, pdf))).toEqual({
		'SKILL.md': skill('A'),
		'notes.md': 'Notes of A',
		'evals/mine.txt': 'Mine',
	});
});

test('settings that take the place of a link keep the other keys and the mode', () => {
	const own = {hooks: wiring({UserPromptSubmit: 'echo own'})};
	const {root, outside, lay, plan} = setUp({[settings]: own});
	const behind = readTree(outside);
	chmodSync(join(outside, 'settings.json'), 0o600);
	lay({[settings]: '→ @/settings.json'});
	plan().apply();

	expect(JSON.parse(readFileSync(join(root, settings), 'utf8'))).toEqual({...own, permissions: {deny: ['Bash']}});
	expect(statSync(join(root, settings)).mode & 0o777).toBe(0o600);
	expect(readTree(outside)).toEqual(behind);
});

test('a link that only came along with a newly wired script stays', () => {
	const {root, lay, plan} = setUp({tools: '→ @/hooks', [settings]: '{}'});
	lay({[settings]: {hooks: wiring({UserPromptSubmit: '"$CLAUDE_PROJECT_DIR"/tools/say.sh'})}});
	plan().apply();

	expect(readTree(root)).toMatchObject({
		tools: expect.stringMatching(/^→/),
		[settings]: expect.not.stringContaining('say'),
	});
});

test.each<[string, Layout, Layout, Layout]>([
	['re-pointed', {}, {[pdf]: '→ @/a'}, {[pdf]: '→ @/b'}],
	['replaced by a folder', {}, {[pdf]: '→ @/a'}, {[pdf]: null, ...real}],
	['put in the place of a folder with the same files', {}, {[`${pdf}/SKILL.md`]: skill('A')}, {[pdf]: '→ @/a'}],
	['put where a file is to be written', real, {[pdf]: null}, {[pdf]: '→ @/hooks'}],
])('a link that is %s between the question and the yes stops the restore', (_name, first, second, meanwhile) => {
	const {root, lay, plan} = setUp(first);
	lay(second);
	const restore = plan();
	lay(meanwhile);
	const before = readTree(dirname(root));

	expect(restore.apply).toThrow(/changed since it was read, so nothing was restored/);
	expect(readTree(dirname(root))).toEqual(before);
});

test('with --user, personal skills are restored by their real paths, and a link among them is only unlinked', () => {
	const {top, outside, lay, plan, rows} = setUp(
		{'.claude': '→ dotfiles', 'dotfiles/skills/own/SKILL.md': skill('Own')},
		{user: true},
	);
	const [before, behind] = [readTree(top), readTree(outside)];
	lay({[pdf]: '→ @/a', '.claude/skills/own/SKILL.md': skill('Edited')});

	expect(rows(plan())).toEqual([
		`unlink ${top}/dotfiles/skills/pdf → @/a (outside the project)`,
		`write ${top}/dotfiles/skills/own/SKILL.md (outside the project)`,
	]);
	plan().apply();
	expect([readTree(top), readTree(outside)]).toEqual([before, behind]);
});

test('private files, and settings values with a credential, are never written or removed', () => {
	const key = 'key-in-use-0123';
	const {root, snapshot, lay, plan, rows} = setUp({
		...real,
		'.gitignore': '*.env\n',
		[`${pdf}/edited.env`]: 'A=1',
		[`${pdf}/removed.env`]: 'B=1',
		[`${pdf}/config.json`]: '{}',
	});
	const changes = {
		[`${pdf}/edited.env`]: 'A=2',
		[`${pdf}/added.env`]: 'C=2',
		[`${pdf}/config.json`]: `{"key": "${key}"}`,
		[settings]: JSON.stringify({hooks: wiring({UserPromptSubmit: `echo ${key}`})}),
	};
	lay({...changes, [`${pdf}/removed.env`]: null, [`${pdf}/SKILL.md`]: skill('Edited')});
	const restore = plan(snapshot, 0, [key]);
	restore.apply();

	expect(rows(restore).filter((row) => row.includes('git ignores it'))).toHaveLength(5);
	expect(readTree(root)).toMatchObject({...changes, ...real});
	expect(readTree(root)).not.toHaveProperty([`${pdf}/removed.env`]);
});
