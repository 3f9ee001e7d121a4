import {isHoldout, type Case} from '../core/case.ts';
import {UserError} from '../core/problem.ts';
import {count} from '../core/text.ts';
import type {Arm} from '../engine/results.ts';
import {compareBySkill, compareDiffs, type Comparison} from '../stats/compare.ts';
import {scratchOf, type Scratch} from '../project/edit/scratch.ts';
import {rewrite} from './rewrite.ts';
import {casesAround, diffArms, isOwn, measureAll, type AuthoringContext} from './context.ts';

export type Entrant = {readonly scratch: Scratch; readonly training: Comparison; readonly dropped?: string};

export type Suggestion = {
	readonly arm: Arm;
	readonly entrants: readonly Entrant[];
	/** The best on the training cases, if any beat the current text there, and how it then did on fresh holdout shots. */
	readonly best?: Entrant & {readonly holdout: Comparison};
	/** Only a verdict on the holdout earns this: the best of several is ahead by chance alone. */
	readonly recommended?: Scratch;
};

type Runner = {readonly scratch: Scratch; readonly arm: Arm; dropped?: string};

const fewest = {own: 4, others: 1, holdout: 3};
// Behind by this many pairs, a rewrite is not worth more shots, though it is no verdict.
const hopeless = 4;

// By prompt, since a holdout's twin without the tag would give it away.
function trainingCases(work: AuthoringContext, wordings?: readonly string[]): Case[] {
	const secret = new Set(work.project.cases.filter(isHoldout).map(({prompt}) => prompt));
	return casesAround(
		work,
		work.cases.filter(({prompt}) => !secret.has(prompt)),
		wordings,
	);
}

export function planSuggestion(work: AuthoringContext): {training: Case[]; holdout: Case[]} {
	const {skill, cases} = work;
	const training = trainingCases(work);
	const holdout = casesAround(work, cases.filter(isHoldout));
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

function whyDropped(work: AuthoringContext, current: Arm, {arm}: Runner, cases: readonly Case[]): string | undefined {
	const [all, ...groups] = compareBySkill(diffArms(work, current, arm, cases));
	const robbed = groups.find(
		({skill, verdict, lost}) =>
			skill !== work.skill.name &&
			(verdict === 'worse' || lost.filter(({takenBy}) => takenBy === work.skill.name).length > 1),
	);
	if (robbed) return robbed.skill === 'none' ? 'it fires on negatives' : `it takes cases from ${robbed.skill}`;
	return all && all.score.losses - all.score.wins >= hopeless ? 'it fell behind' : undefined;
}

// One shot a case at a time, so that a clear loser costs one round and not all.
async function race(
	work: AuthoringContext,
	current: Arm,
	field: readonly Runner[],
	cases: readonly Case[],
): Promise<void> {
	for (let shots = 1; shots <= work.rig.settings.shots; shots++) {
		const left = field.filter(({dropped}) => !dropped);
		await measureAll(
			work,
			left.map(({arm}) => arm),
			cases,
			shots,
		);
		for (const runner of left) runner.dropped = whyDropped(work, current, runner, cases);
	}
}

/** Races rewrites on the training cases, and then tries the best one, once, on the holdout. */
export async function suggest(work: AuthoringContext, rounds: number): Promise<Suggestion> {
	const {rig, project, skill, choice} = work;
	const {shots} = rig.settings;
	const {training, holdout} = planSuggestion(work);
	const version = {...rig.keep(project.snapshot), ...choice};
	const current = rig.arm({lane: 'trial 0', ...version});
	await measureAll(work, [current], training, shots, true);
	const names = new Set(project.snapshot.skills.map(({name}) => name));
	if (!training.some((item) => current.result(item).shots.some(({fired}) => fired.some((name) => names.has(name))))) {
		throw new UserError(
			'No skill of the project fired on any case, so no rewrite could be told from another. Run "skillwatch check", or compare hooks.',
		);
	}

	const field: Runner[] = [];
	let cases = training;
	const standing = ({arm}: Runner): Comparison => compareDiffs(diffArms(work, current, arm, cases));
	const gain = (runner: Runner): number => {
		const {before, after} = standing(runner);
		return (after ?? 0) - (before ?? 0);
	};
	const leader = (): Runner | undefined =>
		field.filter((runner) => !runner.dropped && gain(runner) > 1e-9).sort((a, b) => gain(b) - gain(a))[0];
	for (let round = 0; round < rounds; round++) {
		const from = leader()?.arm ?? current;
		if (training.every((item) => from.result(item).rate === 1)) break;
		const wordings = (await rewrite(work, from, training)).filter(
			(text) => !field.some(({scratch}) => scratch.description === text),
		);
		for (const scratch of wordings.map((text) => scratchOf(project, skill, text))) {
			field.push({
				scratch,
				arm: rig.arm({
					lane: `trial ${field.length + 1}`,
					snapshot: scratch.snapshot,
					variant: `rewrite ${field.length + 1}`,
					...choice,
				}),
			});
		}
		// A rewrite's new words may reach neighbours that the old text never did.
		cases = [...new Set([...cases, ...trainingCases(work, wordings)])];
		await measureAll(work, [current], cases, shots, true);
		await race(work, current, field, cases);
	}

	const entrants = field.map((runner) => ({
		scratch: runner.scratch,
		dropped: runner.dropped,
		training: standing(runner),
	}));
	const winner = leader();
	if (!winner) return {arm: current, entrants};
	// These shots picked the winner, so they may not speak for it in any later verdict.
	winner.arm.markSeen();
	const [before, after] = [version, winner.arm.spec].map(({snapshot, variant}, index) =>
		rig.arm({lane: `trial ${index}`, snapshot, variant, ...choice, view: 'added'}),
	) as [Arm, Arm];
	await measureAll(work, [before, after], holdout, shots);
	const tested = compareDiffs(diffArms(work, before, after, holdout));
	const best = entrants[field.indexOf(winner)];
	return {
		arm: current,
		entrants,
		best: best && {...best, holdout: tested},
		recommended: tested.verdict === 'better' ? winner.scratch : undefined,
	};
}
