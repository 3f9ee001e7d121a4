import {join} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';
import {build} from 'esbuild';
import {bundleOptions} from '../scripts/build.mjs';
import {openTerminal, openWorkbench} from './terminal.mjs';
import {atMost, median, ms, race, until} from './timing.mjs';
import {makeProject, model, repository, top} from './world.mjs';

export async function timeToText(terminal, text) {
	const drawnAt = await terminal.next(text);
	await terminal.close();
	return drawnAt - terminal.startedAt;
}

export async function firstFrame(rounds) {
	const outfile = join(top, 'hello', 'stdin.mjs');
	const contents =
		"import {createElement} from 'react'; import {render, Text} from 'ink'; render(createElement(Text, null, 'Hello')); setInterval(() => {}, 1000);";
	await build({
		...bundleOptions,
		stdin: {contents, resolveDir: repository},
		splitting: true,
		outdir: join(top, 'hello'),
		outExtension: {'.js': '.mjs'},
	});
	const project = makeProject();
	const [own, panes, hello] = await race(rounds * 3, [
		() => timeToText(openWorkbench(project), 'skillwatch'),
		() => timeToText(openWorkbench(project), 'Cases'),
		() => timeToText(openTerminal([outfile], top), 'Hello'),
	]);
	atMost('Start to first frame, against a bundled Ink hello-world', `${ms(own)}, ${ms(hello)}`, own / hello, 1.5);
	console.log(`| Start to the frame with all four panes | ${ms(panes)} | ${(panes / hello).toFixed(2)}× | | |`);
}

async function keyToFrame(cases) {
	const workbench = openWorkbench(makeProject({cases}));
	await workbench.next('watching');
	const before = model.requests;
	workbench.type('a');
	await until(() => model.requests >= before + 8);
	await sleep(500);
	const times = [];
	for (let press = 1; press <= 40; press++) {
		// Down ten rows and up again. Only the row under the cursor is drawn in bold.
		const place = 10 - Math.abs(10 - (press % 20));
		const drawn = workbench.next(`\u001B[1mQuestion number ${place} `);
		const start = performance.now();
		workbench.type((press - 1) % 20 < 10 ? 'j' : 'k');
		times.push((await drawn) - start);
		await sleep(37);
	}
	await workbench.close();
	return median(times);
}

export async function keys(rounds) {
	model.dripMs = 25;
	const [many, few] = await race(rounds, [() => keyToFrame(2000), () => keyToFrame(50)]);
	model.dripMs = 0;
	atMost('Key to frame while 8 shots stream: 2,000 cases against 50', `${ms(many)}, ${ms(few)}`, many / few, 2);
}
