import * as z from 'zod';
import {offlineModel} from '../../core/arm.ts';
import {holdsCredential} from '../../core/credentials.ts';
import {hashOf} from '../../core/hash.ts';
import {findTools} from '../../platform/find-executable.ts';
import {claudeFolder} from '../../platform/folders.ts';
import {statOf} from '../../project/files/disk.ts';
import {gatewayHost, statedBilling} from './auth/billing.ts';
import {readEnvironment} from './auth/environment.ts';
import {mayHavePolicy} from './auth/read-policy.ts';
import {findSetup, type Setup, type SetupInputs} from './find-setup.ts';
import {loadResult, saveResult, type TestName} from '../test-cache.ts';

// Managed settings are left out, because they may hold a credential.
const rememberedSchema = z.object({
	billing: z.object({
		kind: z.enum(['key', 'cloud', 'login', 'none']),
		label: z.string(),
		byHelper: z.boolean().optional(),
	}),
	unconfined: z.object({reason: z.string(), forLogin: z.boolean()}).optional(),
});

// All that a setup depends on and that takes no process to read. Of a credential, only its kind counts.
function nameOf({root, settings, own, binary}: SetupInputs): TestName {
	const {provider} = readEnvironment(own, settings.passEnv);
	const bubblewrap = findTools('bwrap')[0] ?? '';
	const account = [statedBilling(provider, own), gatewayHost(provider), claudeFolder()];
	const inputs = [root, account, settings.model === offlineModel, bubblewrap, statOf(bubblewrap)?.mtimeMs];
	return {kind: 'setup', binary, inputs};
}

function remember(inputs: SetupInputs, {billing, unconfined}: Setup): void {
	const {own, settings} = inputs;
	const facts = {billing, unconfined};
	// A user who was told that there is no credential is likely to log in before the next start.
	const lacksCredential = billing.kind === 'none' && settings.model !== offlineModel;
	const isSecret = holdsCredential(JSON.stringify(facts), readEnvironment(own, settings.passEnv).secrets);
	saveResult(nameOf(inputs), lacksCredential || isSecret ? null : facts);
}

async function isStillTrue(inputs: SetupInputs, known: Setup): Promise<boolean> {
	// The caller opens again without a remembered setup, which reports the error.
	const found = await findSetup(inputs).catch(() => undefined);
	const keyOf = ({billing, unconfined, policy}: Setup): string => hashOf(billing, unconfined, policy);
	if (!found) return false;
	if (keyOf(found) === keyOf(known)) return true;
	remember(inputs, found);
	return false;
}

/** The setup of the last start, if there is one. It is found again after `startAfter`, and `confirmed` compares the two. */
export async function recallSetup(
	inputs: SetupInputs,
	startAfter: Promise<void>,
): Promise<{setup: Setup; confirmed?: Promise<boolean>}> {
	if (mayHavePolicy()) return {setup: await findSetup(inputs)};
	const remembered = loadResult(nameOf(inputs), rememberedSchema);
	if (remembered) {
		const setup = {...remembered, policy: {}};
		return {setup, confirmed: startAfter.then(() => isStillTrue(inputs, setup))};
	}
	const setup = await findSetup(inputs);
	remember(inputs, setup);
	return {setup};
}
