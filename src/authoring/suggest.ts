import {isHoldout, type Case} from '../core/case.ts';
import {UserError} from '../core/problem.ts';
import {count} from '../core/text.ts';
import type {Arm} from '../core/arm.ts';
import type {Observed} from '../engine/results.ts';
import {compareBySkill, compareDiffs, type Comparison} from '../stats/compare.ts';
import {scratchOf, type Scratch} from '../project/edit/scratch.ts';
import {rewrite} from './rewrite.ts';
import {casesAround, diffArms, isOwn, measureAll, type AuthoringContext} from './context.ts';

export type Entrant = {readonly scratch: Scratch; readonly training: Comparison; readonly dropped?: string};

export type Suggestion = Observed & {
	readonly entrants: readonly Entrant[];
	/** The best on the training cases, if any beat the current text there, and how it then did on fresh holdout shots. */
	readonly best?: Entrant & {readonly holdout: Comparison};
	/** Only a verdict on the holdout earns this: the best of several is ahead by chance alone. */
	readonly recommended?: Scratch;
};

type Candidate = {readonly scratch: Scratch; readonly arm: Arm; dropped?: string};

const fewest = {own: 4, others: 1, holdout: 3};
// Behind by this many pairs, a rewrite is not worth more shots, though it is no verdict.
const hopeless = 4;

// By prompt, since a holdout's twin without the tag would give it away.
function trainingCases(context: AuthoringContext, wordings?: readonly string[]): Case[] {
	const secret = new Set(context.project.cases.filter(isHoldout).map(({prompt}) => prompt));
	return casesAround(
		context,
		context.cases.filter(({prompt}) => !secret.has(prompt)),
		wordings,
	);
}

export function planSuggestion(context: AuthoringContext): {training: Case[]; holdout: Case[]} {
	const {skill, cases} = context;
	const training = trainingCases(context);
	const holdout = casesAround(context, cases.filter(isHoldout));
	const own = training.filter((item) => isOwn(item, skill)).length;
	if (
		own < fewest.own ||
		training.length - own < fewest.others ||
		holdout.length < fewest.holdout ||
		!holdout.some((item) => isOwn(item, skill))
	) {
		const has = `${count(own, 'case')} of its own, ${training.length - own} on which it must not fire, and ${holdout.length} tagged holdout`;
		throw new UserError(
			`Too few cases: ${skill.name} has ${has}. It needs ${fewest.own} of its own, ${fewest.others} on which it must not fire, and ${fewest.holdout} holdouts that include one of its own. "skillwatch draft" writes some.`,
		);
	}
	return {training, holdout};
}

function whyDropped(
	context: AuthoringContext,
	current: Arm,
	{arm}: Candidate,
	cases: readonly Case[],
): string | undefined {
	const [all, ...groups] = compareBySkill(diffArms(context, current, arm, cases));
	const robbed = groups.find(
		({skill, verdict, lost}) =>
			skill !== context.skill.name &&
			(verdict === 'worse' || lost.filter(({takenBy}) => takenBy === context.skill.name).length > 1),
	);
	if (robbed) return robbed.skill === 'none' ? 'it fires on negatives' : `it takes cases from ${robbed.skill}`;
	return all && all.score.losses - all.score.wins >= hopeless ? 'it fell behind' : undefined;
}

// One shot a case at a time, so that a clear loser costs one round and not all.
async function race(
	context: AuthoringContext,
	current: Arm,
	field: readonly Candidate[],
	cases: readonly Case[],
): Promise<void> {
	for (let shots = 1; shots <= context.measurer.settings.shots; shots++) {
		const left = field.filter(({dropped}) => !dropped);
		await measureAll(
			context,
			left.map(({arm}) => arm),
			cases,
			shots,
		);
		for (const candidate of left) candidate.dropped = whyDropped(context, current, candidate, cases);
	}
}

/** Races rewrites on the training cases, and then tries the best one, once, on the holdout. */
export async function suggest(context: AuthoringContext, rounds: number): Promise<Suggestion> {
	const {measurer, project, skill, choice} = context;
	const {results, settings} = measurer;
	const {shots} = settings;
	const {training, holdout} = planSuggestion(context);
	const version = {poolKey: 'trial 0', ...measurer.saveVariant(project.snapshot), ...choice};
	const current = measurer.arm(version);
	await measureAll(context, [current], training, shots, true);
	const names = new Set(project.snapshot.skills.map(({name}) => name));
	if (
		!training.some((item) => results.of(current, item).shots.some(({fired}) => fired.some((name) => names.has(name))))
	) {
		throw new UserError(
			'No skill of the project fired on any case, so no rewrite could be told from another. Run "skillwatch check", or compare hooks.',
		);
	}

	const field: Candidate[] = [];
	let cases = training;
	const standing = ({arm}: Candidate): Comparison => compareDiffs(diffArms(context, current, arm, cases));
	const gain = (candidate: Candidate): number => {
		const {before, after} = standing(candidate);
		return (after ?? 0) - (before ?? 0);
	};
	const leader = (): Candidate | undefined =>
		field.filter((candidate) => !candidate.dropped && gain(candidate) > 1e-9).sort((a, b) => gain(b) - gain(a))[0];
	for (let round = 0; round < rounds; round++) {
		const from = leader()?.arm ?? current;
		if (training.every((item) => results.of(from, item).rate === 1)) break;
		const wordings = (await rewrite(context, from, training)).filter(
			(text) => !field.some(({scratch}) => scratch.description === text),
		);
		for (const scratch of wordings.map((text) => scratchOf(project, skill, text))) {
			field.push({
				scratch,
				arm: measurer.arm({
					...version,
					poolKey: `trial ${field.length + 1}`,
					snapshot: scratch.snapshot,
					variant: `rewrite ${field.length + 1}`,
				}),
			});
		}
		// A rewrite's new words may reach neighbours that the old text never did.
		cases = [...new Set([...cases, ...trainingCases(context, wordings)])];
		await measureAll(context, [current], cases, shots, true);
		await race(context, current, field, cases);
	}

	const entrants = field.map((candidate) => ({
		scratch: candidate.scratch,
		dropped: candidate.dropped,
		training: standing(candidate),
	}));
	const winner = leader();
	if (!winner) return {...results.observe(current), entrants};
	// These shots picked the winner, so they may not speak for it in any later verdict.
	measurer.markSeen(winner.arm);
	const {snapshot, variant} = winner.arm;
	const differences = [{}, {poolKey: 'trial 1', snapshot, variant}];
	const [before, after] = measurer.arms({...version, view: 'added'}, differences) as [Arm, Arm];
	await measureAll(context, [before, after], holdout, shots);
	const tested = compareDiffs(diffArms(context, before, after, holdout));
	const best = entrants[field.indexOf(winner)];
	return {
		...results.observe(current),
		entrants,
		best: best && {...best, holdout: tested},
		recommended: tested.verdict === 'better' ? winner.scratch : undefined,
	};
}
