import {rmSync} from 'node:fs';
import {basename, join} from 'node:path';
import {bundleProgram} from '../scripts/bundles.mjs';
import {atMost, freshClaude, ms, race, row, run, timed} from './timing.mjs';
import {claude, cli, env, makeProject, model, promptOf, repository, top, write} from './world.mjs';

export const [cases, shots, atOnce] = [22, 3, 8];
export const total = cases * shots;

export function ours(project, {program = cli, name = 'haiku'} = {}) {
	rmSync(join(project, '.skillwatch'), {recursive: true, force: true});
	const args = [program, 'run', '--fresh', '--model', name, '-j', `${atOnce}`, '--claude', claude];
	return timed(total, () => run(process.execPath, args, project));
}

function freshEach(project) {
	const queue = Array.from({length: total}, (_, index) => index % cases).values();
	const worker = async () => {
		for (const index of queue) await freshClaude(project, index);
	};
	return timed(total, () => Promise.all(Array.from({length: atOnce}, worker)));
}

export function makePlugin() {
	const plugin = makeProject({place: 'skills'});
	write(plugin, '.claude-plugin/plugin.json', '{"name": "bench"}');
	for (let index = 0; index < cases; index++) {
		write(plugin, `evals/case-${index}/prompt.md`, `---\nmax_turns: 1\n---\n${promptOf(index)}\n`);
		write(plugin, `evals/case-${index}/graders/fired.md`, '---\ntype: tool_used\ntool: Skill\n---\n');
	}
	return plugin;
}

export function pluginEval(plugin, name = 'haiku') {
	const flags = `plugin eval . -j ${atOnce} --ablation none --runs ${shots} --model ${name} --trust-plugin --no-publish`;
	// It keeps the temporary folder of each run that hits its turn limit.
	return timed(total, () => run(claude, flags.split(' '), plugin, {env: {...env, TMPDIR: top}}));
}

export async function instant(rounds) {
	const [project, plugin] = [makeProject(), makePlugin()];
	const first = await ours(project);
	const [own, ...others] = await race(rounds, [
		() => ours(project),
		() => freshEach(project),
		() => pluginEval(plugin),
	]);
	for (const [index, name] of ['a fresh `claude -p` a shot', '`claude plugin eval`'].entries()) {
		row(
			`\`run --fresh\`, instant model, against ${name}`,
			`${ms(own)}, ${ms(others[index])}`,
			`${(others[index] / own).toFixed(2)}× faster`,
			others[index] / own >= 5,
			'≥ 5×',
		);
	}
	console.log(`| The same, the first time, with the proof of reuse (one run) | ${ms(first)} | | | |`);
}

// The same program with no request log: claude writes none, and so nothing is read or compared.
async function buildUnverified() {
	const outdir = join(repository, 'dist', 'bench-unverified');
	const contents = 'export class RequestLog { attach(command) { return command; } clear() {} async read() {} }';
	let replaced = false;
	const setup = (bundler) => bundler.onLoad({filter: /verify.request-log\.ts$/}, () => ((replaced = true), {contents}));
	const plugins = [{name: 'no-request-log', setup}];
	const {outputFiles} = await bundleProgram(outdir, plugins);
	if (!replaced) throw new Error('The request log has moved.');
	for (const {path, contents} of outputFiles) write(outdir, basename(path), contents);
	return join(outdir, 'cli.js');
}

export async function verification(rounds) {
	const [project, unverified] = [makeProject(), await buildUnverified()];
	await ours(project);
	const [own, bare] = await race(5 * rounds, [() => ours(project), () => ours(project, {program: unverified})]);
	atMost(
		'`run --fresh`, instant model, against a build that verifies no request',
		`${ms(own)}, ${ms(bare)}`,
		own / bare,
		1.1,
	);
}

export async function slow(rounds) {
	const project = makeProject();
	await ours(project);
	model.delayMs = 2000;
	const floor = Math.ceil(total / atOnce) * model.delayMs;
	const [own] = await race(rounds, [() => ours(project)]);
	model.delayMs = 0;
	atMost('`run --fresh`, the model taking 2 s, against the floor', `${ms(own)}, ${ms(floor)}`, own / floor, 1.15);
}
