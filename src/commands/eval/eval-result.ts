import {caveatOf, isLocal, placeLabel} from '../../core/arm.ts';
import {isHoldout} from '../../core/case.ts';
import {tally, unique} from '../../core/lists.ts';
import {present} from '../../report/text/words.ts';
import type {Session, SessionStatus} from '../../session/session.ts';
import type {CaseScore, Scores} from './scores.ts';

/** A graded eval, as plain data. */
export type EvalResult = SessionStatus & {
	readonly scores: Scores;
	readonly threshold: number;
	readonly local: boolean;
	/** What was measured, by whom and where. */
	readonly heading: string;
	/** The cases whose answers may be shown. */
	readonly open: readonly CaseScore[];
	readonly redact: Session['redact'];
};

function headingOf({evaluation, answerers, judgeModel}: Scores): string {
	const models = unique(
		answerers.map(({arm, model}) => (isLocal(arm) ? `${caveatOf(arm)}: ${model}` : (caveatOf(arm) ?? model))),
	);
	const parts = [
		evaluation.options.current.variant,
		models.length > 0 && `answers by ${models.join(', ')}`,
		judgeModel !== undefined && `judged by ${judgeModel}`,
		...unique(answerers.map(({arm}) => placeLabel(arm.provider.place))),
	];
	return parts.filter(Boolean).join(' · ');
}

function notesOf({evaluation: {cases, skipped, options}, main, holdout, complete, mismatch}: Scores): string[] {
	const runs = [...main.cases, ...holdout.cases].flatMap(({arms}) => arms.flatMap((arm) => arm.runs));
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

export function evalResultOf(
	{status, settings, redact}: Session,
	scores: Scores,
	view: {threshold: number; showHoldout: boolean},
): EvalResult {
	return {
		...status,
		scores,
		threshold: view.threshold,
		local: settings.endpoint !== undefined,
		heading: headingOf(scores),
		notes: [...status.notes, ...notesOf(scores)],
		open: [...scores.main.cases, ...scores.holdout.cases].filter(({item}) => view.showHoldout || !isHoldout(item)),
		redact,
	};
}
