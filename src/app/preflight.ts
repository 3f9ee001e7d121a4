import {supports} from '../core/agent-names.ts';
import {isFree, type Arm} from '../core/arm.ts';
import {isPositive} from '../core/case.ts';
import {hashOf} from '../core/hash.ts';
import {groupBy, unique} from '../core/lists.ts';
import {failedTrace, type Trace} from '../core/shot.ts';
import type {SnapshotFile} from '../core/snapshot.ts';
import type {Job} from '../engine/plan.ts';
import type {Session} from './session.ts';
import {unstagedFileProblem} from './unstaged-files.ts';

// After this many prompts have failed and none has passed, the fault is not the prompt's.
const enoughFailures = 5;
/** The hooks that have passed in a session. An edit to a description need not wait for them again. */
const passed = new WeakMap<Session, Set<string>>();
const usesModel = /anthropic|SKILLWATCH_CLAUDE|\bclaude["']?,?\s+\[?["']?-/i;

/** Says what the probes show that the user would not expect of the shots or their prices. */
export function noteProbes({results, note}: Session, arms: readonly Arm[]): void {
	for (const {arm, probe} of arms.map((one) => results.observe(one))) {
		if (probe?.price?.isAssumed && !isFree(arm))
			note(
				`Claude Code does not know the price of ${probe.model}. The plan, the cap and the total use another model's prices, so your bill may differ.`,
			);
		for (const {plugin, reason} of probe?.leftOut ?? []) {
			const why = reason === undefined ? '.' : `: ${reason}`;
			note(`The plugin ${plugin} is left out, because Claude Code cannot load it${why}`);
		}
	}
}

function scriptsOf({snapshot}: Arm): SnapshotFile[] {
	return snapshot.files.filter(({path}) => snapshot.hookPaths.includes(path));
}

// The free test has no real model and no scaffold, and runs on this machine. A hook may fail for that alone.
function canTestHooks({settings}: Session, arm: Arm): boolean {
	const {staging, task} = arm;
	const texts = [JSON.stringify(staging.hooks), ...scriptsOf(arm).map(({content}) => content.toString())];
	const isPrepared = task?.kind === 'answer' && task.scaffold !== undefined;
	return (
		settings.sandbox === 'local' && !isPrepared && (staging.stateless || !texts.some((text) => usesModel.test(text)))
	);
}

function isInDoubt(session: Session, arm: Arm): boolean {
	const {pool, expected} = session.probes.of(arm);
	const {hooks, miswired} = arm.staging;
	if (!supports(arm.agent, 'hooks') || isFree(arm) || arm.task?.kind === 'reply' || pool.newest()) return false;
	if (miswired.length > 0) return true;
	return hooks.length > 0 ? canTestHooks(session, arm) : expected?.probe.listing.length === 0;
}

/** The failures of the arm's first prompts, up to the first that passes. Under `undefined`, that of all the others. */
async function findFailures(
	{agents}: Session,
	arm: Arm,
	prompts: readonly string[],
	signal?: AbortSignal,
): Promise<Map<string | undefined, Trace>> {
	const failures = new Map<string | undefined, Trace>();
	for (const prompt of prompts) {
		const trace = signal?.aborted ? undefined : await agents.runHooks(arm, prompt).catch(() => undefined);
		// Only a failure that lets the request go out would be paid for.
		if (trace?.end !== 'failed' || trace.model === undefined) break;
		const failure = {...trace, steps: [], model: undefined, inputTokens: undefined, costUsd: 0};
		failures.set(prompt, failure);
		if (failures.size === enoughFailures) return failures.set(undefined, failure);
	}
	return failures;
}

/** A hook that lacks a file gives no error at all, only misses. */
async function findUnstaged(session: Session, jobs: readonly Job[], signal?: AbortSignal): Promise<Trace | undefined> {
	const arm = jobs[0]?.arm;
	if (!arm || !supports(arm.agent, 'hooks') || arm.task || arm.staging.stateless || !canTestHooks(session, arm))
		return undefined;
	const cases = jobs.map(({item}) => item);
	const prompts = unique([...cases.filter(isPositive), ...cases].map(({prompt}) => prompt));
	const launched = await session.probes.asLaunched(arm);
	const reason = await unstagedFileProblem(session, launched, prompts, signal).catch(() => undefined);
	return reason === undefined ? undefined : {...failedTrace(reason), hookFault: 'failed'};
}

/**
 * A broken hook or a missing Skill tool makes a shot an error only after it is paid for. This tries an arm that has no
 * shots yet against the free recorder, records the errors that it shows, and returns the jobs that are worth sending.
 */
export async function preflight(session: Session, jobs: readonly Job[], signal?: AbortSignal): Promise<Job[]> {
	const {log, results} = session;
	const failed = new Map<Job, Trace>();
	const sendable = jobs.filter(({arm, item}) => !results.notLoaded(arm, item));
	const known = passed.get(session) ?? new Set<string>();
	passed.set(session, known);
	// An eval has an arm for each case, and they share their hooks.
	for (const same of groupBy(sendable, ({arm}) => [`${arm.poolKey} ${arm.staging.hookKey}`]).values()) {
		const arm = same[0]?.arm;
		const unstaged = await findUnstaged(session, same, signal);
		if (unstaged) for (const job of same) failed.set(job, unstaged);
		if (!arm || unstaged || !isInDoubt(session, arm)) continue;
		const {hooks, miswired} = arm.staging;
		const key = hashOf(
			hooks,
			miswired,
			scriptsOf(arm).map(({hash, executable}) => [hash, executable]),
		);
		if (known.has(key)) continue;
		const failures = await findFailures(
			session,
			await session.probes.asLaunched(arm),
			unique(same.map(({item}) => item.prompt)),
			signal,
		);
		if (failures.size === 0 && !signal?.aborted) known.add(key);
		for (const job of same) {
			const trace = failures.get(job.item.prompt) ?? failures.get(undefined);
			if (trace) failed.set(job, trace);
		}
	}
	for (const {arm, item} of failed.keys()) log.clearErrors(arm, item);
	for (const [{arm, item}, trace] of failed) log.record(arm, item, trace, 0);
	return jobs.filter((job) => !failed.has(job));
}
