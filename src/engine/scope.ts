import {isPositive, wantedSkills, type Case} from '../core/case.ts';
import {sum} from '../core/lists.ts';
import {contentWords, indexTexts} from '../core/relevance.ts';
import {writtenText, type Snapshot} from '../core/snapshot.ts';
import {changedSkills} from '../project/changes.ts';

const neighbours = 10;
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
function rankerOf<T>(items: readonly T[], textOf: (item: T) => string): (query: Query) => Ranked<T>[] {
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

const wantsAny = (item: Case, names: readonly string[]): boolean =>
	wantedSkills(item).some((name) => names.includes(name));
const forbidsAny = ({forbid}: Case, names: readonly string[]): boolean => forbid.some((name) => names.includes(name));

/**
 * The cases that an edit most likely moves: the edited skills' own, then the nearest of the others. It is the same
 * going from `after` to `before`, so an undo finds all of its shots stored.
 */
export function scopeOf(cases: readonly Case[], before: Snapshot, after: Snapshot): Case[] {
	const edited = changedSkills(before, after);
	if (edited.length === 0) return [...cases];
	const others = cases.filter((item) => !wantsAny(item, edited) && !item.skip);
	const ranked = rankerOf(others, ({prompt}) => prompt)(queryOf(edited, before, after));
	const negatives = ranked.filter(({item}) => !isPositive(item) && forbidsAny(item, edited));
	const near = new Set([...negatives.slice(0, leastNegatives), ...ranked.filter(({score}) => score > 0), ...negatives]);
	return [...cases.filter((item) => wantsAny(item, edited)), ...[...near].slice(0, neighbours).map(({item}) => item)];
}

/** A skill that changed. `names` has two entries after a rename. `confusedWith` is by stored shots, the commonest first. */
export type Subject = {readonly names: readonly string[]; readonly confusedWith: readonly string[]};

export type Rival = {readonly skill: string; readonly by: 'confusion' | 'wording'};

/** Why a case is selected. `forbids` is a negative, or any case that names a changed skill as forbidden. */
export type ScopeReason = 'own' | 'rival' | 'forbids' | 'similar';

export type WideScope = {readonly reasons: ReadonlyMap<Case, ScopeReason>; readonly rivals: readonly Rival[]};

// All of these are for each changed skill.
const mostConfusedRivals = 4;
const wordingRivals = 3;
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
 * As `scopeOf`, for a result that others rely on: each changed skill gets its own neighbours, and a rival brings all of
 * its cases, so that no case is chosen by its own shots. Confusions add rivals and replace none, so that the shots of
 * one run cannot take a rival out of the next.
 */
export function wideScopeOf(
	cases: readonly Case[],
	before: Snapshot,
	after: Snapshot,
	subjects: readonly Subject[],
): WideScope {
	const changed = subjects.flatMap(({names}) => names);
	const others = cases.filter((item) => !wantsAny(item, changed) && !item.skip);
	const wanted = new Set(others.flatMap(wantedSkills));
	const texts = new Map(after.skills.map((skill) => [skill.name, `${skill.name} ${writtenText(skill)}`]));
	const rankPrompts = rankerOf(others, ({prompt}) => prompt);
	const rankSkills = rankerOf([...wanted], (name) => texts.get(name) ?? name);

	const found = subjects.map(({names, confusedWith}) => {
		const query = queryOf(names, before, after);
		const prompts = rankPrompts(query);
		const forbidding = prompts.map(({item}) => item).filter((item) => forbidsAny(item, names));
		return {
			confused: confusedWith.filter((name) => wanted.has(name)).slice(0, mostConfusedRivals),
			worded: nearestSkills(prompts, rankSkills(query)).slice(0, wordingRivals),
			forbidding: [
				...forbidding.filter(forbidsByName),
				...forbidding.filter((item) => !isPositive(item)).slice(0, leastNegatives),
			],
			similar: prompts.slice(0, similarPrompts).flatMap(({item, score}) => (score > 0 ? [item] : [])),
		};
	});
	const confused = new Set(found.flatMap((one) => one.confused));
	const rivals = [...new Set([...confused, ...found.flatMap(({worded}) => worded)])];
	const groups: [ScopeReason, readonly Case[]][] = [
		['own', cases.filter((item) => wantsAny(item, changed))],
		['rival', others.filter((item) => wantsAny(item, rivals))],
		['forbids', found.flatMap(({forbidding}) => forbidding)],
		['similar', found.flatMap(({similar}) => similar)],
	];
	const reasons = new Map<Case, ScopeReason>();
	for (const [reason, items] of groups) for (const item of items) if (!reasons.has(item)) reasons.set(item, reason);
	return {reasons, rivals: rivals.map((skill) => ({skill, by: confused.has(skill) ? 'confusion' : 'wording'}))};
}
