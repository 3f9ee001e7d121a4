import {expect, test} from 'vitest';
import {Disk} from '../../../src/project/files/disk.ts';
import {makeScratch} from '../../support/scratch.ts';

test('two parsers with the same function name do not share cached results', () => {
	const {project} = makeScratch({file: 'text'});
	const parsers = ['one', 'two'].map((value) => () => ({value, problems: []}));
	const readAll = (disk: Disk) => parsers.map((parser) => disk.parse(`${project}/file`, parser)?.value);
	const first = new Disk(project);

	expect([readAll(first), readAll(new Disk(project, first.memory))]).toEqual([
		['one', 'two'],
		['one', 'two'],
	]);
});

test('a file that one read parses twice is parsed once', () => {
	const {project} = makeScratch({file: 'text'});
	const disk = new Disk(project);
	const parser = () => ({value: {}, problems: []});

	expect(disk.parse(`${project}/file`, parser)?.value).toBe(disk.parse(`${project}/file`, parser)?.value);
});
