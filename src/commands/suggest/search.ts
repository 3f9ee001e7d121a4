import type {Case} from '../../core/case.ts';
import {groupBy, unique} from '../../core/lists.ts';
import {oneLine} from '../../core/text.ts';
import {Unfinished} from '../../engine/consult.ts';
import {present} from '../../report/text/words.ts';
import {takerOf} from '../../stats/compare.ts';
import {type AuthoringContext, hasWriter, isOwn} from '../authoring/context.ts';
import {Workflow} from '../authoring/workflow.ts';
import {wording, directiveOf, pairOf, routingOf, hooksOf, type FixCandidate} from './candidates.ts';
import {Race, type Entrant, wordingOf} from './race.ts';
import {rewrite, rewriteRival} from './rewrite.ts';

// Which candidates enter the race, and when it ends.

/** What the steps of one `suggest` share. */
export type Search = AuthoringContext & {
	readonly workflow: Workflow;
	readonly race: Race;
	/** Says why a part was left out. */
	readonly note: (text: string) => void;
	/** Starts a step, before which the standings may have changed. */
	readonly begin: (step: string) => void;
};

export type SearchOptions = {readonly candidates: readonly string[]; readonly rounds: number};

// Wording is not enough while the best text misses this share of the skill's cases.
const mostMissed = 0.2;
// A less intrusive fix is about as good as the best within this share of them.
const aboutAsGood = 0.1;

/** The best, and the one that is furthest from the current text, which may be the better one to go on from. */
function bestAndFurthest({race, skill}: Search, [best, ...others]: readonly Entrant[]): Entrant[] {
	const kept = (one: Entrant): number => race.shared(one, skill.description);
	return [best, others.toSorted((a, b) => kept(a) - kept(b))[0]].filter((one) => one !== undefined);
}

async function rewritesOf(search: Search, parents: readonly Entrant[]): Promise<FixCandidate[][]> {
	const {race, skill} = search;
	let number = race.entrants.filter(({candidate}) => candidate?.name.startsWith('rewrite')).length;
	const replies = hasWriter(search) ? await rewrite(search, race, parents) : [];
	return parents.map((_parent, index) => {
		const reply = replies[index] ?? [];
		if (reply instanceof Unfinished) search.note(reply.message);
		return reply instanceof Unfinished ? [] : reply.map((text) => wording(skill, `rewrite ${++number}`, text));
	});
}

async function runRound(
	search: Search,
	parents: readonly Entrant[],
	given: readonly FixCandidate[],
): Promise<Entrant[]> {
	const {race} = search;
	const written = await rewritesOf(search, parents);
	const entrants = await race.enter([...given, ...written.flat()]);
	const groups = parents.map((parent, index) => ({
		parent,
		failing: race.failing(parent),
		entrants: entrants.filter(({candidate}) => [...given, ...(written[index] ?? [])].some((one) => one === candidate)),
	}));
	// The user's own texts always get every case, so that their results can be read.
	return race.heat(groups, (better) => [
		...new Set([
			...(parents.length > 1 ? better.slice(0, 1) : bestAndFurthest(search, better)),
			...entrants.filter(({candidate}) => candidate?.name.startsWith('yours')),
		]),
	]);
}

/** Rounds of rewriting, each from the leader's failures. `reserve` shots of the plan are left for the test. */
export async function raceWordings(
	search: Search,
	{candidates, rounds}: SearchOptions,
	reserve: number,
): Promise<void> {
	const {race, skill, workflow} = search;
	const first = [
		...candidates.map((text, index) => wording(skill, `yours ${index + 1}`, oneLine(text))),
		...(race.misses(race.current).length > 0 ? directiveOf(skill, skill.description) : []),
	];
	const hasFired = (): boolean =>
		[race.current, ...race.entrants].some((one) =>
			race.cases.some((item) => isOwn(item, skill) && race.rateOf(one, item)),
		);
	let parents = [race.current];
	for (let round = 1; round <= (hasWriter(search) ? rounds : 1); round++) {
		search.begin(`round ${round} of the race`);
		// One shot can miss a case that fails half of the time.
		if (race.failing(race.leader).length === 0) await race.look([[race.leader, race.cases]], 2);
		if (race.failing(race.leader).length === 0 && round === 1)
			await race.look((await race.enter(first)).map((one) => [one, race.cases]));
		parents = parents.filter((parent) => race.failing(parent).length > 0);
		if (parents.length === 0) return;
		const finished = await runRound(search, parents, round === 1 ? first : []);
		const {leader} = race;
		if (workflow.left <= reserve || (leader === race.current && (round > 1 || !hasFired()))) return;
		const narrower = bestAndFurthest(search, [leader, ...finished]).filter(
			(one) => race.isTooWide && race.shared(one, skill.description) < race.shared(leader, skill.description),
		);
		parents = [leader, ...narrower];
	}
}

async function pairsOf(search: Search): Promise<FixCandidate[]> {
	const {race, skill, project, measurer} = search;
	const {leader} = race;
	const takerOn = (item: Case): string[] => present(takerOf(measurer.results.of(leader.arm, item)));
	const [name, taken = []] =
		[...groupBy(race.misses(leader), takerOn)].sort((a, b) => b[1].length - a[1].length)[0] ?? [];
	const rival = project.snapshot.skills.find((one) => one.name === name && !one.file.startsWith('..'));
	if (!rival || 2 * taken.length < race.misses(leader).length) return [];
	const [rewritten] = hasWriter(search) ? await rewriteRival(search, race, rival, taken) : [];
	const text = wordingOf(search, leader);
	const pointing = pairOf(skill, text, rival).map((one) => ({...one, name: `${one.name}, pointer`}));
	return [...(rewritten ? pairOf(skill, text, rival, rewritten) : []), ...pointing];
}

/** Where the best wording still misses too much: both descriptions, a routing line, and the hooks, in that order. */
export async function raceFurther(search: Search): Promise<void> {
	const {race, skill} = search;
	const {leader, current} = race;
	const failing = race.misses(leader);
	if (failing.length < mostMissed * race.cases.filter((item) => isOwn(item, skill)).length) return;
	search.begin('trying more than wording');
	const entrants = await race.enter([
		...(leader === current
			? []
			: directiveOf(skill, wordingOf(search, leader), `${leader.candidate?.name}, directive`)),
		...(await pairsOf(search)),
		...routingOf(search, current.arm),
		...hooksOf(search, current.arm),
	]);
	// The least intrusive that helps, and the least intrusive of the best.
	await race.heat([{parent: leader, entrants, failing}], (better) => {
		const inOrder = entrants.filter((one) => better.includes(one));
		const best = Math.max(...better.map((one) => race.score(one, failing)));
		return unique([...inOrder.slice(0, 1), ...inOrder.filter((one) => race.score(one, failing) === best).slice(0, 1)]);
	});
}

/** The least intrusive candidate that is about as good as the best. */
export function chooseFinalist({race, skill}: Search): Entrant | undefined {
	const {finishers, leader} = race;
	const inOrder = finishers.filter((one) => one === leader || one.candidate?.descriptions.length !== 1);
	const margin = Math.max(1, aboutAsGood * race.cases.filter((item) => isOwn(item, skill)).length);
	const best = Math.max(...inOrder.map((one) => race.score(one)));
	return [...inOrder.filter((one) => one === leader), ...inOrder].find((one) => race.score(one) >= best - margin);
}
