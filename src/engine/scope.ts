import {isPositive, wantedSkills, type Case} from '../core/case.ts';
import {contentWords, indexTexts} from '../core/relevance.ts';
import {writtenText, type Snapshot} from '../core/snapshot.ts';
import {changedSkills} from '../project/changes.ts';

const neighbours = 10;
const leastNegatives = 3;
// A word that the edit added or removed says more about where it may bite than one that was there all along.
const editWeight = 3;

/**
 * The cases that an edit most likely moves: the edited skills' own, then the nearest of the others. It is the same
 * going from `after` to `before`, so an undo finds all of its shots stored.
 */
export function scopeOf(cases: readonly Case[], before: Snapshot, after: Snapshot): Case[] {
	const edited = new Set(changedSkills(before, after));
	if (edited.size === 0) return [...cases];
	const isOwn = (item: Case): boolean => wantedSkills(item).some((name) => edited.has(name));
	const others = cases.filter((item) => !isOwn(item) && !item.skip);

	const [old = [], now = []] = [before, after].map(({skills}) =>
		skills.filter(({name}) => edited.has(name)).flatMap((skill) => contentWords(`${skill.name} ${writtenText(skill)}`)),
	);
	const changed = [...old.filter((word) => !now.includes(word)), ...now.filter((word) => !old.includes(word))];
	const search = indexTexts(others.map(({prompt}) => prompt));
	const scores = others.map(() => 0);
	const queries: [words: string[], weight: number][] = [
		[[...old, ...now], 1],
		[changed, editWeight],
	];
	for (const [words, weight] of queries) {
		for (const {index, score} of search(words.toSorted().join(' ')))
			scores[index] = (scores[index] ?? 0) + weight * score;
	}

	const ranked = others.map((item, index) => ({item, score: scores[index] ?? 0})).sort((a, b) => b.score - a.score);
	const negatives = ranked.filter(({item}) => !isPositive(item) && item.forbid.some((name) => edited.has(name)));
	const near = new Set([...negatives.slice(0, leastNegatives), ...ranked.filter(({score}) => score > 0), ...negatives]);
	return [...cases.filter(isOwn), ...[...near].slice(0, neighbours).map(({item}) => item)];
}
