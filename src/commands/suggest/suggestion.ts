import * as z from 'zod';
import {isOffline} from '../../core/arm.ts';
import {unique} from '../../core/lists.ts';
import {diffsFor} from '../../engine/drift.ts';
import type {Observed} from '../../engine/results.ts';
import {compareDiffs} from '../../stats/compare.ts';
import {effectJson, effectSchema} from '../authoring/ablate.ts';
import {proposalSchema} from '../authoring/draft.ts';
import {candidateSchema} from './candidates.ts';
import type {Entrant} from './race.ts';
import type {Search} from './search.ts';
import {trialSchema, type Trial} from './trial.ts';

const standingSchema = candidateSchema.extend({
	/** Of the cases of the race that it has had, those that it always got right. */
	right: z.number(),
	cases: z.number(),
	dropped: z.string().optional(),
	training: effectSchema,
	trial: trialSchema.optional(),
});

/** The state of one `suggest`, as it is shown and stored. The candidates are in the order of their standing. */
export const suggestionSchema = z.object({
	/** What keeps the description from the model, and the cure. No shot was then taken. */
	cure: z.string().optional(),
	current: z.object({right: z.number(), cases: z.number()}).optional(),
	candidates: z.array(standingSchema),
	/** The cases that were drafted for the race, and those for the test alone. */
	drafted: z.array(proposalSchema),
	fresh: z.array(proposalSchema),
	notes: z.array(z.string()),
});

export type Standing = z.infer<typeof standingSchema>;
export type Suggestion = z.infer<typeof suggestionSchema> & {readonly stored?: boolean};

export function fixOf({candidates}: Suggestion): Standing | undefined {
	return candidates.find(({trial}) => trial?.confidence);
}

export function standingsOf(
	{race, measurer}: Search,
	trials: Map<Entrant, Trial>,
): Pick<Suggestion, 'current' | 'candidates'> {
	const countsOf = (entrant: Entrant): {right: number; cases: number} => {
		const rates = race.cases.flatMap((item) => race.rateOf(entrant, item) ?? []);
		return {right: rates.filter((rate) => rate === 1).length, cases: rates.length};
	};
	const tested = [...trials].sort(([, a], [, b]) => Number(!a.confidence) - Number(!b.confidence)).map(([one]) => one);
	const candidates = unique([...tested, ...race.ranked(race.entrants)]).flatMap((entrant) => {
		const {candidate, arm, dropped} = entrant;
		const diffs = diffsFor(measurer, {before: race.current.arm, after: arm, cases: race.cases});
		const training = effectJson(compareDiffs(diffs));
		return candidate ? [{...candidate, ...countsOf(entrant), dropped, training, trial: trials.get(entrant)}] : [];
	});
	return {current: countsOf(race.current), candidates};
}

/** It names no holdout, so that no edit can be fitted to one. */
export function suggestionJson(suggestion: Suggestion, {arm, model}: Observed): object {
	const {candidates, cure, stored = false, drafted, notes} = suggestion;
	const fix = fixOf(suggestion);
	const trial = (fix ?? candidates[0])?.trial;
	const {kind, descriptions, routing, hook} = fix ?? {};
	const [won, lost] = ['won', 'lost'].map((change) => trial?.moved.filter((one) => one.change === change).length);
	const details = {descriptions, routing, hook, won, lost, addedCharacters: trial?.adds};
	const rewrites = candidates.flatMap(({name, descriptions: [own], dropped, training}) =>
		own ? [{name, description: own.description, dropped, training}] : [],
	);
	return {
		model,
		offline: isOffline(arm),
		fix: fix ? {kind, confidence: trial?.confidence, ...details} : null,
		recommended: descriptions?.[0]?.description ?? null,
		cure,
		stored,
		holdout: trial?.holdout ?? null,
		rewrites,
		drafted,
		notes,
	};
}
