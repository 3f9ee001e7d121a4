import * as z from 'zod';
import type {Arm} from '../../core/arm.ts';
import {inputKey, isHoldout, type Case} from '../../core/case.ts';
import {hashOf} from '../../core/hash.ts';
import type {Observed} from '../../engine/results.ts';
import {scratchOf, type Scratch} from '../../project/edit/write-description.ts';
import {compareDiffs, diffCases, type CaseDiff, type Comparison} from '../../stats/compare.ts';
import {isMeasured, toResult, type CaseResult} from '../../stats/rates.ts';
import {retestOf} from '../../stats/retest.ts';
import {measureAll, type AuthoringContext} from './context.ts';
import {confirmedComparisons, firstShots, usesRetests} from './settle.ts';

/** The shots of the current text and of a rewrite, case by case. */
export type Trial = {readonly before: readonly CaseResult[]; readonly after: readonly CaseResult[]};

/** All that one run of `suggest` has measured. */
type Trials = {
	readonly rewrites: readonly {readonly scratch: Scratch; readonly dropped?: string; readonly training: Trial}[];
	readonly best?: {readonly index: number; readonly holdout: Trial};
};

export type Entrant = {readonly scratch: Scratch; readonly training: Comparison; readonly dropped?: string};

export type Suggestion = Observed & {
	readonly entrants: readonly Entrant[];
	/** The best on the training cases, if any beat the current text there, and how it then did on fresh holdout shots. */
	readonly best?: Entrant & {
		readonly holdout: Comparison;
		/** How many holdout cases a retest has confirmed as won and as lost. */
		readonly confirmed: {readonly won: number; readonly lost: number};
	};
	/** Only the holdout earns this: the best of several is ahead by chance alone. */
	readonly recommended?: Scratch;
	/** Whether an earlier run took its shots. */
	readonly stored: boolean;
};

export function suggestionOf(
	{measurer}: AuthoringContext,
	current: Arm,
	{rewrites, best}: Trials,
	stored: boolean,
): Suggestion {
	const {settings, results} = measurer;
	const diffsOf = ({before, after}: Trial): CaseDiff[] => diffCases(before, after, settings);
	const entrants = rewrites.map(({training, ...rest}) => ({...rest, training: compareDiffs(diffsOf(training))}));
	const found = {...results.observe(current), entrants, stored};
	const winner = best && entrants[best.index];
	if (!best || !winner) return found;
	const diffs = diffsOf(best.holdout);
	const shots = firstShots(settings);
	const holdout = usesRetests(settings)
		? confirmedComparisons(diffs, shots, settings.threshold)()
		: compareDiffs(diffs);
	const {won, lost} = retestOf(diffs, shots);
	const isBetter =
		lost.length === 0 && (holdout.verdict === 'better' || (won.length > 0 && holdout.verdict !== 'worse'));
	return {
		...found,
		best: {...winner, holdout, confirmed: {won: won.length, lost: lost.length}},
		recommended: isBetter ? winner.scratch : undefined,
	};
}

// It names its shots and holds no figure, so a result whose shots are gone, or no longer count, is not used.
const sideSchema = z.array(z.object({case: z.string(), shots: z.array(z.string()), seen: z.array(z.string())}));
const trialSchema = z.object({before: sideSchema, after: sideSchema});
const recordSchema = z.object({
	rewrites: z.array(z.object({description: z.string(), dropped: z.string().optional(), training: trialSchema})),
	best: z.object({index: z.number(), holdout: trialSchema}).optional(),
});

type SideRecord = z.infer<typeof sideSchema>;
type TrialRecord = z.infer<typeof trialSchema>;

export function rewriteArm({measurer, choice}: AuthoringContext, {snapshot}: Scratch, index: number): Arm {
	return measurer.arm({...choice, poolKey: `trial ${index + 1}`, snapshot, variant: `rewrite ${index + 1}`});
}

