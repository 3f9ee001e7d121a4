// What `suggest` recommends on a model with known rates, and how many requests that takes.
import {fileURLToPath} from 'node:url';
import {build} from 'esbuild';
import {row} from './timing.mjs';

const seeds = Array.from({length: 30}, (_, seed) => seed + 1);
const problems = ['narrow', 'greedy', 'nearly'];

async function loadTrials() {
	const [entry, outfile] = ['../test/support/suggest-trials.ts', '../.cache/suggest-trials.mjs'].map((path) =>
		fileURLToPath(new URL(path, import.meta.url)),
	);
	const banner = {js: "const require = (await import('node:module')).createRequire(import.meta.url);"};
	await build({
		entryPoints: [entry],
		outfile,
		bundle: true,
		platform: 'node',
		format: 'esm',
		packages: 'external',
		banner,
	});
	return import(outfile);
}

export async function suggest() {
	const {makeWorld, trySuggest} = await loadTrials();
	for (const blind of [false, true]) {
		const trials = [];
		for (const problem of problems)
			for (const seed of seeds) trials.push(await trySuggest(makeWorld(problem, seed, {blind})));
		const mean = (pick) => trials.reduce((total, trial) => total + Number(pick(trial)), 0) / trials.length;
		const points = (pick) => Math.round(1000 * mean(pick)) / 10;
		const [before, after, worse, harms] = ['before', 'accuracy', 'isWorse', 'harmsNeighbours'].map((key) =>
			points((trial) => trial[key]),
		);
		const requests = Math.round(mean((trial) => trial.requests));
		const writer = blind ? 'With a writer that edits at random' : 'With the usual writer';
		if (blind) row(`${writer}: runs that recommend a text 3 points worse`, `${worse}%`, '', worse <= 5, '≤ 5%');
		else {
			row('True accuracy of what `suggest` recommends', `${before}% → ${after}%`, '', after >= 93, '≥ 93%');
			row('Its requests', `${requests}`, '', requests <= 170, '≤ 170');
			const near = points(({planned, requests: sent}) => Math.abs(sent / planned - 1) <= 0.25);
			row('Runs whose plan is true within 25%', `${near}%`, '', near >= 80, '≥ 80%');
		}
		row(`${writer}: runs in which neighbours lose over 3 points`, `${harms}%`, '', harms <= 2, '≤ 2%');
	}
}
