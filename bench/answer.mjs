// The time from a save to a confirmed answer, with default settings, beside the last release.
import {mkdtempSync} from 'node:fs';
import {join} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';
import {costOf, makeBilling} from './billing.mjs';
import {releasedCli} from './release.mjs';
import {openTerminal} from './terminal.mjs';
import {atMost, median, ms, row, run} from './timing.mjs';
import {claude, cli, instantModel, model, skillFile, top, write} from './world.mjs';

const replyMs = 4000;
// A call ends after 4 s. An answer begins when a call would, and has 1,500 tokens at 100 a second.
const slowModel = {delayMs: 3500, streamMs: 500, answer: {parts: 150, dripMs: 100}};
const outputPrice = 5;
const programs = [cli, releasedCli];

const filler =
	'Plans, writes and reviews such work. Use when the user asks how to set it up, measure it or improve it, reports that it does not work as expected, or wants a second opinion on an approach to it, even without naming it.';
const fileOf = (skill) => `.claude/skills/topic${skill}/SKILL.md`;
const describe = (skill, note = '') => skillFile(`All about subject${skill}. ${filler} ${note}`);

function makeProject(skills, cases) {
	const folder = mkdtempSync(join(top, 'project-'));
	for (let skill = 0; skill < skills; skill++) {
		const caseOf = (_, item) =>
			`- prompt: Help with thing${skill}x${item} of subject${skill}\n  expect: topic${skill}\n`;
		write(folder, fileOf(skill), describe(skill));
		write(folder, `cases/topic${skill}.yaml`, Array.from({length: cases}, caseOf).join(''));
	}
	return folder;
}

/** In each skill, one case always fails, and two fail half of the time. Edits of topic0 change that. */
function chooser(seed) {
	let state = seed;
	const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
	return (body) => {
		const [, skill, item] = /thing(\d+)x(\d+)/.exec(body) ?? [];
		if (body.includes('Greedy.') && skill === '23') return 'topic0';
		const place = item < 12 ? (Number(item) + 5 * Number(skill)) % 12 : -1;
		const failing = skill === '0' && body.includes('Swapped.') ? 1 : 0;
		return place === failing || ([2, 3].includes(place) && random() < 0.5) ? undefined : `topic${skill}`;
	};
}

async function withModel(settings, work) {
	Object.assign(model, settings, {outputTokens: 0});
	try {
		return await work();
	} finally {
		Object.assign(model, instantModel);
	}
}

async function twoSaves(program, seed) {
	const project = makeProject(12, 14);
	const billing = makeBilling();
	const spent = () => costOf(billing.total) + outputPrice * model.outputTokens;
	const workbench = openTerminal([program, '--claude', claude], project);
	const save = async (note) => {
		const [start, requests, cost] = [performance.now(), model.requests, spent()];
		write(project, fileOf(0), describe(0, note));
		// The release asks before a save's shots.
		void workbench.next('Plan:', 5000).then(
			() => workbench.type('y'),
			() => {},
		);
		// The answer to the save before is still on screen.
		await sleep(replyMs);
		const replies = ((await workbench.next('Won 1, lost 1 (confirmed)', 600_000)) - start) / replyMs;
		const shots = model.requests - requests;
		for (let seen = -1; seen !== model.requests + model.outputTokens; await sleep(replyMs + 1000))
			seen = model.requests + model.outputTokens;
		return {replies, shots, allShots: model.requests - requests, cost: spent() - cost};
	};
	return withModel({...slowModel, billing, choose: chooser(seed)}, async () => {
		await workbench.next('Nothing is measured yet');
		workbench.type('n');
		// The user edits.
		await sleep(10_000);
		const saves = [await save('Swapped.'), await save('Swapped. Again.')];
		await workbench.close();
		return saves;
	});
}

export async function answer(rounds) {
	const runs = programs.map(() => []);
	for (let round = 1; round <= rounds; round++)
		for (const [index, program] of programs.entries()) runs[index].push(await twoSaves(program, 7919 * round));
	const of = (save, name) => runs.map((own) => median(own.map((saves) => saves[save][name])));
	const report = (work, [own, released], unit, most, digits = 0) => {
		const figures = `${own.toFixed(digits)}, ${released.toFixed(digits)} ${unit}`;
		row(work, figures, `${(released / own).toFixed(2)}× fewer`, own <= (most ?? released), most ? `≤ ${most}` : '≥ 1×');
	};
	report('Save to "Won 1, lost 1 (confirmed)", with an empty store', of(0, 'replies'), 'replies', 6, 1);
	report('The shots sent by then', of(0, 'shots'), 'shots', 100);
	report('The next save', of(1, 'replies'), 'replies', 5, 1);
	for (const [save, name] of ['first', 'next'].entries()) {
		const thousands = of(save, 'cost').map((cost) => cost / 1000);
		report(`Modelled cost of the ${name} save, to its end (${of(save, 'allShots').join(', ')} shots)`, thousands, 'k');
	}
}

export async function tryOnce(rounds) {
	const project = makeProject(12, 14);
	const time = async (program, settings) => {
		const start = performance.now();
		const args = [program, 'try', `Help with thing1x5 at ${start}`, '--claude', claude];
		await withModel({...settings, choose: chooser(1)}, () => run(process.execPath, args, project));
		return performance.now() - start;
	};
	const times = [[], [], []];
	for (let round = 0; round <= rounds; round++) {
		times[0].push(await time(cli, instantModel));
		for (const [index, program] of programs.entries())
			times[index + 1].push(await time(program, {...slowModel, billing: makeBilling()}));
	}
	const [start, own, released] = times.map((all) => median(all.slice(1)));
	const figures = `${ms(own)}, ${ms(replyMs + start)}; the release ${ms(released)}`;
	atMost('`try`, against one reply plus the same with an instant model', figures, own / (replyMs + start), 1.1);
}

export async function gate() {
	const ends = [];
	for (const program of programs) {
		const project = makeProject(40, 12);
		const git = (...args) =>
			run('git', ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', ...args], project);
		for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Add skills']]) await git(...args);
		write(project, fileOf(0), describe(0, 'Greedy.'));
		const args = [program, 'compare', '--against', 'HEAD', '--changed', '--retest', '--claude', claude];
		const [before, settings] = [model.requests, {choose: chooser(7919), answer: {parts: 1, dripMs: 0}}];
		const {exitCode} = await withModel(settings, () => run(process.execPath, args, project));
		ends.push({exitCode, shots: model.requests - before});
	}
	const figures = ends.map(({exitCode, shots}) => `exit ${exitCode} in ${shots} shots`).join(', ');
	const holds = ends[0].exitCode === 1 && ends[0].shots <= 250;
	row("The gate on 480 cases, where an edit takes an unrelated skill's prompts", figures, '', holds, 'exit 1, ≤ 250');
}
