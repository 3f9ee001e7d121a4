import type {Arm, ArmChoice} from '../../core/arm.ts';
import {isHoldout, type Case} from '../../core/case.ts';
import {sum} from '../../core/lists.ts';
import {UserError} from '../../core/problem.ts';
import {count} from '../../core/text.ts';
import type {LaterStep} from '../../engine/forecast.ts';
import {retestStep} from '../../engine/sampler.ts';
import {scratchOf, type Scratch} from '../../project/edit/write-description.ts';
import {compareBySkill, compareDiffs} from '../../stats/compare.ts';
import {casesAround, diffArms, isOwn, measureAll, type AuthoringContext} from './context.ts';
import {mostRewrites, rewrite, rewritingStep} from './rewrite.ts';
import {firstShots, sampleAll, usesRetests} from './settle.ts';
import {
	recallSuggestion,
	rewriteArm,
	saveSuggestion,
	shotsOf,
	suggestionKey,
	suggestionOf,
	type Suggestion,
	type Trial,
} from './suggestion.ts';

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
	after: readonly LaterStep[],
): Promise<void> {
	const {results, settings} = context.measurer;
	for (let shots = 1; shots <= settings.shots; shots++) {
		const left = field.filter(({dropped}) => !dropped);
		const lacking = left.flatMap(({arm}) =>
			cases.map((item) => Math.max(0, settings.shots - Math.max(shots, results.of(arm, item).measured))),
		);
		const rest = {name: 'the race', arm: current, shots: sum(lacking), prompts: 0};
		await measureAll(
			context,
			left.map(({arm}) => arm),
			cases,
			shots,
			{later: [rest, ...after]},
		);
		for (const candidate of left) candidate.dropped = whyDropped(context, current, candidate, cases);
	}
}

/** The steps from the start of a round on. A rewrite that is dropped takes fewer shots. */
function stepsLeft(context: AuthoringContext, arm: Arm, rounds: number): LaterStep[] {
	const {settings} = context.measurer;
	const {training, holdout} = planSuggestion(context);
	const entries = rounds * mostRewrites * training.length;
	const raced = entries * settings.shots;
	return [
		...(rounds > 0 ? [rewritingStep(context, rounds)] : []),
		{name: 'the race', arm, shots: Math.ceil((entries + raced) / 2), mostShots: raced, prompts: entries},
		{name: 'the holdout', arm, shots: 2 * holdout.length * firstShots(settings), prompts: 2 * holdout.length},
		retestStep(arm, usesRetests(settings) ? holdout.length : 0),
	];
}

async function requireFiring(
	context: AuthoringContext,
	current: Arm,
	training: readonly Case[],
	later: readonly LaterStep[],
): Promise<void> {
	const {results, settings} = context.measurer;
	await measureAll(context, [current], training, settings.shots, {forVerdict: true, later});
	const names = new Set(context.project.snapshot.skills.map(({name}) => name));
	const fired = training.flatMap((item) => results.of(current, item).shots).flatMap((shot) => shot.fired);
	if (!fired.some((name) => names.has(name)))
		throw new UserError(
			'No skill of the project fired on any case, so no rewrite could be told from another. Run "skillwatch check", or compare hooks.',
		);
}

async function findWinner(
	context: AuthoringContext,
	current: Arm,
	rounds: number,
): Promise<{field: Candidate[]; cases: Case[]; winner?: Candidate}> {
	const {measurer, project, skill} = context;
	const {training} = planSuggestion(context);
	await requireFiring(context, current, training, stepsLeft(context, current, rounds));
	const field: Candidate[] = [];
	let cases = training;
	const gain = ({arm}: Candidate): number => {
		const {before, after} = compareDiffs(diffArms(context, current, arm, cases));
		return (after ?? 0) - (before ?? 0);
	};
	const leader = (): Candidate | undefined =>
		field.filter((candidate) => !candidate.dropped && gain(candidate) > 1e-9).sort((a, b) => gain(b) - gain(a))[0];
	for (let left = rounds; left > 0; left--) {
		const from = leader()?.arm ?? current;
		if (training.every((item) => measurer.results.of(from, item).rate === 1)) break;
		const afterRewriting = stepsLeft(context, current, left).map((step) =>
			step.name === 'rewriting' ? {...step, shots: left - 1} : step,
		);
		const wordings = (await rewrite(context, from, training, afterRewriting)).filter(
			(text) => !field.some(({scratch}) => scratch.description === text),
		);
		for (const scratch of wordings.map((text) => scratchOf(project, skill, text)))
			field.push({scratch, arm: rewriteArm(context, scratch, field.length)});
		// A rewrite's new words may reach neighbours that the old text never did.
		cases = [...new Set([...cases, ...trainingCases(context, wordings)])];
		await measureAll(context, [current], cases, measurer.settings.shots, {forVerdict: true, later: afterRewriting});
		await race(context, current, field, cases, stepsLeft(context, current, left - 1));
	}
	return {field, cases, winner: leader()};
}

async function tryOnHoldout(context: AuthoringContext, version: ArmChoice, winner: Arm): Promise<Trial> {
	const {measurer} = context;
	const {settings} = measurer;
	const {holdout: cases} = planSuggestion(context);
	const differences = [{}, {poolKey: 'trial 1', snapshot: winner.snapshot, variant: winner.variant}];
	const [before, after] = measurer.arms({...version, view: 'added'}, differences) as [Arm, Arm];
	await sampleAll(context, [{before, after, cases}], firstShots(settings));
	return {before: shotsOf(context, before, cases), after: shotsOf(context, after, cases)};
}

/** Races rewrites on the training cases, and then tries the best one, once, on the holdout. */
export async function suggest(context: AuthoringContext, rounds: number): Promise<Suggestion> {
	const {measurer, project, choice} = context;
	const {training} = planSuggestion(context);
	const version = {poolKey: 'trial 0', ...measurer.saveVariant(project.snapshot), ...choice};
	const current = measurer.arm(version);
	// This takes no shot, and waits for the fingerprint.
	await measureAll(context, [current], training, 0);
	const key = suggestionKey(context, current, rounds);
	const stored = measurer.settings.fresh ? undefined : await recallSuggestion(context, key, current);
	if (stored) return suggestionOf(context, current, stored, true);

	const {field, cases, winner} = await findWinner(context, current, rounds);
	const before = shotsOf(context, current, cases);
	const rewrites = field.map(({scratch, dropped, arm}) => ({
		scratch,
		dropped,
		training: {before, after: shotsOf(context, arm, cases)},
	}));
	// These shots picked the winner, so they may not speak for it in any later verdict.
	if (winner && !measurer.settings.dryRun) measurer.log.markSeen(winner.arm);
	const best = winner && {index: field.indexOf(winner), holdout: await tryOnHoldout(context, version, winner.arm)};
	if (key !== undefined && rewrites.length > 0) saveSuggestion(context, key, {rewrites, best});
	return suggestionOf(context, current, {rewrites, best}, false);
}
