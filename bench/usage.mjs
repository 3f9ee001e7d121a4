import {mkdtempSync, readdirSync, rmSync} from 'node:fs';
import {join} from 'node:path';
import {reportMemory} from './scale.mjs';
import {writeSessions} from './session-files.mjs';
import {atMost, ms, race, row, run, timed} from './timing.mjs';
import {cli, env, makeProject, top} from './world.mjs';

const gigabyte = 2 ** 30;
const mostMemory = 200;

// A stream takes long to open, so a small file is read whole.
const plainRead = String.raw`
const {createReadStream, readdirSync, readFileSync, statSync} = require('node:fs');
(async () => {
	const folder = process.env.CLAUDE_CONFIG_DIR;
	let lines = 0;
	for (const name of readdirSync(folder, {recursive: true}).filter((one) => one.endsWith('.jsonl'))) {
		const path = folder + '/' + name;
		if (statSync(path).size < 2 ** 19) {
			lines += readFileSync(path, 'utf8').split('\n').length - 1;
			continue;
		}
		let rest = '';
		for await (const chunk of createReadStream(path, 'utf8')) {
			const parts = (rest + chunk).split('\n');
			rest = parts.pop();
			lines += parts.length;
		}
	}
	console.log(lines);
})();`;

async function measure(rounds, project, layout) {
	const folder = mkdtempSync(join(top, 'claude-'));
	const written = writeSessions(folder, project, readdirSync(join(project, '.claude/skills')), layout);
	const node = (...args) => run(process.execPath, args, project, {env: {...env, CLAUDE_CONFIG_DIR: folder}});
	let peak = 0;
	const [time, plain] = await race(rounds, [
		() =>
			timed(0, async () => {
				const {stdout, stderr} = await node('--import', reportMemory, cli, 'usage', '--json');
				const {sessions, skills} = JSON.parse(stdout);
				const calls = skills.reduce((total, {byModel}) => total + byModel, 0);
				if (sessions !== written.sessions || calls !== written.skillCalls)
					throw new Error(`Counted ${sessions} sessions and ${calls} calls in ${JSON.stringify(written)}.`);
				peak = Math.max(peak, Number(/peak (\d+)/.exec(stderr)[1]) / 1024);
			}),
		() =>
			timed(0, async () => {
				const {stdout, stderr} = await node('-e', plainRead);
				if (!(Number(stdout) >= written.records)) throw new Error(`The plain read failed: ${stderr}`);
			}),
	]);
	rmSync(folder, {recursive: true});
	return {...written, time, plain, peak};
}

export async function usage(rounds) {
	const project = makeProject({skills: 50});
	const layouts = [{fileBytes: 2 ** 20}, {fileBytes: 30_000, callsPerPrompt: 3}, {fileBytes: gigabyte}];
	for (const layout of layouts) {
		const {sessions, prompts, time, plain, peak} = await measure(rounds, project, {...layout, bytes: gigabyte});
		const tenth = await measure(rounds, project, {...layout, bytes: gigabyte / 10});
		const files = sessions === 1 ? 'one file' : `${sessions.toLocaleString('en')} files`;
		const work = `\`usage\` of 1 GB in ${files}, ${prompts.toLocaleString('en')} prompts`;
		atMost(`${work}, against a plain read`, `${ms(time)}, ${ms(plain)}`, time / plain, 3);
		atMost('The same, against a tenth of the data', `${ms(time)}, ${ms(tenth.time)}`, time / tenth.time, 10);
		row('The same: peak memory', `${Math.round(peak)} MB`, '', peak < mostMemory, `< ${mostMemory} MB`);
	}
}
