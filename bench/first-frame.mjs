import {openWorkbench} from './terminal.mjs';
import {ms, race, run, timed} from './timing.mjs';
import {claude, cli, makeProject} from './world.mjs';

export async function timeToText(terminal, text) {
	const drawnAt = await terminal.next(text);
	await terminal.close();
	return drawnAt - terminal.startedAt;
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
	await timed(0, async () => (elapsed = await timeToText(openWorkbench(project), `of ${cases} cases`)));
	return elapsed;
}

export async function firstFrame(rounds) {
	const small = await withResults({cases: 22});
	const large = await withResults({cases: 300, skills: 48, git: true});
	const [title, results, many] = await race(rounds * 5, [
		() => timeToText(openWorkbench(small), 'skillwatch'),
		() => timeToResults(small, 22),
		() => timeToResults(large, 300),
	]);
	const report = (work, time) => console.log(`| ${work} | ${ms(time)} | | | |`);
	report('Start to the title', title);
	report('Start to the panes with their stored results', results);
	report('The same in a git repository with 48 skills and 900 shots', many);
}
