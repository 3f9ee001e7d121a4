import {isPositive, wantedSkills, type Case} from '../core/case.ts';
import {groupBy, sum} from '../core/lists.ts';
import {memo} from '../core/memo.ts';
import {bareName} from '../core/names.ts';
import {contentWords, indexTexts} from '../core/relevance.ts';
import {writtenText, type Skill, type Snapshot} from '../core/snapshot.ts';
import {changedSkills} from '../project/changes.ts';
import {spreadOverSkills} from './plan.ts';
import type {Scope} from './sampler.ts';

const leastNegatives = 3;
// A word that the edit added or removed says more about which cases it may move than one that was there all along.
const editWeight = 3;

/** The words of some skills, with their weights. They are the same in both directions of an edit. */
type Query = readonly (readonly [words: string[], weight: number])[];

function queryOf(names: readonly string[], before: Snapshot, after: Snapshot): Query {
	const [old = [], now = []] = [before, after].map(({skills}) =>
		skills
			.filter(({name}) => names.includes(name))
			.flatMap((skill) => contentWords(`${skill.name} ${writtenText(skill)}`)),
	);
	const changed = [...old.filter((word) => !now.includes(word)), ...now.filter((word) => !old.includes(word))];
	return [
		[[...old, ...now], 1],
		[changed, editWeight],
	];
}

type Ranked<T> = {readonly item: T; readonly score: number};

/** Sorts the items by how near their texts are to a query, the nearest first. */
type Ranker<T> = (query: Query) => Ranked<T>[];

function rankerOf<T>(items: readonly T[], textOf: (item: T) => string): Ranker<T> {
	const search = indexTexts(items.map(textOf));
	return (query) => {
		const scores = items.map(() => 0);
		for (const [words, weight] of query) {
			for (const {index, score} of search(words.toSorted().join(' ')))
				scores[index] = (scores[index] ?? 0) + weight * score;
		}
		return items.map((item, index) => ({item, score: scores[index] ?? 0})).sort((a, b) => b.score - a.score);
	};
}

const promptRankers = new WeakMap<readonly Case[], Ranker<Case>>();

/** Indexing the prompts takes longer than the rest of a save, so it can be done ahead. */
export function promptRanker(cases: readonly Case[]): Ranker<Case> {
	return memo(promptRankers, cases, () => rankerOf(cases, ({prompt}) => prompt));
}

const wantsAny = (item: Case, names: readonly string[]): boolean =>
	wantedSkills(item).some((name) => names.includes(name));
const forbidsAny = ({forbid}: Case, names: readonly string[]): boolean => forbid.some((name) => names.includes(name));

/** A skill that changed. `names` has two entries after a rename. `confusedWith` is by stored shots, the commonest first. */
export type Subject = {readonly names: readonly string[]; readonly confusedWith: readonly string[]};

export type Rival = {readonly skill: string; readonly by: 'confusion' | 'wording'};

/**
 * Why a case is selected. `forbids` is a negative, or any case that names a changed skill as forbidden. `sample` stands
 * for a skill that has no other, and `further` was added by the sampler. `written` is new to the baseline, and `all` is for a change that reaches every case.
 */
export type ScopeReason = 'own' | 'forbids' | 'rival' | 'similar' | 'sample' | 'further' | 'written' | 'all';

/** `reasons` are in the order in which the cases are run. */
export type EditScope = {readonly reasons: ReadonlyMap<Case, ScopeReason>; readonly rivals: readonly Rival[]};

// All of these are for each changed skill.
const mostRivals = {confusion: 4, wording: 3};
const casesOfRival = {confusion: 4, wording: 2};
const similarPrompts = 5;
// A case that forbids more than this is about no skill in particular.
const mostNamed = 3;

/** Whether the case forbids skills by name, unlike `expect: none`. */
export function forbidsByName({forbid}: Case): boolean {
	return forbid.length <= mostNamed;
}

/** The skills whose nearest prompt and whose description are most like the query. Both count the same. */
function nearestSkills(prompts: readonly Ranked<Case>[], descriptions: readonly Ranked<string>[]): string[] {
	const share = (score = 0, best = 0): number => (score > 0 ? score / best : 0);
	return descriptions
		.map(({item: skill, score}) => ({
			skill,
			score: sum([
				share(score, descriptions[0]?.score),
				share(prompts.find(({item}) => wantsAny(item, [skill]))?.score, prompts[0]?.score),
			]),
		}))
		.filter(({score}) => score > 0)
		.sort((a, b) => b.score - a.score)
		.map(({skill}) => skill);
}

/**
 * The cases that tell whether an edit is safe: the changed skills' own, then those of their rivals and similar prompts,
 * then one of every other skill. Stored shots choose skills and never cases, so that no case is chosen by its own shots.
 */
