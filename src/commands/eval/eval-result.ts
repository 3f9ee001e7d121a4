import {caveatOf, isLocal, placeLabel} from '../../core/arm.ts';
import {isHoldout} from '../../core/case.ts';
import {tally, unique} from '../../core/lists.ts';
import {count, present} from '../../core/text.ts';
import {Results} from '../../engine/results.ts';
import {schemaVersion, type AnswerReport, type EvalReport, type GroupReport} from '../../session/json/schemas.ts';
import type {Session, SessionStatus} from '../../session/session.ts';
import type {Evaluation} from './evaluation.ts';
import {isBelow, type CaseScore, type GroupScore, type Run, type Scores} from './scores.ts';

/** A graded eval, as plain data. */
export type EvalResult = SessionStatus & {
	readonly scores: Scores;
	readonly threshold: number;
	readonly local: boolean;
	readonly judgeModel: string | null;
	/** What was measured, by whom and where. */
	readonly heading: string;
	readonly outcome: string;
	/** The cases whose answers may be shown. */
	readonly open: readonly CaseScore[];
	readonly redact: Session['redact'];
};

export function scoreText(score: number | null): string {
	return score === null ? '–' : score.toFixed(2);
}

export function deltaText(delta: number | null): string {
	return delta === null ? '–' : `${delta > 0 ? '+' : ''}${delta.toFixed(2)}`;
}

export function armTitle({evaluation: {options}}: Scores, name: string): string {
	if (typeof options.baseline !== 'object') return name;
	return name === 'with' ? options.current.variant : options.baseline.variant;
}

function groupOutcome(scores: Scores, {arms, delta, verdict, pairs}: GroupScore): string {
	const means = arms.map(({name, score}) => `${armTitle(scores, name)} ${scoreText(score)}`).join(', ');
	return verdict === undefined || delta === null
		? means
		: `${means}: ${deltaText(delta)}, ${verdict} (better in ${count(pairs.wins, 'run')}, worse in ${pairs.losses})`;
}

function headingOf(results: Results, {cases, options}: Evaluation, judgeModel: string | null): string {
	const answerers = cases.flatMap(({arms}) => arms.map(({arm}) => results.observe(arm)));
	const models = answerers.map(({arm, model}) =>
		isLocal(arm) ? `${caveatOf(arm)}: ${model}` : (caveatOf(arm) ?? model),
	);
	return present(
		options.current.variant,
		models.length > 0 && `answers by ${unique(models).join(', ')}`,
		judgeModel !== null && `judged by ${judgeModel}`,
		...unique(answerers.map(({arm}) => placeLabel(arm.provider.place))),
	).join(' · ');
}

function notesOf({evaluation: {skipped, options}, cases, main, complete, mismatch}: Scores): string[] {
	const runs = cases.flatMap(({arms}) => arms.flatMap((arm) => arm.runs));
	return present(
		mismatch,
		!complete && cases.length > 0 && 'Incomplete, so no verdict is given.',
		main.saturated &&
			'The suite is saturated: the baseline already scores 0.90 or more, so it cannot show a gain. Add harder cases.',
		options.judgeModel === undefined && cases.length > 0 && 'There is no judge, so only mechanical graders score.',
		...tally(runs.flatMap(({error}) => error ?? [])).map(
			([reason, times]) => `${times} × error (not counted in scores): ${reason}`,
		),
		...skipped.map(({item, reason}) => `Skipped ${item.id}: ${reason.replace(/\.$/, '')}.`),
	);
}

type View = {readonly threshold: number; readonly showHoldout: boolean};

export function evalResultOf({status, settings, redact, results}: Session, scores: Scores, view: View): EvalResult {
	const {evaluation} = scores;
	const judgeModel = evaluation.judge ? results.observe(evaluation.judge).model : null;
	const outcomes = present(
		scores.main.cases.length > 0 && groupOutcome(scores, scores.main),
		scores.holdout.cases.length > 0 && `Holdout: ${groupOutcome(scores, scores.holdout)}`,
	);
	return {
		...status,
		outcome: outcomes.join('. ') || 'No case could be run',
		judgeModel,
		scores,
		threshold: view.threshold,
		local: settings.endpoint !== undefined,
		heading: headingOf(results, evaluation, judgeModel),
		notes: [...status.notes, ...notesOf(scores)],
		open: scores.cases.filter(({item}) => view.showHoldout || !isHoldout(item)),
		redact,
	};
}

function groupJson({cases: _cases, arms, ...rest}: GroupScore): GroupReport {
	return {...rest, arms: Object.fromEntries(arms.map(({name, ...figures}) => [name, figures]))};
}

function runJson({shot, ...run}: Run): AnswerReport {
	return {...run, answer: shot.transcript?.lastMessage, latencyMs: shot.latencyMs, costUsd: shot.costUsd};
}

function caseJson(one: CaseScore, threshold: number): EvalReport['cases'][number] {
	const arms = one.arms.map(({name, model, score, runs}) => [name, {model, score, runs: runs.map(runJson)}] as const);
	const {id, prompt, tags, guessed} = one.item;
	const passed = one.arms[0]?.score === null ? null : !isBelow(one, threshold);
	return {id, prompt, tags, guessed, passed, delta: one.delta, arms: Object.fromEntries(arms)};
}

export function evalJson(result: EvalResult): EvalReport {
	const {scores, open, threshold, heading, notes, agent, spending, local, promptCache} = result;
	const {evaluation, main, holdout, complete} = scores;
	return {
		schemaVersion,
		claudeVersion: agent.version,
		complete,
		costUsd: spending.spentUsd,
		inputTokens: promptCache?.tokens,
		heading,
		local,
		judgeModel: result.judgeModel,
		threshold,
		summary: groupJson(main),
		holdout: holdout.cases.length > 0 ? {...groupJson(holdout), graders: undefined} : undefined,
		cases: open.map((one) => caseJson(one, threshold)),
		skipped: evaluation.skipped.map(({item, reason}) => ({id: item.id, reason})),
		notes,
	};
}
