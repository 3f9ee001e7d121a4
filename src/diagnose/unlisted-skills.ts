import {wantedSkills} from '../core/case.ts';
import type {ArmResults} from '../engine/results.ts';
import {installErrorOf} from '../engine/unusable.ts';
import {findRenames} from '../stats/renames.ts';

function canUse({probe, installProblems}: ArmResults, skill: string): boolean {
	return (probe?.listing.some(({name}) => name === skill) ?? false) && !installErrorOf(installProblems, skill);
}

/** The skills with cases that a model can call in the earlier arm and not in the later one. No shot is needed to tell. */
export function noLongerListed(before: ArmResults, after: ArmResults): string[] {
	if (!after.probe) return [];
	const oldNames = findRenames(before.arm.snapshot, after.arm.snapshot);
	const wanted = new Set(after.results.flatMap(({item}) => (item.skip ? [] : wantedSkills(item))));
	return [...wanted].filter((skill) => canUse(before, oldNames.get(skill) ?? skill) && !canUse(after, skill));
}