export function shotsOf({measurer}: AuthoringContext, arm: Arm, cases: readonly Case[]): readonly CaseResult[] {
	return measurer.results.ofArm(arm, cases).results;
}

/** A hash of all that the result depends on. Without a fingerprint no shot is stored, and so no result. */
export function suggestionKey(context: AuthoringContext, current: Arm, rounds: number): string | undefined {
	const {measurer, project, skill, cases, writer} = context;
	const {settings, results} = measurer;
	const {fingerprint} = results.observe(current);
	const labels = cases.map((item) => [
		item.id,
		inputKey(item),
		item.expect,
		item.any,
		item.forbid,
		item.skip,
		isHoldout(item),
	]);
	const options = [writer, rounds, settings.shots, settings.threshold, usesRetests(settings)];
	const holdouts = project.cases.filter(isHoldout).map(({prompt}) => prompt);
	return fingerprint && hashOf('suggest', fingerprint, project.snapshot.id, skill.name, labels, holdouts, options);
}

function sideRecord(results: readonly CaseResult[]): SideRecord {
	return results.map(({item, shots}) => ({
		case: item.id,
		shots: shots.filter(isMeasured).map(({shot}) => shot.id),
		seen: shots.filter(({seen}) => seen).map(({shot}) => shot.id),
	}));
}

function trialRecord({before, after}: Trial): TrialRecord {
	return {before: sideRecord(before), after: sideRecord(after)};
}

export function saveSuggestion({measurer}: AuthoringContext, key: string, {rewrites, best}: Trials): void {
	measurer.saved.set(key, {
		rewrites: rewrites.map(({scratch: {description}, dropped, training}) => ({
			description,
			dropped,
			training: trialRecord(training),
		})),
		best: best && {index: best.index, holdout: trialRecord(best.holdout)},
	} satisfies z.infer<typeof recordSchema>);
}

/** The shots that a record names, as they counted then. Undefined if one is missing. */
function readSide({measurer, cases}: AuthoringContext, arm: Arm, side: SideRecord): CaseResult[] | undefined {
	const found = side.flatMap(({case: id, shots: ids, seen}) => {
		const item = cases.find((one) => one.id === id);
		const result = item && measurer.results.of(arm, item);
		const shots = (result?.shots ?? [])
			.filter(({shot}) => ids.includes(shot.id))
			.map((classified) => ({...classified, seen: seen.includes(classified.shot.id)}));
		return item && shots.length === ids.length ? [{...result, ...toResult(item, shots)}] : [];
	});
	return found.length === side.length ? found : undefined;
}

/** What an earlier run with this key measured, if all of it is still in the store. It takes no shot. */
export async function recallSuggestion(
	context: AuthoringContext,
	key: string | undefined,
	current: Arm,
): Promise<Trials | undefined> {
	const {measurer, project, skill, cases} = context;
	const record = recordSchema.safeParse(key && measurer.saved.get(key)).data;
	if (!record) return undefined;
	const field = record.rewrites.map((entry, index) => {
		const scratch = scratchOf(project, skill, entry.description);
		return {...entry, scratch, arm: rewriteArm(context, scratch, index)};
	});
	await measureAll(
		context,
		field.map(({arm}) => arm),
		cases,
		0,
	);
	const read = (arm: Arm | undefined, trial: TrialRecord): Trial | undefined => {
		const [before, after] = [readSide(context, current, trial.before), arm && readSide(context, arm, trial.after)];
		return before && after && {before, after};
	};
	const rewrites = field.flatMap(({scratch, dropped, arm, training: recorded}) => {
		const training = read(arm, recorded);
		return training ? [{scratch, dropped, training}] : [];
	});
	if (rewrites.length < field.length) return undefined;
	if (!record.best) return {rewrites};
	const {index} = record.best;
	const holdout = read(field[index]?.arm, record.best.holdout);
	return holdout && {rewrites, best: {index, holdout}};
}
