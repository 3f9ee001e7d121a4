import * as z from 'zod';
import {isOffline, type Arm} from '../../core/arm.ts';
import {wantedSkills, type Case} from '../../core/case.ts';
import {listingLength} from '../../core/listing.ts';
import {mean, sum, unique} from '../../core/lists.ts';
import {nameList} from '../../core/names.ts';
import type {Skill} from '../../core/snapshot.ts';
import {diffsFor} from '../../engine/drift.ts';
import type {Observed} from '../../engine/results.ts';
import {compareDiffs, mainTakerOf, type CaseDiff} from '../../stats/compare.ts';
import {isPass, type CaseResult} from '../../stats/rates.ts';
import {likely, movesOf, retestOf, type OpenCase} from '../../stats/retest.ts';
import {effectJson, effectSchema} from '../authoring/ablate.ts';
import {isOwn} from '../authoring/context.ts';
import {proposalSchema} from '../authoring/draft.ts';
import {sampleAll} from '../authoring/workflow.ts';
import {candidateSchema} from './candidates.ts';
import {isOfNeighbour, scopeFor, type Entrant} from './race.ts';
import type {Search} from './search.ts';

const counts = z.object({won: z.number(), lost: z.number()});
const moveSchema = z.object({
	id: z.string(),
	change: z.enum(['won', 'lost']),
	confirmed: z.boolean(),
	unseen: z.boolean(),
	takenBy: z.string().optional(),
});

const trialSchema = z.object({
	confidence: z.enum(['confirmed', 'likely']).nullable(),
	/** Why it must not be used, whatever it wins. */
	harm: z.string().optional(),
	moved: z.array(moveSchema),
	/** Over the skill's own cases. */
	own: effectSchema.pick({baselineRate: true, rate: true}),
	holdout: effectSchema.omit({won: true, lost: true}).extend({cases: z.number(), confirmed: counts}),
	/** How many cases of others were run, and how many were not. */
	others: z.object({checked: z.number(), unchecked: z.number()}),
	/** The characters that it adds to each request. */
	adds: z.number(),
});

export type Trial = z.infer<typeof trialSchema>;

const neighbourLooks = {least: 2, most: 7};
// Enough to show that it works. Further wins stay unconfirmed, and every loss is retested.
const mostWins = 2;
// In cases, summed over the other skills. One shot may be chance, so it takes two.
const leastTaken = {cases: 0.3, shots: 2};

function netWins(moved: Trial['moved']): number {
	return sum(moved.map(({change}) => (change === 'won' ? 1 : -1)));
}

function takenBy({name}: Skill, {shots}: CaseResult): number {
	return shots.filter((one) => !isPass(one) && one.fired.includes(name)).length;
}

/** How much more often the skill takes the case in the later arm. */
function gainedBy(skill: Skill, {before, after}: CaseDiff): number {
	return takenBy(skill, after) / (after.measured || 1) - takenBy(skill, before) / (before.measured || 1);
}

/** A skill that takes a prompt only now and then loses no single case, so its share of all their shots counts too. */
function harmOf({skill}: Search, diffs: readonly CaseDiff[], moves: ReturnType<typeof movesOf>): string | undefined {
	const others = diffs.filter(({item}) => isOfNeighbour(item, skill));
	const gained = (diff: CaseDiff): number => gainedBy(skill, diff);
	const rising = others.filter((diff) => gained(diff) > 0);
	const takes =
		sum(others.map(gained)) >= leastTaken.cases &&
		sum(rising.map(({after}) => takenBy(skill, after))) >= leastTaken.shots;
	const lost = moves.filter(
		({diff, change, isConfirmed}) => change === 'lost' && (isConfirmed ? others : rising).includes(diff),
	);
	const victims = [...lost.map(({diff}) => diff), ...(takes ? rising : [])].flatMap(({item}) => wantedSkills(item));
	return victims.length > 0 ? `it takes cases from ${nameList(unique(victims), 3)}` : undefined;
}

