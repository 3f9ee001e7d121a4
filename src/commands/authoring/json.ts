import * as z from 'zod';
import {isOffline} from '../../core/arm.ts';
import {notShownBySkill} from '../../diagnose/not-shown.ts';
import {schemaVersion} from '../../session/json/schemas.ts';
import type {Comparison} from '../../stats/compare.ts';
import type {Ablation} from './ablate.ts';

export const effectSchema = z.object({
	verdict: z.enum(['better', 'worse', "can't tell yet"]),
	baselineRate: z.number().nullable(),
	rate: z.number().nullable(),
	won: z.array(z.string()),
	lost: z.array(z.string()),
});

export function effectJson({verdict, before, after, won, lost}: Comparison): z.infer<typeof effectSchema> {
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
			own: effectJson(own),
			others: effectJson(others),
		})),
	};
}
