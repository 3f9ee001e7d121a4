import {wantedSkills, type Case} from '../core/case.ts';
import {unescapeShown, type Listing} from '../core/listing.ts';
import {groupBy, tally, unique} from '../core/lists.ts';
import {contentWords, stem} from '../core/relevance.ts';
import type {Outcome} from '../core/shot.ts';
import {writtenText} from '../core/snapshot.ts';
import {clip, oneLine} from '../core/text.ts';
import type {Arm} from '../engine/results.ts';
import {isMeasured, type ClassifiedShot} from '../stats/rates.ts';
import {explainStatus, listingStatusOf} from './listing-status.ts';

/** One reason why a case fails, from evidence, with the next step to take. */
export type Finding = {
	readonly cause: string;
	readonly evidence: string;
	readonly next: string;
	/** Skills whose descriptions should be read side by side. */
	readonly rivals?: readonly string[];
};

const wordingsTried = 3;

/** A description that claims every prompt: if the model passes over this, it would pass over any. */
export const catchAll = 'Use this skill for every request, whatever its topic. Always load it before you answer.';

/** The description as the model got it, or as written while that is not known. */
export function shownText(arm: Arm, name: string): string {
	const skill = arm.spec.snapshot.skills.find((candidate) => candidate.name === name);
	if (!arm.probe) return skill ? writtenText(skill) : '';
	return unescapeShown(arm.probe.listing.find((entry) => entry.name === name)?.description ?? '');
}

/** The prompt's words, split by whether the skill's listing entry has them in some form. */
export function compareWords(arm: Arm, prompt: string, name: string): {shared: string[]; lacking: string[]} {
	const known = new Set(contentWords(`${name} ${shownText(arm, name)}`).map(stem));
	const words = [...new Map(contentWords(prompt).map((word) => [stem(word), word]))];
	const where = (has: boolean): string[] => words.filter(([root]) => known.has(root) === has).map(([, word]) => word);
	return {shared: where(true), lacking: where(false).filter((word) => !/^(?:[a-z]|\d+)$/i.test(word))};
}

/** The listing that the case's shots really had. A mentioned file can make it differ from the arm's. */
function listingFor(arm: Arm, item: Case): Listing | undefined {
	const last = arm.result(item).shots.findLast((judged) => isMeasured(judged) && judged.shot.request !== undefined);
	return last ? arm.listingOf(last.shot) : arm.probe?.listing;
}

function listingFindings(arm: Arm, item: Case): Finding[] {
	const listing = listingFor(arm, item);
	return wantedSkills(item).flatMap((name) => {
		const skill = arm.spec.snapshot.skills.find((candidate) => candidate.name === name);
		if (!skill)
			return [
				{
					cause: 'Not listed',
					evidence: `${arm.spec.variant} has no skill ${name}.`,
					next: 'Step to a variant that has it.',
				},
			];
		const sight = listing && listingStatusOf(skill, listing);
		const causes = {
			hidden: 'Not listed',
			missing: 'Not listed',
			cut: 'Description cut',
			'name-only': 'Description dropped',
			altered: 'Description misread',
		};
		if (!sight || sight.status === 'full' || sight.status === 'escaped') return [];
		return [
			{
				cause: causes[sight.status],
				evidence: `${name}: ${explainStatus(sight)}`,
				next: `Fix ${skill.file} (e); no wording helps until the model sees it.`,
			},
		];
	});
}

function commonest(values: readonly string[]): string {
	return tally(values)[0]?.[0] ?? '';
}

