import {setTimeout as sleep} from 'node:timers/promises';
import {execa} from 'execa';
import {claude, env, model, promptOf} from './world.mjs';

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Runs the contenders in turn, round after round, so that drift hits all alike. Returns each one's median. */
export async function race(rounds, contenders) {
	const values = contenders.map(() => []);
	for (let round = 0; round < rounds; round++) {
		for (const [index, contender] of contenders.entries()) values[index].push(await contender());
	}
	return values.map(median);
}

/** A time counts only if the work was done, so the model must have had exactly these requests. */
export async function timed(requests, work) {
	const [before, start] = [model.requests, performance.now()];
	await work();
	const elapsed = performance.now() - start;
	if (model.requests - before !== requests)
		throw new Error(`Expected ${requests} requests, and saw ${model.requests - before}.`);
	return elapsed;
}

export async function until(condition) {
	for (const start = Date.now(); !condition(); await sleep(5)) {
		if (Date.now() - start > 120_000) throw new Error(`Timed out waiting for ${condition}`);
	}
}

export function run(program, args, cwd, options = {}) {
	return execa(program, args, {cwd, env, extendEnv: false, reject: false, ...options});
}

export function freshClaude(cwd, index) {
	const flags =
		'-p --output-format stream-json --verbose --max-turns 1 --model haiku --no-session-persistence --strict-mcp-config --permission-mode dontAsk';
	return run(claude, [...flags.split(' '), '--settings', '{"permissions":{"ask":["*"]}}'], cwd, {
		input: promptOf(index),
	});
}

export const ms = (value) => (value < 1000 ? `${Math.round(value)} ms` : `${(value / 1000).toFixed(2)} s`);

export function row(work, figures, ratio, holds, target) {
	console.log(`| ${work} | ${figures} | ${ratio} | ${target} | ${holds ? 'yes' : 'NO'} |`);
}

export function atMost(work, figures, ratio, limit) {
	row(work, figures, `${ratio.toFixed(2)}×`, ratio <= limit, `≤ ${limit}×`);
}
