import * as z from 'zod';
import {ownModel, type Arm} from '../../core/arm.ts';
import {hashOf} from '../../core/hash.ts';
import {describedIn} from '../../core/listing.ts';
import {memo} from '../../core/memo.ts';
import type {Probe, ProviderSettings, RunConfig} from '../../core/runner.ts';
import type {StagedFile} from '../../core/staging.ts';
import {currentEnv} from '../../platform/environment.ts';
import {pickKeys} from '../../project/claude-settings.ts';
import type {DefaultListing} from '../agent.ts';
import {filesKey, generatedJson} from '../shared/staged-files.ts';
import {loadResult, saveResult} from '../shared/test-cache.ts';
import type {Variables} from '../shared/variables.ts';
import {withPolicy, type Policy} from './auth/policy.ts';
import type {Connection} from './connect.ts';
import type {Binary} from './find-binary.ts';
import {askSettings} from './protocol/claude-process.ts';
import {projectSettings} from './staging/mounts.ts';
import {effortKeys} from './staging/session.ts';
import {stateFile, userConfigFolder} from './staging/user-config.ts';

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

const appliedSchema = z.object({applied: z.object({effort: z.string().nullish()})});

/**
 * A shot does not load the user's settings. Which of their effort keys holds for a model changes between versions, so a
 * `claude` that has only those keys is asked.
 */
export class EffortLookup {
	private readonly known = new Map<string, Promise<string | undefined>>();

	constructor(
		private readonly connection: Connection,
		private readonly userConfig: readonly StagedFile[],
	) {}

	/** Undefined where the user has chosen none. */
	async ask(
		{session, staging}: Pick<RunConfig, 'session' | 'staging'>,
		model: string,
		base: Variables,
		timeoutMs: number,
	): Promise<string | undefined> {
		const settings = pickKeys(session?.settings ?? {}, effortKeys);
		if (Object.keys(settings).length === 0) return undefined;
		const own = staging.files.filter(({path}) => path === projectSettings);
		const key = hashOf(model, settings, filesKey(own));
		const state = this.userConfig.filter(({path}) => path === stateFile);
		const files = [...state, ...own, generatedJson(`${userConfigFolder}/settings.json`, settings)];
		return memo(this.known, key, async () => {
			const {binary, local, loopback} = this.connection;
			const command = {program: binary.path, env: base, files, settings: {model}, sources: 'user,project'};
			return appliedSchema.parse(await askSettings(local, loopback, command, timeoutMs)).applied.effort ?? undefined;
		});
	}
}
