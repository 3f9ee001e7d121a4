import {wantedSkills} from '../core/case.ts';
import {groupBy, unique} from '../core/lists.ts';
import {type ClassifiedShot, isMeasured} from '../stats/rates.ts';
import {explainStatus, listingStatusOf} from './listing-status.ts';
import {notShownIn} from './not-shown.ts';
import type {Evidence, Finding} from './finding.ts';
import {shownText} from './shown-text.ts';
import {explainShots} from './explain-shots.ts';

const wordingsTried = 3;

function listingFindings({arm, probe, result}: Evidence): Finding[] {
	// A mentioned file can make the listing of the case's shots differ from the arm's.
	const listing = result.listing ?? probe?.listing;
	return wantedSkills(result.item).flatMap((name) => {
		const skill = arm.snapshot.skills.find((candidate) => candidate.name === name);
		if (!skill)
			return [
				{
					cause: 'Not listed',
					evidence: `${arm.variant} has no skill ${name}.`,
					next: 'Show a variant that has it.',
				},
			];
		const entryStatus = listing && listingStatusOf(skill, listing);
		const causes = {
			hidden: 'Not listed',
			missing: 'Not listed',
			cut: 'Description cut',
			'name-only': 'Description dropped',
			altered: 'Description misread',
		};
		if (!entryStatus || entryStatus.status === 'full' || entryStatus.status === 'escaped') return [];
		const found = entryStatus.status === 'name-only' ? notShownIn(arm.snapshot, listing, name) : undefined;
		return [
			{
				cause: `${causes[entryStatus.status]}${found ? ` (${found.cause})` : ''}`,
				evidence: `${name}: ${explainStatus(entryStatus, arm.snapshot)}`,
				next: `Fix ${skill.file}; no wording helps until the model sees it.`,
				actions: ['edit'],
			},
		];
	});
}

function unmovedFinding(found: Evidence, earlier: readonly Evidence[]): Finding[] {
	const names = wantedSkills(found.result.item);
	const tried = [found, ...earlier].filter(
		({probe, model, result}) => probe && model === found.model && result.measured > 0,
	);
	const direct = (other: Evidence): boolean =>
		listingFindings(other).length === 0 &&
		other.result.shots.filter(isMeasured).every(({outcome, skills}) => outcome === 'missed' && skills.length === 0);
	const wordings = unique(tried.map((other) => names.map((name) => shownText(other, name)).join('\n')));
	if (wordings.length < wordingsTried || !tried.every(direct)) return [];
	return [
		{
			cause: 'Wording has not moved it',
			evidence: `It was listed in full under ${wordings.length} descriptions, and the model answered by itself every time.`,
			next: 'Try a catch-all description, which claims every prompt: if even that does not fire, no wording will. Then compare hooks.',
			actions: ['control', 'compare-hooks'],
		},
	];
}

/** Why a case fails in an arm, the most likely cause first. `earlier` holds earlier variants of the same arm. */
export function triage(found: Evidence, earlier: readonly Evidence[]): Finding[] {
	const {item, shots} = found.result;
	if (item.skip)
		return [{cause: 'Not run', evidence: item.skip, next: `Edit the case at ${item.file}:${item.line ?? 1}.`}];
	// Each group is explained by one name or reason, so its count must be of that one.
	const kindOf = ({outcome, skills, reason}: ClassifiedShot): string[] => [
		outcome === 'error' ? `${outcome} ${reason}` : `${outcome} ${skills.toSorted().join()}`,
	];
	const groups = [...groupBy(shots, kindOf).values()].sort((a, b) => b.length - a.length);
	const fromShots = groups.flatMap((group) => {
		const finding = group[0] && explainShots(found, group[0].outcome, group);
		return finding ? [{...finding, cause: `${finding.cause}, in ${group.length} of ${shots.length} shots`}] : [];
	});
	const passing = shots.length > 0 && fromShots.length === 0;
	return passing ? [] : [...listingFindings(found), ...unmovedFinding(found, earlier), ...fromShots];
}
