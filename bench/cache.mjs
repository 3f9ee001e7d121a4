// Modelled costs: the scripted model bills each real request by the documented rules of the prompt cache.
import {atOnce, cases, makePlugin, ours, pluginEval, total} from './batch.mjs';
import {costOf, floorOf, makeBilling} from './billing.mjs';
import {atMost, median, ms, row} from './timing.mjs';
import {makeProject, model, promptOf, skillFile, write} from './world.mjs';

const skills = 20;
// At Haiku's price, a wait for the cache saves too little to be worth its time.
const name = 'sonnet';
const reply = {delayMs: 1500, streamMs: 500};
const tokens = (value) => `${Math.round(value / 1000)}k`;

// Beside the example's four skills. Descriptions are of a usual length, since the listing is much of what is paid for.
function describeSkills(folder, place) {
	for (let index = 4; index < skills; index++) {
		const description = `Plans, writes and reviews work on topic ${index}. Use when the user asks how to set up, measure or improve topic ${index}, reports that it does not work as expected, or wants a second opinion on an approach to it, even without naming it. For neighbouring subjects, see topic ${index - 1}.`;
		write(folder, `${place}/topic-${index}/SKILL.md`, skillFile(description));
	}
	return folder;
}

// Each run starts with an empty cache.
async function billed(work) {
	const billing = makeBilling();
	Object.assign(model, {...reply, billing});
	const time = await work();
	Object.assign(model, {delayMs: 0, streamMs: 0, billing: undefined});
	return {time, cost: costOf(billing.total), floor: floorOf(billing.bodies)};
}

export async function cache(rounds) {
	const project = describeSkills(makeProject(), '.claude/skills');
	const plugin = describeSkills(makePlugin(), 'skills');
	const caseOf = (index) => `- prompt: ${promptOf(index)}\n  expect: topic-${4 + (index % (skills - 4))}\n`;
	write(project, 'cases/all.yaml', Array.from({length: cases}, (_, index) => caseOf(index)).join(''));
	await ours(project, {name});

	const [own, peer] = [[], []];
	for (let round = 0; round < rounds; round++) {
		own.push(await billed(() => ours(project, {name})));
		peer.push(await billed(() => pluginEval(plugin, name)));
	}
	const [cost, floor, time] = ['cost', 'floor', 'time'].map((key) => median(own.map((run) => run[key])));
	const peerCost = median(peer.map((run) => run.cost));
	const modelTime = (Math.ceil(total / atOnce) + 1) * (reply.delayMs + reply.streamMs);
	atMost(
		`Modelled input cost, ${skills} skills, against the same requests one by one`,
		`${tokens(cost)}, ${tokens(floor)}`,
		cost / floor,
		1.1,
	);
	row(
		'Modelled input cost, against `claude plugin eval`',
		`${tokens(cost)}, ${tokens(peerCost)}`,
		`${(peerCost / cost).toFixed(2)}× cheaper`,
		peerCost / cost >= 2.3,
		'≥ 2.3×',
	);
	atMost("The time of that run, against the model's own", `${ms(time)}, ${ms(modelTime)}`, time / modelTime, 1.1);
}
