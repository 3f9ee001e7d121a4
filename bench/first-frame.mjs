import {join} from 'node:path';
import {build} from 'esbuild';
import {bundleOptions, programOptions, scriptOptions} from '../scripts/bundles.mjs';
import {openTerminal, openWorkbench} from './terminal.mjs';
import {atMost, ms, race, run, timed} from './timing.mjs';
import {claude, cli, makeProject, repository, top} from './world.mjs';

export async function timeToText(terminal, text) {
	const drawnAt = await terminal.next(text);
	await terminal.close();
	return drawnAt - terminal.startedAt;
}

async function buildHelloWorld(name, options) {
	const isModule = options.format === 'esm';
	const [outdir, extension] = [join(top, name), isModule ? '.mjs' : '.cjs'];
	const contents =
		"import {createElement} from 'react'; import {render, Text} from 'ink'; render(createElement(Text, null, 'Hello')); setInterval(() => {}, 1000);";
	await build({
		...options,
		stdin: {contents, resolveDir: repository},
		outdir,
		splitting: isModule,
		outExtension: {'.js': extension},
	});
	return () => timeToText(openTerminal([join(outdir, `stdin${extension}`)], top), 'Hello');
}

async function commitAll(project) {
	const author = ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com'];
	for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'Add skills']])
		await run('git', args, project, {reject: true});
}

/** A project in which every case has its three shots, and the workbench has been open before. */
async function withResults({cases, skills, git}) {
	const project = makeProject({cases, skills});
	if (git) await commitAll(project);
	await timed(cases * 3, () =>
		run(process.execPath, [cli, 'run', '--yes', '--max-cost', '1000', '--claude', claude], project, {reject: true}),
	);
	await timeToResults(project, cases);
	return project;
}

async function timeToResults(project, cases) {
	let elapsed;
	await timed(0, async () => (elapsed = await timeToText(openWorkbench(project), `${cases * 3}/${cases * 3}`)));
	return elapsed;
}

export async function firstFrame(rounds) {
	const small = await withResults({cases: 22});
	const large = await withResults({cases: 300, skills: 48, git: true});
	const [title, results, many, hello, scriptHello, tunedHello] = await race(rounds * 5, [
		() => timeToText(openWorkbench(small), 'skillwatch'),
		() => timeToResults(small, 22),
		() => timeToResults(large, 300),
		await buildHelloWorld('hello', bundleOptions),
		await buildHelloWorld('script-hello', scriptOptions),
		await buildHelloWorld('tuned-hello', programOptions),
	]);
	const report = (work, own, other) =>
		console.log(`| ${work} | ${ms(own)}, ${ms(other)} | ${(own / other).toFixed(2)}× | | |`);
	atMost('Start to first frame, against a bundled Ink hello-world', `${ms(title)}, ${ms(hello)}`, title / hello, 1.5);
	atMost('Start to the panes with their stored results', `${ms(results)}, ${ms(hello)}`, results / hello, 2);
	report('The same, against a hello-world that is a minified script too', results, scriptHello);
	report("The same, against one that also has skillwatch's changes to Ink", results, tunedHello);
	report('Start to the panes in a git repository with 48 skills and 900 shots', many, hello);
}
