import {cpSync, readdirSync} from 'node:fs';
import {basename, join} from 'node:path';
import {expect, test} from 'vitest';
import {hashOf} from '../../src/core/hash.ts';
import {Store} from '../../src/store/store.ts';
import {makeScratch} from '../support/scratch.ts';

// The fixture represents the stores that users already have. Never rewrite it; a new format gets a new one.
test('a store of format 1 opens whole: variants, names, pin, snapshots and shots', () => {
	const root = makeScratch().project;
	cpSync(new URL('../fixtures/store-v1', import.meta.url), join(root, '.skillwatch'), {recursive: true});
	const store = new Store({root, user: false}, (message) => expect.fail(message));
	const variants = store.variants();

	expect(variants).toMatchObject([
		{label: 'v1', name: 'first', note: 'as found'},
		{label: 'v2', note: 'pdf'},
	]);
	expect(store.pinned).toBe(variants[0]?.id);
	for (const variant of variants) {
		const description = variant.label === 'v1' ? 'Handle papers' : 'Fill in PDF forms';
		const {skills, files, wirings} = store.load(variant);
		expect(skills).toMatchObject([{name: 'pdf', description}]);
		expect(wirings).toMatchObject([{hooks: [{event: 'UserPromptSubmit'}]}]);
		expect(files.map(({content, executable}) => [content.toString(), executable])).toEqual([
			['#!/bin/sh\necho Mind the skills\n', true],
			[`---\ndescription: ${description}\n---\nBody\n`, false],
		]);
	}

	const pools = readdirSync(join(store.folder, 'shots')).map((name) => store.pool(basename(name, '.jsonl')));
	const shots = pools.flatMap((pool) => pool.shots(hashOf('Fill in this PDF form', '')));
	expect(shots.map(({draw}) => draw)).toEqual([0, 1, 0, 1]);
	for (const {hooks} of shots) expect(hooks).toMatchObject([{delivery: 'delivered', text: 'Mind the skills'}]);
	expect(shots.flatMap(({steps}) => steps)).toContainEqual(expect.objectContaining({kind: 'skill', name: 'pdf'}));
	expect(pools.map(({seenIds}) => seenIds.size).sort((a, b) => a - b)).toEqual([0, 2]);
});
