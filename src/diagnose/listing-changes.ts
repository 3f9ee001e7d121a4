import type {Arm} from '../core/arm.ts';
import {listingLength, type Listing} from '../core/listing.ts';
import {groupBy, unique} from '../core/lists.ts';
import {nameList} from '../core/names.ts';
import type {Probe} from '../core/runner.ts';
import {writtenText, type Snapshot} from '../core/snapshot.ts';
import type {Observed} from '../engine/results.ts';
import {withOthers} from '../project/other-skills.ts';
import {findRenames} from '../stats/renames.ts';
import {isSetToNameOnly} from './listing-status.ts';

export type Listed = {readonly snapshot: Snapshot; readonly listing: Listing};

/** An edit that changes how much of the listing's budget a skill asks for. */
type SizeEdit = {readonly skill: string; readonly edit: 'longer' | 'shorter' | 'added' | 'removed'};

/** A description that the budget dropped from the listing, or let back in. */
type ListingChange = {
	readonly skill: string;
	readonly change: 'pushed-out' | 'came-back';
	/** The largest edit first. It is empty when no skill was edited, as when the budget was changed. */
	readonly causedBy: readonly SizeEdit[];
};

/** In characters: what a skill's entry would take, and what it does take. */
type Size = {readonly asked: number; readonly taken: number; readonly state: 'described' | 'dropped' | 'other'};

function sizeOf({snapshot, listing}: Listed, name: string): Size {
	const skill = snapshot.skills.find((candidate) => candidate.name === name);
	const entry = listing.find((candidate) => candidate.name === name);
	if (!skill || !entry) return {asked: 0, taken: 0, state: 'other'};
	const taken = listingLength([entry]);
	if (entry.description === null && isSetToNameOnly(snapshot, name)) return {asked: taken, taken, state: 'other'};
	const asked = listingLength([{...entry, description: writtenText(skill)}]);
	return {asked, taken, state: entry.description === null ? 'dropped' : 'described'};
}

export function listingChanges(before: Listed, after: Listed): ListingChange[] {
	const renames = findRenames(before.snapshot, after.snapshot);
	const oldNames = new Set(renames.values());
	const sizes = unique([...after.snapshot.skills, ...before.snapshot.skills].map(({name}) => name))
		.filter((name) => !oldNames.has(name))
		.map((skill) => ({skill, old: sizeOf(before, renames.get(skill) ?? skill), now: sizeOf(after, skill)}));
	const edited = sizes
		.filter(({old, now}) => old.asked !== now.asked)
		.sort((a, b) => Math.abs(b.now.asked - b.old.asked) - Math.abs(a.now.asked - a.old.asked));

	return sizes.flatMap(({skill, old: {state: was}, now: {state: is}}): ListingChange[] => {
		if (was === is || was === 'other' || is === 'other') return [];
		const sign = is === 'dropped' ? 1 : -1;
		const direct = edited.filter(({skill: other, old, now}) =>
			other === skill ? sign * (now.asked - old.asked) > 0 : sign * (now.taken - old.taken) > 0,
		);
		// Descriptions go in or out whole, so an edit can also act through a third that it moved.
		const causedBy = (direct.length > 0 ? direct : edited).map(({skill: other, old, now}): SizeEdit => ({
			skill: other,
			edit: old.asked === 0 ? 'added' : now.asked === 0 ? 'removed' : now.asked > old.asked ? 'longer' : 'shorter',
		}));
		return [{skill, change: is === 'dropped' ? 'pushed-out' : 'came-back', causedBy}];
	});
}

/** The same for two arms. There is none while a listing is unknown, or between models or agents, whose budgets may differ. */
export function listingChangesBetween(before: Observed, after: Observed): ListingChange[] {
	if (!before.probe || !after.probe || before.arm.model !== after.arm.model || before.arm.agent !== after.arm.agent)
		return [];
	const listed = (arm: Arm, {listing}: Probe): Listed => ({snapshot: withOthers(arm.snapshot, arm.others), listing});
	return listingChanges(listed(before.arm, before.probe), listed(after.arm, after.probe));
}

const verbs = {longer: 'lengthening', shorter: 'shortening', added: 'adding', removed: 'removing'} as const;

function causeText(edits: readonly SizeEdit[]): string {
	const parts = Object.entries(verbs).flatMap(([kind, verb]) => {
		const names = edits.filter(({edit}) => edit === kind).map(({skill}) => skill);
		return names.length > 0 ? [`${verb} ${nameList(names, 3)}`] : [];
	});
	return (parts.join(' and ') || 'a change outside the skills').replace(/^./, (first) => first.toUpperCase());
}

/** One sentence for all that have the same cause, those that were pushed out first. */
export function describeListingChanges(changes: readonly ListingChange[]): string[] {
	return (['pushed-out', 'came-back'] as const).flatMap((kind) => {
		const groups = groupBy(changes, ({change, causedBy}) => (change === kind ? [causeText(causedBy)] : []));
		return [...groups].map(([cause, same]) => {
			const what = `the description${same.length > 1 ? 's' : ''} of ${nameList(same.map(({skill}) => skill))}`;
			return kind === 'pushed-out'
				? `${cause} pushed ${what} out of the listing.`
				: `${cause} brought ${what} back into the listing.`;
		});
	});
}