export function scopeOf(
	cases: readonly Case[],
	before: Snapshot,
	after: Snapshot,
	subjects: readonly Subject[] = changedSkills(before, after).map((name) => ({names: [name], confusedWith: []})),
): EditScope {
	const changed = subjects.flatMap(({names}) => names);
	const isOther = (item: Case): boolean => !wantsAny(item, changed) && !item.skip;
	const wanted = new Set(cases.filter(isOther).flatMap(wantedSkills));
	const texts = new Map(after.skills.map((skill) => [skill.name, `${skill.name} ${writtenText(skill)}`]));
	const rankSkills = rankerOf([...wanted], (name) => texts.get(name) ?? name);

	const found = subjects.map(({names, confusedWith}) => {
		const query = queryOf(names, before, after);
		const ranked = promptRanker(cases)(query).filter(({item}) => isOther(item));
		const prompts = ranked.map(({item}) => item);
		const rivalsBy = (by: Rival['by'], skills: readonly string[]): Rival[] =>
			skills
				.filter((skill) => wanted.has(skill))
				.slice(0, mostRivals[by])
				.map((skill) => ({skill, by}));
		const rivals = [
			...rivalsBy('confusion', confusedWith),
			...rivalsBy('wording', nearestSkills(ranked, rankSkills(query))),
		];
		const forbidding = prompts.filter((item) => forbidsAny(item, names));
		return {
			prompts,
			rivals,
			forbids: [
				...forbidding.filter(forbidsByName),
				...forbidding.filter((item) => !isPositive(item)).slice(0, leastNegatives),
			],
			rival: rivals.flatMap(({skill, by}) =>
				prompts.filter((item) => wantsAny(item, [skill])).slice(0, casesOfRival[by]),
			),
			similar: ranked.slice(0, similarPrompts).flatMap(({item, score}) => (score > 0 ? [item] : [])),
		};
	});

	const reasons = new Map<Case, ScopeReason>();
	const add = (reason: ScopeReason, items: readonly Case[]): void => {
		for (const item of items) if (!reasons.has(item)) reasons.set(item, reason);
	};
	const ofSubjects = subjects.flatMap(({names}) => cases.filter((item) => wantsAny(item, names)));
	add('own', ofSubjects);
	for (const reason of ['forbids', 'rival', 'similar'] as const) for (const one of found) add(reason, one[reason]);
	const covered = new Set([...reasons.keys()].flatMap(wantedSkills));
	for (const [skill, own] of groupBy(found[0]?.prompts ?? [], wantedSkills)) {
		const stated = own.filter(({guessed}) => guessed === undefined);
		if (!covered.has(skill)) add('sample', [...stated, ...own].slice(0, 1));
	}
	const named = found.flatMap((one) => one.rivals);
	const rivals = groupBy(named, ({skill}) => [skill]);
	return {
		reasons,
		rivals: [...rivals.values()].flatMap((same) => same.find(({by}) => by === 'confusion') ?? same[0] ?? []),
	};
}

/** With more cases, a change that reaches all of them shows in one look at each. */
export const mostDeeper = 40;

/** How the sampler treats the selected cases. Only one that the edit is about can be won, so only it needs both arms. */
export function toScope(reasons: ReadonlyMap<Case, ScopeReason>): Scope {
	const isFocus = (item: Case): boolean => {
		const reason = reasons.get(item);
		return reason === 'forbids' ? forbidsByName(item) : reason === 'own' || reason === 'written' || reason === 'all';
	};
	const cases = [...reasons.keys()].filter(({skip}) => !skip);
	const focus = cases.filter(isFocus);
	const isWide = focus.length > mostDeeper && focus.some((item) => reasons.get(item) === 'all');
	return {focus, deeper: isWide ? [] : focus, neighbours: cases.filter((item) => !isFocus(item))};
}

/** For a change that may reach any case. */
export function wholeScope(cases: readonly Case[]): Map<Case, ScopeReason> {
	return new Map(spreadOverSkills(cases).map((item) => [item, 'all']));
}

// Enough for a verdict on a difference of about 12 points.
const mostStaged = 200;

/** For a comparison of hooks, models or agents, which asks about all cases together. A large one stops at its verdict. */
export function stagedScope(cases: readonly Case[]): Scope {
	const {focus, ...rest} = toScope(wholeScope(cases));
	const reserve = focus.slice(mostDeeper, mostStaged);
	return {...rest, focus: focus.slice(0, mostDeeper), reserve, only: focus};
}

/** The skills whose names and descriptions share words with a prompt, the nearest first. */
export function likelySkills({skills}: Snapshot, prompt: string): Skill[] {
	const matches = indexTexts(skills.map((skill) => `${bareName(skill.name)} ${writtenText(skill)}`))(prompt);
	return matches.flatMap(({index}) => skills[index] ?? []);
}
