import {wantedSkills} from '../core/case.ts';
import type {Listing} from '../core/listing.ts';
import {groupBy} from '../core/lists.ts';
import {memo} from '../core/memo.ts';
import type {Snapshot} from '../core/snapshot.ts';
import type {Observed} from '../engine/results.ts';
import type {CaseResult} from '../stats/rates.ts';
import {isSetToNameOnly, listingStatusOf} from './listing-status.ts';

export const notShownLabels = {
	'name-only': 'name only',
	cut: 'description cut',
	hidden: 'hidden',
	absent: 'absent',
} as const;

/** Why the model did not get the whole description of a skill. */
export type NotShown = {
	readonly skill: string;
	readonly status: keyof typeof notShownLabels;
	readonly cause: string;
};

function examine(snapshot: Snapshot, listing: Listing, name: string): Omit<NotShown, 'skill'> | undefined {
	const skill = snapshot.skills.find((candidate) => candidate.name === name);
	if (!skill)
		return listing.some((entry) => entry.name === name)
			? undefined
			: {status: 'absent', cause: 'this variant has no such skill'};
	const {status, shown, cause} = listingStatusOf(skill, listing);
	if (cause && (status === 'cut' || status === 'name-only')) return {status, cause};
	if (status === 'hidden') return {status, cause: skill.hidden ?? ''};
	if (status === 'cut') return {status, cause: `the listing has its first ${shown?.length} characters`};
	if (status !== 'name-only') return undefined;
	return {status, cause: isSetToNameOnly(snapshot, name) ? 'set by skillOverrides' : 'listing over budget'};
}

// The workbench asks for every case in every frame.
const examined = new WeakMap<Snapshot, WeakMap<Listing, Map<string, ReturnType<typeof examine>>>>();

/** Undefined when the model gets the whole description, or when the listing is not known. */
export function notShownIn(snapshot: Snapshot, listing: Listing | undefined, name: string): NotShown | undefined {
	if (!listing) return undefined;
	const listings = memo(examined, snapshot, () => new WeakMap());
	const known = memo(listings, listing, () => new Map());
	if (!known.has(name)) known.set(name, examine(snapshot, listing, name));
	const found = known.get(name);
	return found && {skill: name, ...found};
}

/** For the skills that a case wants. A file that it mentions can make its listing differ from the arm's. */
export function notShownFor({arm, probe}: Observed, {item, listing, renames}: CaseResult): NotShown[] {
	return (item.skip ? [] : wantedSkills(item)).flatMap((skill) => {
		const found = notShownIn(arm.snapshot, listing ?? probe?.listing, renames?.get(skill) ?? skill);
		return found ? [{...found, skill}] : [];
	});
}

/** `cases` of the `of` that want the skill were affected. */
type NotShownSkill = NotShown & {readonly cases: number; readonly of: number};

/** By skill, over many cases. */
export function notShownBySkill(observed: Observed, results: readonly CaseResult[]): Map<string, NotShownSkill> {
	const wanting = groupBy(results, ({item}) => (item.skip ? [] : wantedSkills(item)));
	const all = results.flatMap((result) => notShownFor(observed, result));
	const found = new Map<string, NotShownSkill>();
	for (const [skill, own] of groupBy(all, (one) => [one.skill]))
		if (own[0]) found.set(skill, {...own[0], cases: own.length, of: wanting.get(skill)?.length ?? 0});
	return found;
}

/** Such as "name only: listing over budget". */
export function notShownText(found: NotShown | NotShownSkill): string {
	const part = 'cases' in found && found.cases < found.of ? ` in ${found.cases} of ${found.of} cases` : '';
	return `${notShownLabels[found.status]}${part}: ${found.cause}`;
}

/** What to know before the clauses of such a description are measured. */
export function ablationWarning(found: NotShown): string {
	const effect =
		found.status === 'cut'
			? 'A clause after the cut cannot move a case.'
			: 'Dropping a clause tells nothing about its wording until that is fixed.';
	return `The description of ${found.skill} does not reach the model${found.status === 'cut' ? ' in full' : ''} (${notShownText(found)}). ${effect}`;
}
