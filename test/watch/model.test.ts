// Seeded sequences of run, cancel, save and halt, with every shot's end under the test's control.
import {setImmediate as tick} from 'node:timers/promises';
import fc from 'fast-check';
import {expect, test} from 'vitest';
import type {Attempt, ShotRequest} from '../../src/core/runner.ts';
import {failedTrace} from '../../src/core/shot.ts';
import {runCases} from '../../src/watch/run-menu.ts';
import {cancelRun, togglePause} from '../../src/watch/runs.ts';
import {reread} from '../../src/watch/saves.ts';
import {viewOf} from '../../src/watch/selectors.ts';
import {attemptOf, cancelledAttempt, fakeAgent} from '../support/fake-agent.ts';
import {makeScratch, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {startWatch} from '../support/watch.ts';
import {describePdf} from '../support/word-project.ts';

const words = ['merge', 'split', 'sign'];
const [shots, concurrency, shotCost, maxCost] = [2, 3, 0.125, 1];
const limit: Attempt = {trace: failedTrace('usage limit'), billable: false, failure: {kind: 'fault', fault: 'limit'}};
const moves = ['run', 'cancel', 'save', 'save', 'limit', 'pause', 'finish', 'finish', 'finish', 'finish'] as const;
const sequences = fc.sample(fc.array(fc.tuple(fc.constantFrom(...moves), fc.nat(7)), {minLength: 60, maxLength: 60}), {
	seed: 15,
	numRuns: 25,
});

// The bits of the number choose the words that the description claims.
function describe(number: number): string {
	return ['Can', ...words.filter((_word, bit) => number & (1 << bit))].join(' ');
}

test.each(sequences.map((sequence, index) => [index, sequence] as const))('sequence %i', async (_index, sequence) => {
	const open: {request: ShotRequest; end: (attempt: Attempt) => void}[] = [];
	const agent = fakeAgent((request) => new Promise((end) => open.push({request, end})));
	const cases = words.map((prompt) => ({prompt, expect: 'pdf'}));
	const scratch = makeScratch({...describePdf(describe(0)), 'cases/all.yaml': cases});
	const {loop} = await startWatch(scratch, await startModel(), {shots, concurrency, maxCost}, {agent});
	// No clock takes part, so no save waits for the next.
	loop.saveDelay.raise = (): void => {};
	const {scheduler, budget, results} = loop.session;
	const answered = new Map<string, number>();
	let paid = 0;

	// A cancelled shot ends late, and may still bring its result.
	const finish = (place: number, fault?: Attempt): void => {
		const [shot] = open.splice(place % Math.max(open.length, 1), 1);
		if (!shot) return;
		const {config, prompt, signal} = shot.request;
		if (fault || (signal.aborted && place % 3 > 0)) return shot.end(fault ?? cancelledAttempt);
		const description = config.staging.skills[0]?.description ?? '';
		answered.set(description + prompt, (answered.get(description + prompt) ?? 0) + 1);
		paid += shotCost;
		shot.end(attemptOf(description.includes(prompt) ? ['pdf'] : [], shotCost));
	};
	const save = (text: string): void => {
		writeFiles(scratch.project, describePdf(text));
		reread(loop, []);
	};
	const checkInvariants = (): void => {
		expect(open.length).toBeLessThanOrEqual(concurrency);
		expect(scheduler.status.active).toHaveLength(open.length);
		expect(budget.spentUsd).toBe(paid);
		expect(paid).toBeLessThanOrEqual(budget.capUsd);
		for (const arm of [loop.state.shown, loop.state.baseline]) {
			const description = arm.snapshot.skills[0]?.description ?? '';
			for (const {item, measured, passed} of results.ofArm(arm, loop.state.cases).results) {
				expect(measured).toBe(answered.get(description + item.prompt) ?? 0);
				expect(passed).toBe(description.includes(item.prompt) ? measured : 0);
			}
		}
	};

	for (const [move, number] of sequence) {
		if (move === 'run') await runCases(loop);
		else if (move === 'cancel') cancelRun(loop);
		else if (move === 'save') save(describe(number));
		else if (move === 'pause') togglePause(loop);
		else finish(number, move === 'limit' ? limit : undefined);
		await tick();
		checkInvariants();
	}

	// Whatever came before, one more save measures every case in both arms.
	save('Can merge at last');
	await tick();
	for (let step = 0; !scheduler.isIdle; step++) {
		expect(step).toBeLessThan(200);
		if (scheduler.status.paused || scheduler.halt) togglePause(loop);
		finish(1);
		await tick();
		checkInvariants();
	}
	const {all, running} = viewOf(loop);
	expect(running).toBeUndefined();
	for (const {diff, pending} of all) {
		expect(pending).toBe(0);
		expect(Math.min(diff?.before.measured ?? 0, diff?.after.measured ?? 0)).toBeGreaterThanOrEqual(shots);
	}
});
