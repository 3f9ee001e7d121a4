import {isOffline} from '../../core/arm.ts';
import {notShownBySkill} from '../../diagnose/not-shown.ts';
import {schemaVersion} from '../../session/json/schemas.ts';
import type {Comparison} from '../../stats/compare.ts';
import type {Ablation} from './ablate.ts';
import type {Suggestion} from './suggestion.ts';

function comparisonJson({verdict, before, after, won, lost}: Comparison): object {
	return {
		verdict,
		baselineRate: before,
		rate: after,
		won: won.map(({item}) => item.id),
		lost: lost.map(({item}) => item.id),
	};
}

export function ablationJson(ablation: Ablation, costUsd: number): object {
	const {arm, model, skill, results, clauses} = ablation;
	const found = notShownBySkill(ablation, results).get(skill);
	return {
		schemaVersion,
		model,
		costUsd,
		offline: isOffline(arm),
		notShown: found && {skill, status: found.status, cause: found.cause},
		clauses: clauses.map(({text, effect, own, others}) => ({
			text,
			effect,
			own: comparisonJson(own),
			others: comparisonJson(others),
		})),
	};
}

export function suggestionJson(
	{arm, model, entrants, best, recommended, stored}: Suggestion,
	applied: boolean,
	costUsd: number,
): object {
	return {
		schemaVersion,
		model,
		offline: isOffline(arm),
		recommended: recommended?.description ?? null,
		applied,
		// It is the result of an earlier run, for which nothing was paid again.
		stored,
		costUsd,
		// It names no case, so that no edit can be fitted to one.
		holdout: best
			? {
					verdict: best.holdout.verdict,
					baselineRate: best.holdout.before,
					rate: best.holdout.after,
					confirmed: best.confirmed,
				}
			: null,
		rewrites: entrants.map(({scratch, training, dropped}) => ({
			description: scratch.description,
			dropped,
			training: comparisonJson(training),
		})),
	};
}
