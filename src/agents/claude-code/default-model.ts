import * as z from 'zod';
import {ownModel, type Arm} from '../../core/arm.ts';
import {hashOf} from '../../core/hash.ts';
import type {Probe} from '../../core/runner.ts';
import {currentEnv} from '../../platform/environment.ts';
import type {ProviderConfig} from '../../project/claude-settings.ts';
import type {DefaultListing} from '../agent.ts';
import type {Policy} from './auth/policy.ts';
import {withPolicy} from './auth/read-policy.ts';
import type {Binary} from './find-binary.ts';
import {loadResult, saveResult} from './test-cache.ts';

const cachedSchema = z.object({against: z.string(), model: z.string(), described: z.array(z.string())});

/** What the user's own sessions ask for. A shot does not read their settings, so it must be told. */
export function chosenModel(access: ProviderConfig, policy: Policy): string {
	const variable = withPolicy(access, policy).env.ANTHROPIC_MODEL ?? currentEnv().ANTHROPIC_MODEL;
	return variable || z.string().safeParse(policy.model).data || access.model || ownModel;
}

/** `measured` is the listing of the measured model. A change in it, as from the use of skills, outdates the cached result. */
export async function probeDefaultModel(
	binary: Binary,
	arm: Arm,
	probe: (arm: Arm) => Promise<Probe>,
	measured: Promise<Probe | undefined>,
): Promise<DefaultListing> {
	const name = {kind: 'default-model', binary, inputs: [arm.staging.id, arm.provider.identity, arm.model]};
	const against = measured.then((own) => hashOf(own?.listing));
	const known = loadResult(name, cachedSchema);
	if (known && known.against === (await against)) return known;
	const {model, listing} = await probe(arm);
	const found = {model, described: listing.filter(({description}) => description !== null).map((entry) => entry.name)};
	saveResult(name, {...found, against: await against});
	return found;
}
