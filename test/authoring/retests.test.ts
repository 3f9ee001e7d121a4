import {expect, test} from 'vitest';
import type {Agent} from '../../src/agents/agent.ts';
import {ablate} from '../../src/commands/authoring/ablate.ts';
import {withSkill} from '../../src/commands/authoring/commands.ts';
import {suggest} from '../../src/commands/authoring/suggest.ts';
import {hashOf} from '../../src/core/hash.ts';
import {sum} from '../../src/core/lists.ts';
import type {Flags, Host} from '../../src/session/host.ts';
import {attemptOf, fakeAgent} from '../support/fake-agent.ts';
import {callWith, replyOf, startProject} from '../support/planning.ts';
import {skill} from '../support/scratch.ts';

// SEEDS=10 gives the figures in docs/authoring.md.
const seeds = Array.from({length: Number(process.env.SEEDS ?? 2)}, (_, seed) => seed);
const file = '.claude/skills/tea/SKILL.md';
const tea = {name: 'tea', needsCases: true};
const ablateOn = (flags: Flags, host: Host) => withSkill(flags, host, tea, ablate);
const suggestOn = (flags: Flags, host: Host) => withSkill(flags, host, tea, (context) => suggest(context, 1));
const many = <Item>(length: number, make: (index: number) => Item) => Array.from({length}, (_, index) => make(index));

/** `chance` is how often the skill fires on a prompt under a description. */
function seededAgent(seed: number, chance: (prompt: string, description: string) => number, rewrite = ''): Agent {
	return fakeAgent(async ({config, prompt, sampleIndex}) => {
		if (config.task) return replyOf(JSON.stringify({descriptions: [rewrite]}), 0);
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

/** The rewrite wins every training case. Of the seven holdouts it wins `won` and loses `lost`, and two are noisy. */
async function suggestions(retest: boolean, won: number, lost: number) {
	const cases = [
		...many(4, (index) => ({prompt: `train ${index}`, expect: 'tea'})),
		{prompt: 'other', expect: 'none'},
		...many(7, (index) => ({prompt: `held ${index}`, expect: 'tea', tags: ['holdout']})),
	];
	const chance = (prompt: string, description: string): number => {
		const [isNew, index] = [description === 'New text', Number(prompt.split(' ')[1])];
		if (!prompt.startsWith('held')) return prompt !== 'other' && (isNew || index === 0) ? 1 : 0;
		if (index < won + lost) return isNew === index < won ? 0.97 : 0.03;
		return index < 5 ? 0.97 : 0.5;
	};
	const total = {shots: 0, recommended: 0};
	for (const seed of seeds) {
		const {flags} = await startProject({[file]: skill('Old text'), 'cases/all.yaml': cases});
		const {result, shots} = await callWith(
			suggestOn,
			{...flags, retest, maxCost: 1000},
			seededAgent(seed, chance, 'New text'),
		);
		total.shots += shots;
		total.recommended += Number(result.recommended !== undefined);
	}
	return total;
}

test.for([
	{won: 2, lost: 0, least: 0.9, most: 1},
	{won: 0, lost: 0, least: 0, most: 0.05},
	{won: 2, lost: 1, least: 0, most: 0.15},
	{won: 4, lost: 0, least: 0.9, most: 1},
])(
	'suggest settles a holdout of $won won and $lost lost',
	{timeout: 900_000},
	async ({won, lost, least, most}, {annotate}) => {
		const [fixed, retested] = [await suggestions(false, won, lost), await suggestions(true, won, lost)];
		await annotate(JSON.stringify({runs: seeds.length, fixed, retested}));

		expect(retested.shots).toBeLessThan(1.5 * fixed.shots);
		expect(retested.recommended / seeds.length).toBeGreaterThanOrEqual(least);
		expect(retested.recommended / seeds.length).toBeLessThanOrEqual(most);
	},
);
