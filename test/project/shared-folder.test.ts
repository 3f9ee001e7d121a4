import {join} from 'node:path';
import {expect, test} from 'vitest';
import {Disk} from '../../src/project/files/disk.ts';
import {makeWalker} from '../../src/project/files/walk.ts';
import {variantItems} from '../../src/project/trust/items.ts';
import {Store} from '../../src/store/store.ts';
import {readFrom, twoSkills} from '../support/cases.ts';
import {makeScratch, writeFiles} from '../support/scratch.ts';

const secret = 'dummy-key-4f9c2a71';
const entry = (name: string) => ({name, source: './', skills: [`./skills/${name}`]});
const files = {
	...twoSkills,
	'.claude-plugin/marketplace.json': {name: 'office', plugins: [{...entry('pdf'), hooks: './own.json'}, entry('docx')]},
	'own.json': {hooks: {}},
	'agents/helper.md': '---\nmcpServers: {search: {command: serve}}\n---\n',
	'docs/key.txt': secret,
	'.env': 'A=1',
};

test('plugins that share a folder each get its files, apart from what is withheld from that one', () => {
	const {snapshot, leftOut} = readFrom(files);
	const copiesOf = (name: string) => snapshot.files.filter(({origin}) => origin === name);

	expect(copiesOf('own.json').map(({path}) => path)).toEqual(['plugins/docx/own.json']);
	expect(copiesOf('skills/pdf/SKILL.md').map(({path}) => path)).toEqual(['plugins/pdf/skills/pdf/SKILL.md']);
	expect(copiesOf('docs/key.txt')).toHaveLength(2);
	expect(new Set(copiesOf('docs/key.txt').map(({content}) => content)).size).toBe(1);
	expect(leftOut.map(({path}) => path)).toEqual(['.env']);
});

test('each copy of a shared file needs trust, and each is private if it holds a credential', () => {
	const {snapshot, options} = readFrom(files);
	const store = new Store(options, () => {}, [secret]);
	const stored = store.load(store.record(snapshot, ''));

	expect(stored.files.filter((file) => file.private).map(({path}) => path)).toEqual([
		'plugins/docx/docs/key.txt',
		'plugins/pdf/docs/key.txt',
	]);
	for (const variant of [snapshot, stored])
		expect(variantItems(options.root, variant).map(({file}) => file)).toEqual(['agents/helper.md', 'agents/helper.md']);
});

test('a repeated walk reads a folder once, and only when it is not skipped', () => {
	const {project} = makeScratch({'a/one': '', 'b/two': ''});
	const disk = new Disk(project);
	const walker = makeWalker(disk, project);
	const without = (name: string) => walker((path) => path === join(project, name)).map(({path}) => disk.name(path));

	expect(without('b')).toEqual(['a/one']);
	expect(disk.touched).not.toContain(join(project, 'b'));
	writeFiles(project, {'a/later': ''});
	expect(without('c')).toEqual(['a/one', 'b/two']);
});
