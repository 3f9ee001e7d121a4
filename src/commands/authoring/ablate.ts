import * as z from 'zod';
import {isOffline} from '../../core/arm.ts';
import {isHoldout, type Case} from '../../core/case.ts';
import {UserError} from '../../core/problem.ts';
import type {Skill} from '../../core/snapshot.ts';
import {notShownBySkill} from '../../diagnose/not-shown.ts';
import {diffsFor} from '../../engine/drift.ts';
import type {ArmResults} from '../../engine/results.ts';
import {scopeOf} from '../../engine/scope.ts';
import {concerns} from '../../project/cases/select-cases.ts';
import {scratchOf} from '../../project/edit/write-description.ts';
import {compareDiffs, diffCase, type CaseDiff, type Comparison} from '../../stats/compare.ts';
import {isMeasured, toResult, type CaseResult} from '../../stats/rates.ts';
import {retestOf} from '../../stats/retest.ts';
import {joinClauses, splitClauses} from './clauses.ts';
import {currentArm, inOwnPlugin, isOwn, type AuthoringContext} from './context.ts';
import {sampleAll} from './workflow.ts';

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
	/** Whether a case counts as won or lost only after a retest. */
	readonly retested: boolean;
	readonly clauses: readonly ClauseEffect[];
};

/** Of these cases, the skill's own, those that forbid it, and the neighbours' that it is likeliest to take. */
function casesAround({project, skill}: AuthoringContext, runnable: readonly Case[]): Case[] {
	const {reasons} = scopeOf(runnable, project.snapshot, project.snapshot, [{names: [skill.name], confusedWith: []}]);
	const isNear = (item: Case): boolean => (reasons.get(item) ?? 'sample') !== 'sample';
	return runnable.filter((item) => isNear(item) || concerns(item, skill.name) || item.forbid.includes(skill.name));
}

export function planAblation(context: AuthoringContext): {clauses: string[]; cases: Case[]} {
	const {skill} = context;
	const clauses = splitClauses(skill.description);
	if (clauses.length < 2)
		throw new UserError(`The description of ${skill.name} is a single clause, so there is nothing to drop.`);
	const training = context.cases.filter((item) => !item.skip && !isHoldout(item));
	const cases = casesAround(context, training);
	if (!cases.some((item) => isOwn(item, skill)))
		throw new UserError(
			`${skill.name} has no cases outside the holdout. Write some, or have them drafted with "skillwatch draft".`,
		);
	return {clauses, cases};
}

function paired(result: CaseResult, other: CaseResult): CaseResult {
	return {...result, ...toResult(result.item, result.shots.filter(isMeasured).slice(0, other.measured))};
}

/** A case is won or lost only if a retest has confirmed it, and its rates are over whole pairs. */
function confirmedDiffs(diffs: readonly CaseDiff[], shots: number, threshold: number): CaseDiff[] {
	const {won, lost} = retestOf(diffs, shots);
	return diffs.map((diff) => {
		const {before, after, score} = diff;
		const change = won.includes(diff) ? 'won' : lost.includes(diff) ? 'lost' : 'unchanged';
		return {...diffCase(paired(before, after), paired(after, before), {threshold}), change, score};
	});
}

function clauseEffect(text: string, diffs: readonly CaseDiff[], skill: Skill): ClauseEffect {
	const own = compareDiffs(diffs.filter(({item}) => isOwn(item, skill)));
	const others = compareDiffs(diffs.filter(({item}) => !isOwn(item, skill)));
	const helps = [own, others].some(({won, verdict}) => won.length > 0 || verdict === 'better');
	const harms = [own, others].some(({lost, verdict}) => lost.length > 0 || verdict === 'worse');
	return {text, own, others, effect: helps ? (harms ? 'both' : 'wins') : harms ? 'misfires' : 'idle'};
}

/** Measures the description without each of its clauses in turn. */
export async function ablate(given: AuthoringContext): Promise<Ablation> {
	const context = await inOwnPlugin(given);
	const {measurer, project, skill} = context;
	const {clauses, cases} = planAblation(context);
	const whole = await currentArm(context);
	const differences = clauses.map((_clause, index) => {
		const {snapshot} = scratchOf(project, skill, joinClauses(clauses.toSpliced(index, 1)));
		return {poolKey: `trial ${index + 1}`, snapshot, variant: `without ${index + 1}`};
	});
	const arms = measurer.arms({...context.choice, poolKey: '', snapshot: whole.snapshot, variant: ''}, differences);
	const {settings} = measurer;
	const retested = settings.retest !== false;
	// What each case gets in each arm before any retest.
	const shots = retested ? Math.ceil(settings.shots / 3) : settings.shots;
	const scopes = arms.map((before) => ({before, after: whole, cases, focus: cases, deeper: cases, neighbours: []}));
	await sampleAll(context, scopes, shots);

	const effects = scopes.map((scope, index) => {
		const diffs = diffsFor(measurer, scope);
		return clauseEffect(
			clauses[index] ?? '',
			retested ? confirmedDiffs(diffs, shots, settings.threshold) : diffs,
			skill,
		);
	});
	return {...measurer.results.ofArm(whole, cases), skill: skill.name, retested, clauses: effects};
}

export const effectSchema = z.object({
	verdict: z.enum(['better', 'worse', "can't tell yet"]),
	baselineRate: z.number().nullable(),
	rate: z.number().nullable(),
	won: z.array(z.string()),
	lost: z.array(z.string()),
});

export function effectJson({verdict, before, after, won, lost}: Comparison): z.infer<typeof effectSchema> {
	const idsOf = (diffs: readonly CaseDiff[]): string[] => diffs.map(({item}) => item.id);
	return {verdict, baselineRate: before, rate: after, won: idsOf(won), lost: idsOf(lost)};
}

export function ablationJson(ablation: Ablation, costUsd: number): object {
	const {arm, model, skill, results} = ablation;
	const found = notShownBySkill(ablation, results).get(skill);
	const notShown = found && {skill, status: found.status, cause: found.cause};
	const clauses = ablation.clauses.map((one) => ({...one, own: effectJson(one.own), others: effectJson(one.others)}));
	return {model, costUsd, offline: isOffline(arm), notShown, clauses};
}
