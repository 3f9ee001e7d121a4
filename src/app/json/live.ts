// The contract of `check --live --json`. Fields may be added, and never renamed or removed.
import * as z from 'zod';
import manifest from '../../../package.json' with {type: 'json'};
import {agentNameOf} from '../../core/agent-names.ts';
import {addTokens, noTokens, outcomes} from '../../core/shot.ts';
import type {ShotStatus} from '../../engine/active-shot.ts';
import type {Observed} from '../../engine/results.ts';
import {cacheReadShare} from '../../stats/rates.ts';
import type {SessionStatus} from '../session.ts';
import {billing, inputTokens, schemaVersion, strings} from './schemas.ts';
import {otherModelNotes} from '../../diagnose/unchosen-model.ts';

const liveReportSchema = z.object({
	schemaVersion: z.literal(schemaVersion),
	live: z.literal(true),
	/** Every shot was measured, and its request was verified. Whether the model loaded the skill is no part of it. */
	passed: z.boolean(),
	complete: z.boolean(),
	skillwatchVersion: z.string(),
	nodeVersion: z.string(),
	platform: z.string(),
	agent: z.string(),
	agentVersion: z.string(),
	billing,
	/** The kind of credential, such as "API key". */
	account: z.string(),
	viaGateway: z.boolean(),
	managedSettings: z.boolean(),
	sandbox: z.string(),
	model: z.string(),
	/** How the agent's processes are used, in a few words. */
	processes: z.string(),
	cacheReadShare: z.number().nullable(),
	costUsd: z.number(),
	/** Some of the cost is an estimate, because a shot reported none. */
	costEstimated: z.boolean(),
	capUsd: z.number(),
	shots: z.array(
		z.object({
			outcome: z.enum(outcomes),
			reason: z.string().optional(),
			verified: z.boolean(),
			/** Whether its process had taken a shot before. Null where the agent does not say. */
			reused: z.boolean().nullable(),
			latencyMs: z.number(),
			costUsd: z.number(),
			inputTokens,
		}),
	),
	stopped: z.string().optional(),
	notes: strings,
});

export type LiveReport = z.infer<typeof liveReportSchema>;

type LiveResult = SessionStatus &
	Observed & {readonly processes: string; readonly complete: boolean; readonly taken: readonly ShotStatus[]};

/** `hide` takes out of a text what must not be posted. */
export function liveJson(result: LiveResult, hide: (text: string) => string): LiveReport {
	const {arm, agent, spending, complete, stopped, probeFailure} = result;
	const shots = result.taken.flatMap(({classified, reused = null}) => {
		if (!classified) return [];
		const {outcome, reason, verified, shot} = classified;
		const {latencyMs, costUsd, inputTokens: tokens} = shot;
		return [{outcome, reason: reason && hide(reason), verified, reused, latencyMs, costUsd, inputTokens: tokens}];
	});
	const problems = [agent.unconfined && `Not sandboxed: ${agent.unconfined.reason}.`, probeFailure];
	return {
		schemaVersion,
		live: true,
		passed: complete && shots.every(({verified}) => verified),
		complete,
		skillwatchVersion: manifest.version,
		nodeVersion: process.versions.node,
		platform: `${process.platform} ${process.arch}`,
		agent: agentNameOf(arm.agent),
		agentVersion: arm.provider.agentVersion,
		billing: arm.provider.billing,
		account: hide(arm.provider.account.replace(/ via .*/, '')),
		viaGateway: arm.provider.gateway !== undefined,
		managedSettings: agent.managed.length > 0,
		sandbox: arm.provider.place,
		model: hide(result.model),
		processes: hide(result.processes),
		cacheReadShare: cacheReadShare(shots.reduce((all, shot) => addTokens(all, shot.inputTokens), noTokens)),
		costUsd: spending.spentUsd,
		costEstimated: spending.estimatedUsd > 0,
		capUsd: spending.capUsd,
		shots,
		stopped: stopped && hide(stopped),
		notes: [...problems.flatMap((text) => text ?? []), ...otherModelNotes([result]), ...result.notes].map(hide),
	};
}