function confidenceOf(moved: Trial['moved'], {verdict}: Trial['holdout']): Trial['confidence'] {
	if (verdict === 'worse') return null;
	const [net, unseen] = [netWins(moved), netWins(moved.filter((one) => one.unseen))];
	const isSure = moved.some(({change, confirmed}) => confirmed && change === 'won');
	if ((isSure && net > 0 && unseen > 0) || (verdict === 'better' && net >= 0)) return 'confirmed';
	return net >= (unseen < 0 ? 2 : 1) ? 'likely' : null;
}

function addedLength({measurer: {results}, race}: Search, {arm, candidate}: Entrant): number {
	const lengthIn = (one: Arm): number => {
		const shots = race.cases.flatMap((item) => results.of(one, item).shots);
		const hooks = mean(shots.map(({shot}) => sum(shot.hooks.map(({text}) => text.length)))) ?? 0;
		return listingLength(results.observe(one).probe?.listing ?? []) + hooks;
	};
	return Math.round(lengthIn(arm) - lengthIn(race.current.arm)) + (candidate?.routing?.line.length ?? 0);
}

/** One shot that is taken from a neighbour brings further looks at all its cases, also past the plan. */
async function lookCloser(search: Search, finalist: Entrant, near: readonly Case[]): Promise<void> {
	const {measurer, race, skill} = search;
	const diffs = (): CaseDiff[] => diffsFor(measurer, {before: race.current.arm, after: finalist.arm, cases: near});
	const rising = (): Case[] => diffs().flatMap((diff) => (gainedBy(skill, diff) > 0 ? [diff.item] : []));
	await race.look([[race.current, rising()]], neighbourLooks.least);
	if (harmOf(search, diffs(), [])) return;
	const victims = rising().flatMap(wantedSkills);
	const theirs = near.filter((item) => wantedSkills(item).some((name) => victims.includes(name)));
	await race.look([[finalist, theirs]], neighbourLooks.most);
	await race.look([[race.current, rising()]], neighbourLooks.most);
}

/**
 * Tests a finalist against the current text, on new shots and on prompts that did not choose it. What is left of the plan
 * goes to further looks at the nearest neighbours.
 */
export async function testFinalist(search: Search, finalist: Entrant, cases: readonly Case[]): Promise<Trial> {
	const {measurer, race, skill, workflow} = search;
	const {results, settings} = measurer;
	const reasons = scopeFor(search, cases, finalist);
	for (const item of race.cases) reasons.set(item, 'written');
	const isUnseen = (item: Case): boolean => !race.cases.includes(item);
	const isNeighbour = (item: Case): boolean => isOfNeighbour(item, skill);
	const selected = [...reasons.keys()].sort((a, b) => Number(isUnseen(b)) - Number(isUnseen(a)));
	const pairing = {before: race.current.arm, after: finalist.arm, cases: unique([...selected, ...cases])};
	const [focus, neighbours] = [selected.filter((item) => !isNeighbour(item)), selected.filter(isNeighbour)];
	const scope = {...pairing, focus, neighbours, deeper: settings.retest === false ? selected : [], mostWins};
	await sampleAll(search, [scope], settings.shots);
	const near = neighbours.filter((item) => reasons.get(item) !== 'sample');
	const {least, most} = neighbourLooks;
	const looks = Math.min(most, Math.max(least, 1 + Math.floor(workflow.left / (near.length || 1))));
	await race.look([[finalist, near]], looks);
	// A neighbour that has now failed needs the baseline's shots.
	const doubtful = near.filter((item) => results.of(finalist.arm, item).rate !== 1);
	await sampleAll(search, [{...scope, deeper: doubtful}], looks);
	await lookCloser(search, finalist, near);
	const run = cases.filter((item) => results.of(finalist.arm, item).measured > 0);
	const diffs = diffsFor(measurer, {...pairing, cases: run});
	const retest = retestOf(diffs, Math.max(looks, settings.shots));
	// A move that has had no retest counts as it was seen.
	const isTold = ({evidence, pairs}: OpenCase): boolean => evidence > likely || pairs === 0;
	const moves = movesOf({...retest, open: retest.open.filter(isTold)});
	const moved = moves.map(({diff: {item, after}, change, isConfirmed}) => ({
		id: item.id,
		change,
		confirmed: isConfirmed,
		unseen: isUnseen(item),
		takenBy: change === 'lost' ? mainTakerOf(after) : undefined,
	}));
	const countOf = (change: string): number =>
		moved.filter((one) => one.unseen && one.confirmed && one.change === change).length;
	const {verdict, before, after, shared} = compareDiffs(diffs.filter(({item}) => isUnseen(item) && !isNeighbour(item)));
	const confirmed = {won: countOf('won'), lost: countOf('lost')};
	const holdout = {verdict, baselineRate: before, rate: after, cases: shared, confirmed};
	const own = compareDiffs(diffs.filter(({item}) => isOwn(item, skill)));
	const harm = harmOf(search, diffs, moves);
	const others = (some: readonly Case[]): number => some.filter((item) => !isOwn(item, skill)).length;
	return {
		confidence: harm ? null : confidenceOf(moved, holdout),
		harm,
		moved,
		own: {baselineRate: own.before, rate: own.after},
		holdout,
		others: {checked: others(run), unchecked: others(cases) - others(run)},
		adds: addedLength(search, finalist),
	};
}

