import type {ArmChoice} from '../../core/arm.ts';
import {isHoldout, type Case} from '../../core/case.ts';
import {UserError} from '../../core/problem.ts';
import {oneLine} from '../../core/text.ts';
import {targetsOf} from '../../engine/plan.ts';
import type {ArmResults, Observed} from '../../engine/results.ts';
import {scratchOf} from '../../project/edit/write-description.ts';
import {compareDiffs, type Comparison} from '../../stats/compare.ts';
import {casesAround, diffArms, isOwn, type AuthoringContext} from './context.ts';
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

const mostClauses = 12;
const mostToMerge = 500;
const sentenceEnd = /(?<=[.!?;] |[。！？；])(?<!\b(?:e\.g|i\.e|etc|vs)\. )|(?<= )(?=[-•*] )/;
const clauseEnd = /(?<=, |: |[、，])|(?= (?:or|and) (?:when|whenever|if|for|to)\b)/;

function isShort(text: string): boolean {
	return !/\S\s+\S/.test(text) && !/[^\u0020-\u2FFF]{3}/.test(text);
}

function clausesOf(sentence: string): string[] {
	const clauses: string[] = [];
	for (const piece of sentence.split(clauseEnd)) {
		const joins = clauses.length > 0 && (isShort(piece) || isShort(clauses.at(-1) ?? ''));
		clauses.push(joins ? `${clauses.pop()}${piece}` : piece);
	}
	return clauses;
}

/** Pieces that join up to the whole text. A piece is at least two words long, and there are twelve at most. */
export function splitClauses(description: string): string[] {
	const all = description.split(sentenceEnd).flatMap(clausesOf);
	// Merging the shortest pair is quadratic, so a huge text is first joined into even groups.
	const size = Math.ceil(all.length / mostToMerge) || 1;
	const clauses = Array.from({length: Math.ceil(all.length / size)}, (_, index) =>
		all.slice(index * size, (index + 1) * size).join(''),
	);
	while (clauses.length > mostClauses) {
		const lengths = clauses.slice(1).map((clause, index) => clause.length + (clauses[index]?.length ?? 0));
		const shortest = lengths.indexOf(Math.min(...lengths));
		clauses.splice(shortest, 2, clauses.slice(shortest, shortest + 2).join(''));
	}
	return clauses;
}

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

function wholeChoice({measurer, project, choice}: AuthoringContext): ArmChoice {
	return {poolKey: 'trial 0', ...measurer.saveVariant(project.snapshot), ...choice};
}

/** What the model is shown with the whole description. It takes no shot. */
export async function observeWhole(context: AuthoringContext): Promise<Observed> {
	const {measurer, cases} = context;
	const arm = measurer.arm(wholeChoice(context));
	await measurer.measure(targetsOf([arm], cases, 0));
	return measurer.results.observe(arm);
}

/** Measures the description without each of its clauses in turn. */
export async function ablate(context: AuthoringContext): Promise<Ablation> {
	const {measurer, project, skill} = context;
	const {clauses, cases} = planAblation(context);
	const shared = wholeChoice(context);
	const whole = measurer.arm(shared);
	const arms = measurer.arms(
		shared,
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
	await sampleAll(
		context,
		arms.map((before) => ({before, after: whole, cases})),
		shots,
	);

	const effects = arms.map((arm, index): ClauseEffect => {
		const diffs = diffArms(context, arm, whole, cases);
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
