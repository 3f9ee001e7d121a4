import {setTimeout as sleep} from 'node:timers/promises';
import {openWorkbench} from './terminal.mjs';
import {atMost, median, ms, race, until} from './timing.mjs';
import {makeProject, instantModel, model} from './world.mjs';

/** The median time from a key in the Cases pane to its frame, at rest and then while 8 shots stream. */
async function keyToFrame(cases, isStreaming) {
	const workbench = openWorkbench(makeProject({cases}), '-j', '8', '--decide-after', '120');
	await workbench.next('watching');
	const before = model.requests;
	if (isStreaming) {
		const asked = workbench.next('same as');
		workbench.type('r');
		workbench.type(await asked.then(() => 'y'));
		await until(() => model.requests >= before + 8);
	}
	workbench.type('\t');
	await sleep(2000);
	const times = [];
	for (let press = 1; press <= 60; press++) {
		// Down ten rows and up again. Only the row under the cursor is drawn in bold.
		const place = 10 - Math.abs(10 - (press % 20));
		const drawn = workbench.next(`\u001B[1mQuestion number ${place} `);
		const start = performance.now();
		workbench.type((press - 1) % 20 < 10 ? 'j' : 'k');
		times.push((await drawn) - start);
		// Quick and slow typing, so that some keys meet a frame of the stream.
		await sleep([37, 150, 310][press % 3]);
	}
	await workbench.close();
	return median(times);
}

export async function keys(rounds) {
	Object.assign(model, {choose: () => undefined, answer: {parts: 10_000, dripMs: 25}});
	const [many, idle, few] = await race(rounds, [
		() => keyToFrame(2000, true),
		() => keyToFrame(2000, false),
		() => keyToFrame(50, true),
	]);
	Object.assign(model, instantModel);
	atMost(
		'Key to frame on 2,000 cases: while 8 shots stream, against idle',
		`${ms(many)}, ${ms(idle)}`,
		many / idle,
		1.5,
	);
	atMost('Key to frame while 8 shots stream: 2,000 cases against 50', `${ms(many)}, ${ms(few)}`, many / few, 2);
}
