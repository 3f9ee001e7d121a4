import {appendFileSync, readdirSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import {timeToText} from './first-frame.mjs';
import {openWorkbench} from './terminal.mjs';
import {atMost, median, ms, race, run, timed} from './timing.mjs';
import {claude, cli, makeProject} from './world.mjs';

export const reportMemory =
	"data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))";

async function growth(rounds, what, projects, args) {
	const peaks = projects.map(() => []);
	const measure = (project, index) => () =>
		timed(0, async () => {
			const {stderr, exitCode} = await run(
				process.execPath,
				['--import', reportMemory, cli, ...args, '--json', '--claude', claude],
				project,
			);
			if (exitCode !== 0) throw new Error(stderr);
			peaks[index].push(Number(/peak (\d+)/.exec(stderr)[1]) / 1024);
		});
	const [small, large] = await race(rounds, projects.map(measure));
	const [less, more] = peaks.map(median);
	atMost(`${what}: time`, `${ms(large)}, ${ms(small)}`, large / small, 10);
	atMost(`${what}: memory`, `${Math.round(more)} MB, ${Math.round(less)} MB`, more / less, 10);
}

// Real shots, repeated under new ids, and a variant for every twenty.
async function withHistory(shots) {
	const project = makeProject({cases: 20});
	await run(process.execPath, [cli, 'run', '--shots', '1', '--claude', claude], project);
	const store = join(project, '.skillwatch');
	const journal = join(store, 'shots', readdirSync(join(store, 'shots'))[0]);
	const taken = readFileSync(journal, 'utf8')
		.split('\n')
		.filter(Boolean)
		.map((line) => JSON.parse(line));
	for (let draw = 1; draw < shots / taken.length; draw++) {
		appendFileSync(
			journal,
			taken
				.map((entry, index) => `${JSON.stringify({...entry, shot: {...entry.shot, id: `${draw}-${index}`, draw}})}\n`)
				.join(''),
		);
		appendFileSync(
			join(store, 'variants.jsonl'),
			`${JSON.stringify({type: 'variant', id: draw.toString(16), at: draw, note: 'history'})}\n`,
		);
	}
	return project;
}

export async function scale(rounds) {
	await growth(
		rounds,
		'`check` of 10,000 cases against 1,000',
		[makeProject({cases: 1000}), makeProject({cases: 10_000})],
		['check'],
	);
	await growth(
		rounds,
		'`check` of 1,000 skills against 100',
		[makeProject({skills: 100}), makeProject({skills: 1000})],
		['check'],
	);
	const stores = [await withHistory(2000), await withHistory(20_000)];
	await growth(rounds, '`run` over 20,000 stored shots against 2,000', stores, ['run']);
	const [old, bare] = await race(
		rounds * 3,
		[stores[1], makeProject({cases: 20})].map((project) => () => timeToText(openWorkbench(project), 'Cases')),
	);
	atMost(
		'Start to the panes, with 20,000 shots and 1,000 variants against none',
		`${ms(old)}, ${ms(bare)}`,
		old / bare,
		1.1,
	);
}
