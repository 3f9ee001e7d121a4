import {expect, test} from 'vitest';
import type {Agent} from '../../src/agents/agent.ts';
import {ablate} from '../../src/commands/authoring/ablate.ts';
import {withSkill} from '../../src/commands/authoring/commands.ts';
import {hashOf} from '../../src/core/hash.ts';
import {sum} from '../../src/core/lists.ts';
import type {Flags, Host} from '../../src/session/host.ts';
import {attemptOf, fakeAgent} from '../support/fake-agent.ts';
import {callWith, startProject} from '../support/planning.ts';
import {skill} from '../support/scratch.ts';

// SEEDS=10 prints means over more runs.
const seeds = Array.from({length: Number(process.env.SEEDS ?? 2)}, (_, seed) => seed);
const file = '.claude/skills/tea/SKILL.md';
const tea = {name: 'tea', cases: 'some' as const};
const ablateOn = (flags: Flags, host: Host) => withSkill(flags, host, tea, ablate);
const many = <Item>(length: number, make: (index: number) => Item) => Array.from({length}, (_, index) => make(index));

/** `chance` is how often the skill fires on a prompt under a description. */
function seededAgent(seed: number, chance: (prompt: string, description: string) => number): Agent {
	return fakeAgent(async ({config, prompt, sampleIndex}) => {
		const description = config.staging.skills[0]?.description ?? '';
		const draw = Number.parseInt(hashOf(seed, prompt, description, sampleIndex).slice(0, 8), 16) / 2 ** 32;
		return attemptOf(draw < chance(prompt, description) ? ['tea'] : []);
	});
}

// Of 20 cases, half always pass, a fifth never do, and the rest are in between. Two clauses each win two cases.
function ablationChance(prompt: string, description: string): number {
	const index = Number(prompt.split(' ')[1]);
	if (index < 4) return description.includes(`topic ${index % 2}`) ? 0.97 : 0.03;
	return index < 10 ? 0.97 : index < 14 ? 0.03 : 0.3 + 0.08 * (index - 14);
}

async function ablations(retest: boolean) {
	const description = many(8, (index) => `Use for topic ${index}.`).join(' ');
	const cases = many(20, (index) => ({prompt: `case ${index}`, expect: 'tea'}));
	const total = {shots: 0, planned: 0, falseCases: 0, trueCases: 0, falseClauses: 0};
	for (const seed of seeds) {
		const {flags} = await startProject({[file]: skill(description), 'cases/all.yaml': cases});
		const {result, shots, plans} = await callWith(
			ablateOn,
			{...flags, retest, maxCost: 1000},
			seededAgent(seed, ablationChance),
		);
		const moved = result.clauses.flatMap(({own}, clause) =>
			[...own.won, ...own.lost].map(
				({item}) => [clause, clause + 2].includes(Number(item.prompt.split(' ')[1])) && clause < 2,
			),
		);
		total.shots += shots;
		total.planned += plans[0]?.expectedShots ?? 0;
		total.trueCases += sum(moved.map(Number));
		total.falseCases += moved.filter((isTrue) => !isTrue).length;
		total.falseClauses += result.clauses.slice(2).filter(({effect}) => effect !== 'idle').length;
	}
	return total;
}

test(
	'ablate with retests takes fewer shots, and names no case that moved by chance',
	{timeout: 900_000},
	async ({annotate}) => {
		const [fixed, retested] = [await ablations(false), await ablations(true)];
		await annotate(JSON.stringify({runs: seeds.length, fixed, retested}));

		expect(retested.shots).toBeLessThan(0.9 * fixed.shots);
		expect(retested.falseCases).toBeLessThan(0.05 * fixed.falseCases);
		expect(retested.trueCases).toBeGreaterThanOrEqual(0.75 * 4 * seeds.length);
	},
);
