import * as z from 'zod';
import {ownModel, type Arm} from '../../core/arm.ts';
import {hashOf} from '../../core/hash.ts';
import {describedIn} from '../../core/listing.ts';
import type {Probe, ProviderSettings} from '../../core/runner.ts';
import {currentEnv} from '../../platform/environment.ts';
import type {DefaultListing} from '../agent.ts';
import type {Policy} from './auth/policy.ts';
import {withPolicy} from './auth/read-policy.ts';
import type {Binary} from './find-binary.ts';
import {loadResult, saveResult} from '../test-cache.ts';

const alikeSchema = z.object({model: z.string()});
const cachedSchema = alikeSchema.extend({listing: z.string(), described: z.array(z.string())});

/** What the user's own sessions ask for. A shot does not read their settings, so it must be told. */
export function chosenModel(access: ProviderSettings, policy: Policy): string {
	const variable = withPolicy(access, policy).env.ANTHROPIC_MODEL ?? currentEnv().ANTHROPIC_MODEL;
	return variable || z.string().safeParse(policy.model).data || access.model || ownModel;
}

/**
 * `measured` is the probe of the model `against`. Once the two models have shown the same context window and the same
 * listing, they have the same budget in every project, and one probe does for both.
 */
export async function probeDefaultModel(
	binary: Binary,
	arm: Arm,
	probe: (arm: Arm) => Promise<Probe>,
	{against, measured}: {readonly against: string; readonly measured: Promise<Probe | undefined>},
): Promise<DefaultListing | undefined> {
	const pair = {kind: 'default-model', binary, inputs: [arm.provider.identity, arm.model, against]};
	const inProject = {...pair, inputs: [pair.inputs, arm.staging.id]};
	const [alike, known] = [loadResult(pair, alikeSchema), loadResult(inProject, cachedSchema)];
	const [own, early] = await Promise.all([measured, alike || known ? undefined : probe(arm)]);
	if (!own) return undefined;
	if (alike) return {model: alike.model, described: describedIn(own.listing)};
	// The use of skills changes which descriptions fit, in both models.
	if (known?.listing === hashOf(own.listing)) return known;

	const usual = early ?? (await probe(arm));
	const found = {model: usual.model, described: describedIn(usual.listing)};
	const isAlike = own.contextWindow !== undefined && own.contextWindow === usual.contextWindow;
	if (isAlike && hashOf(found.described) === hashOf(describedIn(own.listing))) saveResult(pair, {model: usual.model});
	else saveResult(inProject, {...found, listing: hashOf(own.listing)});
	return found;
}
