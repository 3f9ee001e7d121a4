import {isHoldout, type Case} from '../../core/case.ts';
import {UserError} from '../../core/problem.ts';
import {oneLine} from '../../core/text.ts';
import {diffsFor} from '../../engine/drift.ts';
import type {ArmResults} from '../../engine/results.ts';
import {scratchOf} from '../../project/edit/write-description.ts';
import {compareDiffs, type Comparison} from '../../stats/compare.ts';
import {splitClauses} from './clauses.ts';
import {casesAround, isOwn, type AuthoringContext, currentArm, inOwnPlugin} from './context.ts';
import {confirmedComparisons, firstShots, sampleAll, usesRetests} from './settle.ts';

/** What the description gains by having a clause: each comparison runs from without it to with it. */
export type ClauseEffect = {
	readonly text: string;
	readonly own: Comparison;
	/** On the negatives and the neighbours' cases, where a clause can only do harm or keep the skill away. */
	readonly others: Comparison;
	readonly effect: 'wins' | 'misfires' | 'both' | 'idle';
};

/** The results are those of the whole description. */
export type Ablation = ArmResults & {
	readonly skill: string;
	readonly cases: number;
	/** Whether a case counts as won or lost only after a retest. */
	readonly retested: boolean;
	readonly clauses: readonly ClauseEffect[];
};

export function planAblation(context: AuthoringContext): {clauses: string[]; cases: Case[]} {
	const {skill} = context;
	const clauses = splitClauses(skill.description);
	if (clauses.length < 2)
		throw new UserError(`The description of ${skill.name} is a single clause, so there is nothing to drop.`);
	const cases = casesAround(
		context,
		context.cases.filter((item) => !isHoldout(item)),
	);
	if (!cases.some((item) => isOwn(item, skill)))
		throw new UserError(
			`${skill.name} has no cases outside the holdout. Write some, or have them drafted with "skillwatch draft".`,
		);
	return {clauses, cases};
}

/** Measures the description without each of its clauses in turn. */
export async function ablate(given: AuthoringContext): Promise<Ablation> {
	// This throws for a skill that cannot be ablated, before any process starts.
	planAblation(given);
	const context = await inOwnPlugin(given);
	const {measurer, project, skill} = context;
	const {clauses, cases} = planAblation(context);
	const whole = await currentArm(context);
	const arms = measurer.arms(
		{...context.choice, poolKey: '', snapshot: whole.snapshot, variant: ''},
		clauses.map((_clause, index) => {
			const {snapshot} = scratchOf(
				project,
				skill,
				oneLine(clauses.toSpliced(index, 1).join('')).replace(/[,;:]$/, '.'),
			);
			return {poolKey: `trial ${index + 1}`, snapshot, variant: `without ${index + 1}`};
		}),
	);
	const {settings} = measurer;
	const [shots, retested] = [firstShots(settings), usesRetests(settings)];
	const scope = {after: whole, cases, focus: cases, deeper: cases, neighbours: []};
	await sampleAll(
		context,
		arms.map((before) => ({...scope, before})),
		shots,
	);

	const effects = arms.map((arm, index): ClauseEffect => {
		const diffs = diffsFor(measurer, {before: arm, after: whole, cases});
		const compare = retested
			? confirmedComparisons(diffs, shots, settings.threshold)
			: (among: (item: Case) => boolean): Comparison => compareDiffs(diffs.filter(({item}) => among(item)));
		const [own, others] = [compare((item) => isOwn(item, skill)), compare((item) => !isOwn(item, skill))];
		const helps = [own, others].some(({won, verdict}) => won.length > 0 || verdict === 'better');
		const harms = [own, others].some(({lost, verdict}) => lost.length > 0 || verdict === 'worse');
		return {
			text: clauses[index] ?? '',
			own,
			others,
			effect: helps ? (harms ? 'both' : 'wins') : harms ? 'misfires' : 'idle',
		};
	});
	return {...measurer.results.ofArm(whole, cases), skill: skill.name, cases: cases.length, retested, clauses: effects};
}
