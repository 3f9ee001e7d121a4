// The cases that a comparison won or lost, and how sure that is, for every report.
import {wantedSkills, type Case} from '../core/case.ts';
import {nameList} from '../core/names.ts';
import {describeProblem} from '../core/problem.ts';
import {installErrorOf} from '../engine/halt.ts';
import type {Observed} from '../engine/results.ts';
import {diffsAgainstFirst, retestsOf, type Measurement} from '../session/measurement.ts';
import {compareBySkill, takerOf, type CaseDiff} from '../stats/compare.ts';
import type {CaseResult} from '../stats/rates.ts';
import {movesOf} from '../stats/retest.ts';
import {styled, type Line} from './text/line.ts';
import type {Outcome} from './text/result-sentence.ts';
import {causesText, faultText} from './text/words.ts';

/** `unlisted` is a case whose skill is no longer listed. */
const certainties = ['unlisted', 'confirmed', 'unclear', 'unconfirmed', 'ruled-out'] as const;

export type SkillComparison = ReturnType<typeof compareBySkill>[number];

export type MovedCase = Pick<CaseDiff, 'item' | 'before' | 'after'> & {
	readonly direction: 'won' | 'lost';
	readonly certainty: (typeof certainties)[number];
	/** Who took a lost case, or what went wrong with a won one before. */
	readonly cause: string;
};

export function isSure({certainty}: MovedCase): boolean {
	return certainty === 'confirmed' || certainty === 'unlisted';
}

/** Whether it may be a real change. */
export function isNotable({certainty}: MovedCase): boolean {
	return certainty !== 'ruled-out';
}

/** Whether it fails a comparison that was retested. */
export function isSureLoss(moved: MovedCase): boolean {
	return moved.direction === 'lost' && isSure(moved);
}

function failureText(arm: Observed, result: CaseResult): string {
	const [taker, causes] = [takerOf(result), causesText(arm, result)];
	return taker === undefined ? faultText(arm, result) : `taken by ${taker}${causes && ` (${causes})`}`;
}

function unlistedText(arm: Observed, result: CaseResult, skills: readonly string[]): string {
	const [error] = skills.flatMap((skill) => installErrorOf(arm.installProblems, skill) ?? []);
	const cause = error ? describeProblem(error) : causesText(arm, result) || '"skillwatch check" may say why';
	return `${nameList(skills)} ${skills.length === 1 ? 'is' : 'are'} no longer listed (${cause})`;
}

/** The surest first, and losses before wins. Unless `retested`, no stored shot confirms a case. */
export function movedCases(
	first: Observed,
	later: Observed,
	diffs: readonly CaseDiff[],
	retest: Outcome | undefined,
	retested = retest !== undefined,
): MovedCase[] {
	const {ruledOut = [], unlisted = []} = retest ?? {};
	const tested = new Map<Case, Pick<MovedCase, 'direction' | 'certainty'>>();
	for (const {diff, change} of ruledOut) tested.set(diff.item, {direction: change, certainty: 'ruled-out'});
	for (const {diff, change, isConfirmed} of retest ? movesOf(retest) : [])
		tested.set(diff.item, {direction: change, certainty: isConfirmed ? 'confirmed' : 'unclear'});

	const moved = diffs.flatMap(({item, before, after, change}): MovedCase[] => {
		const gone = item.skip ? [] : wantedSkills(item).filter((skill) => unlisted.includes(skill));
		if (gone.length > 0)
			return [{item, before, after, direction: 'lost', certainty: 'unlisted', cause: unlistedText(later, after, gone)}];
		const move = retested ? tested.get(item) : undefined;
		const direction = retested ? move?.direction : change;
		if (direction !== 'won' && direction !== 'lost') return [];
		const cause = direction === 'lost' ? failureText(later, after) : `before: ${failureText(first, before)}`;
		return [{item, before, after, direction, certainty: move?.certainty ?? 'unconfirmed', cause}];
	});
	const rank = ({certainty, direction}: MovedCase): number =>
		2 * certainties.indexOf(certainty) + Number(direction === 'won');
	return moved.sort((a, b) => rank(a) - rank(b));
}

/** A later arm against the first. `diffs` are in the order of its results, and the overall comparison comes first. */
export type AgainstFirst = {
	readonly diffs: readonly CaseDiff[];
	readonly comparisons: readonly SkillComparison[];
	readonly moved: readonly MovedCase[];
};

export function againstFirst(measurement: Measurement): (AgainstFirst & {readonly retest: Outcome})[] {
	const [first, ...later] = measurement.arms;
	const allDiffs = diffsAgainstFirst(measurement);
	return retestsOf(measurement).map((retest, index) => {
		const [arm, diffs = []] = [later[index], allDiffs[index]];
		const moved = first && arm ? movedCases(first, arm, diffs, retest, measurement.retested === true) : [];
		return {diffs, retest, comparisons: compareBySkill(diffs), moved};
	});
}

/** Such as "lost (confirmed), taken by ads". */
export function movedLine(moved: MovedCase): Line {
	const {direction, certainty, cause} = moved;
	const [tone, first] = direction === 'won' ? (['good', 'rose'] as const) : (['bad', 'fell'] as const);
	const labels = {
		unlisted: styled(tone, direction),
		confirmed: styled(tone, `${direction} (confirmed)`),
		unconfirmed: styled(tone, `${direction} (not confirmed)`),
		unclear: styled('warn', `unclear (${first} so far)`),
		'ruled-out': styled('dim', `ruled out (${first} at first)`),
	};
	return [labels[certainty], isNotable(moved) ? `, ${cause}` : ''];
}

export function placeOf({file, line}: Case): string {
	return line === undefined ? file : `${file}:${line}`;
}
