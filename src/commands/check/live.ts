import {mkdirSync, mkdtempSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import * as z from 'zod';
import {offlineModel} from '../../core/arm.ts';
import {bareCase, type Case} from '../../core/case.ts';
import {dollars} from '../../core/figures.ts';
import {UserError} from '../../core/problem.ts';
import type {Settings} from '../../core/settings.ts';
import {count} from '../../core/text.ts';
import type {ShotStatus} from '../../engine/batch.ts';
import {targetsOf} from '../../engine/plan.ts';
import {cleanUpOnExit} from '../../platform/process-tree.ts';
import {readProject} from '../../project/project.ts';
import {DryRunEnd} from '../../session/approval.ts';
import type {Flags, Host, RunEvent} from '../../session/host.ts';
import {openProject, type Opened} from '../../session/open-project.ts';
import {requireTrust} from '../../session/trust.ts';
import {withSession} from '../../session/with-session.ts';
import {privacyFilter} from './privacy-filter.ts';
import manifest from '../../../package.json' with {type: 'json'};
import {agentNameOf} from '../../core/agent-names.ts';
import {addTokens, noTokens, outcomes} from '../../core/shot.ts';
import type {Observed} from '../../engine/results.ts';
import {cacheReadShare} from '../../stats/rates.ts';
import type {SessionStatus} from '../../session/session.ts';
import {billing, inputTokens, schemaVersion, strings} from '../../session/json/schemas.ts';
import {otherModelNotes} from '../../diagnose/unchosen-model.ts';

// The schema is the contract of `check --live --json`. Fields may be added, and never renamed or removed.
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
function liveJson(result: LiveResult, hide: (text: string) => string): LiveReport {
	const {arm, agent, spending, complete, stopped, probeFailure} = result;
	const shots = result.taken.flatMap(({classified, reused = null}) => {
		if (!classified) return [];
		const {outcome, reason, verified, shot} = classified;
		const {latencyMs, costUsd, inputTokens: tokens} = shot;
		return [{outcome, reason: reason && hide(reason), verified, reused, latencyMs, costUsd, inputTokens: tokens}];
	});
	const problems = [agent.unsandboxed && `Not sandboxed: ${agent.unsandboxed.reason}.`, probeFailure];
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

// `check --live`: a few paid shots that show whether skillwatch works with the user's account.
const skillName = 'lighthouse-log';
const skillText = `---
name: ${skillName}
description: Writes entries for a lighthouse keeper's log. Always use it when asked for a lighthouse log entry.
---

Write the entry in one line.
`;
const item: Case = {
	...bareCase('live', `Use the ${skillName} skill to write tonight's lighthouse log entry.`),
	expect: [skillName],
};

// The first shot writes the prompt cache and starts a process, and the others show whether both are used again.
const shots = 4;
// Enough for Haiku 4.5, whose first request costs about three cents.
const capUsd = 0.08;

function settingsFor({settings}: Opened, flags: Flags): Settings {
	const other = ['agents', 'hooks', 'shots'].find((name) => flags[name] !== undefined && flags[name] !== false);
	if (other)
		throw new UserError(`--live tests one account with a built-in skill, so it cannot be used with --${other}.`);
	if (settings.endpoint !== undefined)
		throw new UserError('--live tests a real account. Remove --endpoint, or "endpoint" in skillwatch.yaml.');
	if (settings.model === offlineModel)
		throw new UserError('--live tests a real account, but the model is "offline". Add --model haiku.');
	return {
		...settings,
		context: 'clean',
		hook: 'none',
		turns: 1,
		concurrency: 1,
		maxCost: flags.maxCost === undefined ? Math.min(capUsd, settings.maxCost) : settings.maxCost,
		// A shot that must be taken again counts too.
		maxShots: Math.min(2 * shots, settings.maxShots ?? Number.POSITIVE_INFINITY),
	};
}

function withBuiltInSkill({project, settings}: Opened, folder: string): Opened {
	mkdirSync(join(folder, 'skills', skillName), {recursive: true});
	writeFileSync(join(folder, 'skills', skillName, 'SKILL.md'), skillText);
	const {snapshot} = readProject({root: folder, user: false, cases: [], hooks: [], hookFiles: []});
	return {settings, isTrustSettled: true, project: {...project, snapshot, cases: [item]}, storeRoot: folder};
}

function measureLive(opened: Opened, host: Host, hide: (text: string) => string): Promise<LiveReport> {
	const {settings, project} = opened;
	return withSession(opened, host, async (session, measurer) => {
		session.requireUsable(settings.model);
		const choice = {poolKey: 'live', snapshot: project.snapshot, variant: 'live', skipsInstallTest: true};
		const arm = session.arm(choice);
		const taken: ShotStatus[] = [];
		session.scheduler.on('shot', (shot) => taken.push(shot));
		const consent = `This sends ${count(shots, 'shot')} of a built-in skill and prompt to a real model, and stops at ${dollars(settings.maxCost)}. Nothing of your project is sent.`;
		const {complete} = await measurer.measure(targetsOf([arm], [item], shots), {consent});
		const agent = session.agents.get(arm.agent);
		const facts = {...session.status, agent: agent.facts, processes: agent.describeProcesses(arm)};
		return liveJson({...facts, ...session.results.observe(arm), complete, taken}, hide);
	});
}

export function readLive(flags: Flags): Opened {
	const opened = openProject(flags);
	return {...opened, settings: settingsFor(opened, flags)};
}

/** Every message passes the same filter as the report, since people paste all that their terminal shows. */
export async function checkLive(opened: Opened, host: Host): Promise<LiveReport> {
	// Before the filter, which would hide the paths and hosts that the question is about.
	await requireTrust(opened, host);
	const hide = privacyFilter(opened.project);
	const onEvent = (event: RunEvent): void => host.onEvent('text' in event ? {...event, text: hide(event.text)} : event);
	const folder = mkdtempSync(join(tmpdir(), 'skillwatch-live-'));
	const remove = (): void => rmSync(folder, {recursive: true, force: true});
	const cancelCleanup = cleanUpOnExit(remove);
	try {
		return await measureLive(withBuiltInSkill(opened, folder), {...host, onEvent}, hide);
	} catch (error) {
		if (error instanceof DryRunEnd) {
			const {text, notes} = error.report;
			throw new DryRunEnd({...error.report, text: hide(text), notes: notes.map(hide)}, error.json);
		}
		if (!(error instanceof UserError)) throw error;
		// Running without an account is no advice for a test of the account.
		const message = error.message.replace(/ [^.]*--model offline\./, '');
		throw new UserError(hide(message), {code: error.code, cause: error});
	} finally {
		cancelCleanup();
		remove();
	}
}
