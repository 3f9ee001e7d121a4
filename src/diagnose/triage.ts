import {isPositive, isSameExpectation, wantedSkills, type Expectation} from '../core/case.ts';
import {groupBy, tally, unique} from '../core/lists.ts';
import {indexNames, nameList} from '../core/names.ts';
import type {Skill} from '../core/snapshot.ts';
import {clip} from '../core/text.ts';
import type {Observed} from '../engine/results.ts';
import {likelySkills} from '../engine/scope.ts';
import {loadedBefore} from '../engine/shot-validity.ts';
import {expectsNoSkill, noSkill} from '../project/cases/skill-names.ts';
import {classify} from '../stats/classify.ts';
import {isMeasured, toResult, type CaseResult, type ClassifiedShot} from '../stats/rates.ts';
import {explainShots, shownText, type Evidence, type Finding} from './explain-shots.ts';
import {explainStatus, isSetToNameOnly, listingStatusOf} from './listing-status.ts';
import {notShownIn} from './not-shown.ts';

export const labelChoices = ['confirm', 'fired', 'both', 'negative'] as const;

/** Keep a guessed label, expect the skill that fired, accept it beside the expected one, or expect no skill. */
export type LabelChoice = (typeof labelChoices)[number];

type Refusal = {readonly refusal: string};

/** The project's skill that fired most often. Failing shots come first, and in them the skills that were not wanted. */
function firedSkill({item, shots, renames}: CaseResult, skills: readonly Skill[]): string | Refusal {
	const measured = shots.filter(isMeasured);
	if (measured.length === 0) return {refusal: 'This case has no result yet, so no skill has fired. Run it first.'};
	const newNames = new Map([...(renames ?? [])].map(([now, old]) => [old, now]));
	const firedIn = (own: typeof shots): string[] =>
		tally(own.flatMap(({fired}) => fired)).map(([name]) => newNames.get(name) ?? name);
	const isUnwanted = (name: string): boolean => !wantedSkills(item).includes(name);
	const [inFailing, inAll] = [firedIn(measured.filter(({outcome}) => outcome !== 'pass')), firedIn(measured)];
	const candidates = [...inFailing.filter(isUnwanted), ...inFailing, ...inAll.filter(isUnwanted)];
	const found = candidates.find((name) => skills.some((skill) => skill.name === name));
	if (found !== undefined) return found;
	if (candidates.length > 0)
		return {refusal: `${candidates[0]} fired, but it is not one of this project's skills, so a case cannot expect it.`};
	const rejected = measured.flatMap((one) => one.skills.filter((name) => !one.fired.includes(name)))[0];
	if (rejected !== undefined)
		return {
			refusal: `The model called "${clip(rejected, 80)}", which is not a skill that it can load, so a case cannot expect it.`,
		};
	return {
		refusal: `${inAll.length > 0 ? 'Only the expected skill' : 'No skill'} fired on this case, so there is no other to accept.`,
	};
}

function withFired(result: CaseResult, keepsOthers: boolean, skills: readonly Skill[]): Expectation | Refusal {
	const {item} = result;
	const name = firedSkill(result, skills);
	if (typeof name !== 'string') return name;
	// "none" forbids every skill, but does not mean that the others must stay out once one is expected.
	const forbid = expectsNoSkill(item, skills) ? [] : item.forbid.filter((other) => other !== name);
	if (!keepsOthers) return {expect: [name], any: [], forbid};
	const wanted = wantedSkills(item);
	if (!isPositive(item))
		return {refusal: `This case expects no skill, so there are not two to accept. Accept ${name} alone instead.`};
	if (item.expect.length > 0 && wanted.length > 1)
		return {
			refusal: `This case needs several skills at once (${nameList(wanted)}), so it is unclear which one ${name} may replace. Edit the case.`,
		};
	if (wanted.includes(name)) return {refusal: `This case already accepts ${name}.`};
	return {expect: [], any: [...wanted, name], forbid};
}

function chosenLabel(result: CaseResult, choice: LabelChoice, skills: readonly Skill[]): Expectation | Refusal {
	if (choice === 'negative') return noSkill(skills);
	if (choice !== 'confirm') return withFired(result, choice === 'both', skills);
	const {expect, any, forbid, guessed} = result.item;
	if (guessed === undefined) return {refusal: 'This label is not a guess, so there is nothing to confirm.'};
	return expect.length + any.length + forbid.length > 0
		? {expect, any, forbid}
		: {refusal: 'No label could be guessed for this case, so there is nothing to confirm.'};
}

/** What the case would expect after a choice, or why the choice does not apply to it. */
export function labelAfter(result: CaseResult, choice: LabelChoice, skills: readonly Skill[]): Expectation | Refusal {
	const label = chosenLabel(result, choice, skills);
	const isSame = !('refusal' in label) && result.item.guessed === undefined && isSameExpectation(label, result.item);
	return isSame ? {refusal: 'This case already has that label.'} : label;
}

const wordingsTried = 3;
const listingCauses = {
	hidden: 'Not listed',
	missing: 'Not listed',
	cut: 'Description cut',
	'name-only': 'Description dropped',
	altered: 'Description misread',
};

function listingFindings({arm, probe, result}: Evidence): Finding[] {
	// A mentioned file can make the listing of the case's shots differ from the arm's.
	const listing = result.listing ?? probe?.listing;
	return wantedSkills(result.item).flatMap((name): Finding | Finding[] => {
		const skill = arm.snapshot.skills.find((candidate) => candidate.name === name);
		if (!skill && listing?.some((entry) => entry.name === name)) return [];
		if (!skill)
			return {
				cause: 'Not listed',
				evidence: `${arm.variant} has no skill ${name}.`,
				next: 'Show a variant that has it.',
			};
		const entry = listing && listingStatusOf(skill, listing);
		if (!entry || entry.status === 'full' || entry.status === 'escaped') return [];
		const found = entry.status === 'name-only' ? notShownIn(arm.snapshot, listing, name) : undefined;
		const isFull = found !== undefined && !isSetToNameOnly(arm.snapshot, name);
		return {
			cause: `${listingCauses[entry.status]}${found ? ` (${found.cause})` : ''}`,
			evidence: `${name}: ${explainStatus(entry, arm.snapshot)}`,
			next: `${isFull ? 'Make the listing fit' : `Fix ${skill.file}`}; no wording helps until the model sees it.`,
			actions: [isFull ? 'fix' : 'edit'],
		};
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
			actions: ['control', 'setup'],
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

/** A tried prompt with no expectation is explained as a case of the likeliest skill, where there is one. */
export function asLikelyCase({arm, probe}: Observed, result: CaseResult): CaseResult {
	const {item, shots} = result;
	const [skill] = isPositive(item) || item.forbid.length > 0 ? [] : likelySkills(arm.snapshot, item.prompt);
	if (!skill) return result;
	const expected = {...item, expect: [skill.name]};
	const lookUp = indexNames([...arm.snapshot.skills, ...(probe?.listing ?? [])]);
	const loaded = loadedBefore(arm, item, lookUp);
	return {
		...result,
		...toResult(
			expected,
			shots.map((one) => ({...one, ...classify(one.shot, expected, lookUp, loaded)})),
		),
	};
}