const standingSchema = candidateSchema.extend({
	/** Of the cases of the race that it has had, those that it always got right. */
	right: z.number(),
	cases: z.number(),
	dropped: z.string().optional(),
	training: effectSchema,
	trial: trialSchema.optional(),
});

/** The state of one `suggest`, as it is shown and stored. The candidates are in the order of their standing. */
export const suggestionSchema = z.object({
	/** What keeps the description from the model, and the cure. No shot was then taken. */
	cure: z.string().optional(),
	current: z.object({right: z.number(), cases: z.number()}).optional(),
	candidates: z.array(standingSchema),
	/** The cases that were drafted for the race, and those for the test alone. */
	drafted: z.array(proposalSchema),
	fresh: z.array(proposalSchema),
	notes: z.array(z.string()),
});

export type Standing = z.infer<typeof standingSchema>;
export type Suggestion = z.infer<typeof suggestionSchema> & {readonly stored?: boolean};

export function fixOf({candidates}: Suggestion): Standing | undefined {
	return candidates.find(({trial}) => trial?.confidence);
}

export function standingsOf(
	{race, measurer}: Search,
	trials: Map<Entrant, Trial>,
): Pick<Suggestion, 'current' | 'candidates'> {
	const countsOf = (entrant: Entrant): {right: number; cases: number} => {
		const rates = race.cases.flatMap((item) => race.rateOf(entrant, item) ?? []);
		return {right: rates.filter((rate) => rate === 1).length, cases: rates.length};
	};
	const tested = [...trials].sort(([, a], [, b]) => Number(!a.confidence) - Number(!b.confidence)).map(([one]) => one);
	const candidates = unique([...tested, ...race.ranked(race.entrants)]).flatMap((entrant) => {
		const {candidate, arm, dropped} = entrant;
		const diffs = diffsFor(measurer, {before: race.current.arm, after: arm, cases: race.cases});
		const training = effectJson(compareDiffs(diffs));
		return candidate ? [{...candidate, ...countsOf(entrant), dropped, training, trial: trials.get(entrant)}] : [];
	});
	return {current: countsOf(race.current), candidates};
}

/** It names no holdout, so that no edit can be fitted to one. */
export function suggestionJson(suggestion: Suggestion, {arm, model}: Observed): object {
	const {candidates, cure, stored = false, drafted, notes} = suggestion;
	const fix = fixOf(suggestion);
	const trial = (fix ?? candidates[0])?.trial;
	const {kind, descriptions, routing, hook} = fix ?? {};
	const [won, lost] = ['won', 'lost'].map((change) => trial?.moved.filter((one) => one.change === change).length);
	const details = {descriptions, routing, hook, won, lost, addedCharacters: trial?.adds};
	const rewrites = candidates.flatMap(({name, descriptions: [own], dropped, training}) =>
		own ? [{name, description: own.description, dropped, training}] : [],
	);
	return {
		model,
		offline: isOffline(arm),
		fix: fix ? {kind, confidence: trial?.confidence, ...details} : null,
		recommended: descriptions?.[0]?.description ?? null,
		cure,
		stored,
		holdout: trial?.holdout ?? null,
		rewrites,
		drafted,
		notes,
	};
}
