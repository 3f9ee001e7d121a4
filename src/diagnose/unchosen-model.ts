import {isFree} from '../core/arm.ts';
import {defaultModel} from '../core/settings.ts';
import type {Observed} from '../engine/results.ts';
import type {ProviderSettings} from '../core/runner.ts';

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

/** Says so when the user's own sessions have another model than the one that was measured by default. */
export function modelNotes(arms: readonly Observed[], choice: ModelChoice): string[] {
	const [first] = arms;
	if (!first || !isModelUnchosen(arms, choice)) return [];
	const own = modelInSettings(first.arm.providerConfig);
	// An alias such as "haiku" is part of the id that it resolves to.
	if (own && (own === defaultModel || first.model.includes(own))) return [];
	return [
		`Measured ${first.model}, skillwatch's default. A bare claude uses ${own && own !== 'default' ? own : 'another model'}; --model default measures that.`,
	];
}
