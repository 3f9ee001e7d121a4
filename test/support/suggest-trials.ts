import {mkdirSync, mkdtempSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {dirname, join} from 'node:path';
import {withSkill} from '../../src/commands/authoring/commands.ts';
import {suggest} from '../../src/commands/suggest/suggest.ts';
import {fixOf} from '../../src/commands/suggest/suggestion.ts';
import {commands} from '../../src/commands/table.ts';
import {withEnvironment} from '../../src/platform/environment.ts';
import type {RunEvent} from '../../src/session/host.ts';
import {attemptOf, fakeAgent} from './fake-agent.ts';
import type {World} from './hidden-truth.ts';

// The real `suggest` on a world with known rates, with no process. The benchmark uses this too.

export {makeWorld} from './hidden-truth.ts';

export type SuggestTrial = {
	readonly before: number;
	readonly accuracy: number;
	readonly requests: number;
	readonly planned: number;
	/** What is recommended is over 3 points worse: overall, and for the neighbours. */
	readonly isWorse: boolean;
	readonly harmsNeighbours: boolean;
};

function filesOf({skills, cases}: World): [string, string][] {
	const kindOf = (owner: string): number => ['nobody', 'target'].indexOf(owner);
	const numberIn = (prompt: string): number => Number(/\d+/.exec(prompt)?.[0]);
	// In random order within each kind, and every third is a holdout.
	const mixed = cases.toSorted((a, b) => kindOf(b.owner) - kindOf(a.owner) || numberIn(a.prompt) - numberIn(b.prompt));
	const entries = mixed.map(({owner, prompt}, at) => ({
		prompt,
		...(owner !== 'nobody' && {expect: owner}),
		...(owner !== 'target' && {forbid: 'target'}),
		tags: at % 3 === 1 ? ['holdout'] : [],
	}));
	return [
		...skills.map(({name, description, body}): [string, string] => [
			`.claude/skills/${name}/SKILL.md`,
			`---\ndescription: ${description}\n---\n${body}\n`,
		]),
		['cases/all.json', JSON.stringify(entries)],
	];
}

export async function trySuggest(world: World): Promise<SuggestTrial> {
	const top = mkdtempSync(join(tmpdir(), 'skillwatch-trial-'));
	const cwd = join(top, 'project');
	for (const [path, text] of filesOf(world)) {
		mkdirSync(dirname(join(cwd, path)), {recursive: true});
		writeFileSync(join(cwd, path), text);
	}
	let [requests, planned] = [0, 0];
	const agent = fakeAgent(async ({config, prompt}) => {
		requests++;
		if (!config.task) return attemptOf([world.route(config.staging.skills, prompt) ?? []].flat());
		const attempt = attemptOf([]);
		const transcript = {lastMessage: world.write(prompt) ?? '', calls: [], trace: '', files: {}, created: []};
		return {...attempt, trace: {...attempt.trace, transcript}};
	});
	const onEvent = (event: RunEvent): void => {
		if (event.type === 'plan') planned += event.expectedShots;
	};
	const options = {rounds: commands.suggest.options.parse({}).rounds, candidates: []};
	try {
		const {suggestion} = await withEnvironment({cwd, env: {HOME: top}}, () =>
			withSkill({}, {agent, onEvent}, {name: 'target', cases: 'any'}, (context) => suggest(context, options)),
		);
		const before = world.truth(world.skills[0]!.description);
		const text = fixOf(suggestion)?.descriptions[0]?.description;
		const {accuracy, neighbours} = text === undefined ? before : world.truth(text);
		const [isWorse, harmsNeighbours] = [accuracy < before.accuracy - 0.03, neighbours < before.neighbours - 0.03];
		return {before: before.accuracy, accuracy, requests, planned, isWorse, harmsNeighbours};
	} finally {
		rmSync(top, {recursive: true});
	}
}
