import {readdirSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';
import {openWorkbench} from './terminal.mjs';
import {atMost, freshClaude, median, ms, race, row, until} from './timing.mjs';
import {makeProject, model, skillFile, write} from './world.mjs';

const edited = '.claude/skills/svelte-runes/SKILL.md';

async function untilQuiet(quietMs = 1500) {
	for (let seen = -1; seen !== model.requests; await sleep(quietMs)) seen = model.requests;
}

async function timeToRequest(marker, act) {
	const arrival = new Promise(
		(resolve) => (model.onRequest = (body) => body.includes(marker) && resolve(performance.now())),
	);
	const start = performance.now();
	const [arrivedAt] = await Promise.all([arrival, act()]);
	await untilQuiet();
	return arrivedAt - start;
}

export async function save(rounds) {
	const project = makeProject();
	const workbench = openWorkbench(project);
	await workbench.next('watching');
	await sleep(3000);
	let edit = 0;
	const saveNew = () => timeToRequest(`Edit ${++edit}.`, () => write(project, edited, skillFile(`Edit ${edit}.`)));
	const [own, fresh] = await race(rounds * 3, [
		saveNew,
		() => timeToRequest('Question number', () => freshClaude(project, 0)),
	]);
	atMost('Save to the first request, against a fresh `claude -p`', `${ms(own)}, ${ms(fresh)}`, own / fresh, 0.7);

	const before = model.requests;
	write(project, edited, skillFile(`Edit ${edit - 1}.`));
	await workbench.next('nothing was sent');
	await workbench.close();
	const reopened = openWorkbench(project);
	await reopened.next('of 22 cases');
	await untilQuiet();
	await reopened.close();
	row('Undo, then reopening', `${model.requests - before} requests`, '', model.requests === before, '0');
}

// Linux only: the workbench's own memory, and the number of processes under it.
function footprint(pid) {
	const read = (path) => {
		try {
			return readFileSync(join('/proc', path), 'utf8');
		} catch {
			return '';
		}
	};
	const table = readdirSync('/proc').map((name) => /^(\d+) \((.*)\) \S (\d+)/.exec(read(`${name}/stat`)) ?? []);
	const family = [['', String(pid)]];
	for (const [, member] of family) family.push(...table.filter(([, , , parent]) => parent === member));
	return {
		megabytes: Number(/VmRSS:\s+(\d+)/.exec(read(`${pid}/status`))?.[1]) / 1024,
		processes: family.filter(([, , name]) => name?.startsWith('claude')).length,
	};
}

export async function endurance() {
	const project = makeProject({cases: 4});
	const workbench = openWorkbench(project, '--shots', '2');
	await workbench.next('watching');
	const samples = [];
	for (let edit = 0; edit < 300; edit++) {
		let arrived = false;
		model.onRequest = (body) => (arrived ||= body.includes(`Edit ${edit}.`));
		write(project, edited, skillFile(`Edit ${edit}.`));
		await until(() => arrived);
		samples.push(footprint(workbench.pid));
		// After a save that cancels shots, the next would be held back as an autosave.
		await untilQuiet(250);
	}
	await workbench.close();
	const thirds = [0, 100, 200].map((start) => samples.slice(start, start + 100));
	const memory = thirds.map((third) => median(third.map(({megabytes}) => megabytes)));
	const processes = thirds.map((third) => Math.max(...third.map((sample) => sample.processes)));
	atMost(
		'300 saves: memory in each hundred; the last against the second',
		`${memory.map(Math.round).join(', ')} MB`,
		memory[2] / memory[1],
		1.1,
	);
	atMost('300 saves: most `claude` processes in each hundred', processes.join(', '), processes[2] / processes[1], 1.1);
}
