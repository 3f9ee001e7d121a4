import {isFree} from '../core/arm.ts';
import {defaultModel} from '../core/settings.ts';
import type {Observed} from '../engine/results.ts';
import type {ProviderSettings} from '../core/runner.ts';
import {unique} from '../core/lists.ts';

/** `modelChosen` tells a model that the user named from the default of the same name. */
export type ModelChoice = object & {readonly modelChosen?: boolean};

/** Whether these arms all have skillwatch's default model, and the user did not ask for it. */
export function isModelUnchosen(arms: readonly Observed[], {modelChosen}: ModelChoice): boolean {
	return modelChosen !== true && arms.every(({arm}) => arm.model === defaultModel && !isFree(arm));
}

/** The model that the user's settings name, without a suffix such as "[1m]". */
export function modelInSettings({model}: ProviderSettings): string | undefined {
	return model?.replace(/\[.*\]$/, '');
}

/** Says so when a gateway answered with another family of model. A provider's own ids differ only in their form. */
export function otherModelNotes(arms: readonly Observed[]): string[] {
	const notes = arms.flatMap(({arm, model, probe}) => {
		const family = /claude-.*?(haiku|sonnet|opus)/.exec(probe?.model ?? '')?.[1];
		if (!family || isFree(arm) || model.toLowerCase().includes(family) || model.startsWith('arn:')) return [];
		return `The request named ${probe?.model}, but ${model} answered. A gateway may replace the model.`;
	});
	return unique(notes);
}

/** Says so when another model was measured than the user would expect. */
export function modelNotes(arms: readonly Observed[], choice: ModelChoice): string[] {
	const others = otherModelNotes(arms);
	if (others.length > 0) return others;
	const [first] = arms;
	if (!first || !isModelUnchosen(arms, choice)) return [];
	const own = modelInSettings(first.arm.providerConfig);
	// An alias such as "haiku" is part of the id that it resolves to.
	if (own && (own === defaultModel || first.model.includes(own))) return [];
	return [
		`Measured ${first.model}, skillwatch's default. A bare claude uses ${own && own !== 'default' ? own : 'another model'}; --model default measures that.`,
	];
}
