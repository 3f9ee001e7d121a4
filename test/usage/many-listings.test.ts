import {setFlagsFromString} from 'node:v8';
import {runInNewContext} from 'node:vm';
import {expect, test} from 'vitest';
import {Counts} from '../../src/commands/usage/counts.ts';
import type {Turn} from '../../src/commands/usage/turns.ts';

function heapMegabytes(): number {
	setFlagsFromString('--expose-gc');
	runInNewContext('gc()');
	return process.memoryUsage().heapUsed / 2 ** 20;
}

function turnOf(session: string, listed: ReadonlySet<string>): Turn {
	const context = {prompts: 0, loaded: new Set<string>(), listed};
	const origin = {id: '', at: '', cwd: '', session, version: undefined, isHeadless: false};
	return {input: {kind: 'prompt', text: 'Hello'}, origin, before: context, context, calls: [], saw: new Set(['reply'])};
}

test('sessions that each list other skills are counted once each, and their listings do not stay in memory', () => {
	const names = Array.from({length: 200}, (_, index) => `plugin:skill-number-${index}`);
	const counts = new Counts(() => undefined);
	const before = heapMegabytes();
	// Each session comes twice, as in a fork, and the bits of its number say which of the first skills it lists.
	for (let turn = 0; turn < 2 * 4096; turn++) {
		const number = turn % 4096;
		const listed = names.filter((_name, index) => index >= 12 || (number >> index) & 1);
		counts.addTurn(turnOf(`session ${number}`, new Set(listed)), 'file');
	}

	expect(heapMegabytes() - before).toBeLessThan(8);
	const offers = new Map(counts.totals(names).skills.map(({name, offeredIn}) => [name, offeredIn]));
	expect(names.map((name) => offers.get(name))).toEqual(names.map((_name, index) => (index < 12 ? 2048 : 4096)));
});