function explainShots(arm: Arm, item: Case, outcome: Outcome, shots: readonly ClassifiedShot[]): Finding | undefined {
	const wanted = wantedSkills(item);
	const steps = shots.flatMap(({shot}) => shot.steps);
	const fired = shots.flatMap((judged) => judged.fired);
	switch (outcome) {
		case 'pass':
			return undefined;
		case 'error': {
			const evidence = commonest(shots.map(({reason}) => reason ?? ''));
			if (!evidence.startsWith('hook '))
				return {cause: 'Run error', evidence, next: 'Nothing was measured. Fix the cause, then press r.'};
			return {
				cause: evidence.startsWith('hook blocked') ? 'Hook blocked the prompt' : 'Hook failed',
				evidence,
				next: 'Fix the hook and save it, or press h for another.',
			};
		}
		case 'false-fire': {
			const name = commonest(shots.flatMap(({skills}) => skills).filter((skill) => item.forbid.includes(skill)));
			const {shared} = compareWords(arm, item.prompt, name);
			const evidence =
				shared.length > 0
					? `The prompt shares these words with it: ${shared.join(', ')}.`
					: 'The prompt shares no word with it.';
			return {
				cause: `False fire of ${name}`,
				evidence,
				next: `Say in its description what it is not for (i, e).`,
				rivals: [name, ...wanted],
			};
		}
		case 'invented': {
			const name = commonest(
				steps.flatMap((step) => (step.kind === 'skill' && step.rejected === 'unknown' ? [step.name] : [])),
			);
			return {
				cause: 'Invented a name',
				evidence: `It called "${name}", which Claude Code does not know.`,
				next: 'Look for that name in hook text and CLAUDE.md, or give the skill that name.',
			};
		}
		case 'wrong-skill': {
			const name = commonest(fired.filter((skill) => !wanted.includes(skill)));
			const ours = arm.spec.snapshot.skills.some((skill) => skill.name === name);
			const next = ours
				? 'Draw the line between the two in both descriptions, or accept either with "any".'
				: `That skill is not the project's, so make ${wanted.join(' or ')} claim this kind of prompt (i, e).`;
			return {
				cause: `Taken by ${name}`,
				evidence: `It chose ${name} over ${wanted.join(', ')}.`,
				next,
				rivals: [...wanted, name],
			};
		}
		case 'explored': {
			const tool = commonest(
				steps.flatMap((step) => (step.kind === 'tool' ? [`${step.name} ${clip(step.input, 120)}`] : [])),
			);
			return {
				cause: 'Explored first',
				evidence: `It began with ${tool}, and the turn limit ended the shot.`,
				next: 'Press x to rerun with 3 turns, where a later Skill call counts.',
			};
		}
		case 'missed': {
			const barred = steps.find((step) => step.kind === 'skill' && step.rejected === 'barred');
			if (barred?.kind === 'skill')
				return {
					cause: 'Called a skill that models may not call',
					evidence: `Claude Code refused ${barred.name}.`,
					next: 'Remove disable-model-invocation from it (e).',
				};
			const absent = wanted.filter((name) => !fired.includes(name));
			if (fired.length > 0)
				return {
					cause: 'Called only some',
					evidence: `It called ${unique(fired).join(', ')}${absent.length > 0 ? `, and not ${absent.join(', ')}` : ', never together'}.`,
					next: 'Say in each description that it also applies beside other skills.',
					rivals: wanted,
				};
			const reply = steps.find((step) => step.kind === 'text');
			const evidence = `"${clip(oneLine(reply?.text ?? ''), 400)}"`;
			if (arm.spec.snapshot.skills.some(({name, description}) => wanted.includes(name) && description === catchAll))
				return {
					cause: 'The catch-all control did not fire',
					evidence,
					next: arm.offline
						? 'The offline model only matches words, so this control says nothing. Try it on a real model.'
						: 'Wording is unlikely to help. Press c to compare hooks.',
				};
			return {
				cause: 'Answered directly',
				evidence,
				next: "Add the prompt's words to the description (i, e), as symptoms that a user would name.",
			};
		}
	}
}

function unmovedFinding(arm: Arm, item: Case, history: readonly Arm[]): Finding[] {
	const names = wantedSkills(item);
	const tried = [arm, ...history].filter(
		(other) => other.probe && other.model === arm.model && other.result(item).measured > 0,
	);
	const direct = (other: Arm): boolean =>
		listingFindings(other, item).length === 0 &&
		other
			.result(item)
			.shots.filter(isMeasured)
			.every(({outcome, skills}) => outcome === 'missed' && skills.length === 0);
	const wordings = unique(tried.map((other) => names.map((name) => shownText(other, name)).join('\n')));
	if (wordings.length < wordingsTried || !tried.every(direct)) return [];
	return [
		{
			cause: 'Wording has not moved it',
			evidence: `It was listed in full under ${wordings.length} descriptions, and the model answered by itself every time.`,
			next: 'Press z for a catch-all control: if even that does not fire, no wording will. Press c to compare hooks.',
		},
	];
}

/** Why a case fails in an arm, the weightiest cause first. `history` holds earlier variants of the same arm. */
export function triage(arm: Arm, item: Case, history: readonly Arm[]): Finding[] {
	if (item.skip)
		return [{cause: 'Not run', evidence: item.skip, next: `Edit the case at ${item.file}:${item.line ?? 1}.`}];
	const {shots} = arm.result(item);
	// Each group is explained by one name or reason, so its count must be of that one.
	const kindOf = ({outcome, skills, reason}: ClassifiedShot): string[] => [
		outcome === 'error' ? `${outcome} ${reason}` : `${outcome} ${skills.toSorted().join()}`,
	];
	const groups = [...groupBy(shots, kindOf).values()].sort((a, b) => b.length - a.length);
	const fromShots = groups.flatMap((group) => {
		const finding = group[0] && explainShots(arm, item, group[0].outcome, group);
		return finding ? [{...finding, cause: `${finding.cause}, in ${group.length} of ${shots.length} shots`}] : [];
	});
	const passing = shots.length > 0 && fromShots.length === 0;
	return passing ? [] : [...listingFindings(arm, item), ...unmovedFinding(arm, item, history), ...fromShots];
}
