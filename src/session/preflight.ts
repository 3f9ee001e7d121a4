import {join} from 'node:path';
import {globSync} from 'tinyglobby';
import {supports} from '../core/agent-names.ts';
import {isFree, type Arm} from '../core/arm.ts';
import {isPositive} from '../core/case.ts';
import {hashOf} from '../core/hash.ts';
import {groupBy, unique} from '../core/lists.ts';
import {memo} from '../core/memo.ts';
import {bareName} from '../core/names.ts';
import {failedTrace, type Trace} from '../core/shot.ts';
import {workFolder, type SnapshotFile} from '../core/snapshot.ts';
import type {StagedFile} from '../core/staging.ts';
import {count} from '../core/text.ts';
import {hooksReadFiles} from '../engine/fingerprint.ts';
import type {Job} from '../engine/plan.ts';
import {unsentSkills} from '../engine/plugin-arms.ts';
import {Disk, statOf} from '../project/files/disk.ts';
import type {Session} from './session.ts';

// A hook that does not find a file often prints nothing and exits 0. Only a run with that file shows the difference.
const limits = {prompts: 3, files: 2000, depth: 6, bytes: 256_000};
// Secrets and packages, and what the agent itself would load.
const ignore = [
	'**/{.git,.skillwatch,node_modules,.venv,venv}',
	'**/{.env,.env.*,.npmrc,*.pem,.mcp.json}',
	'.claude/{skills,commands,agents,worktrees,settings.json,settings.local.json}',
	'{cases,skillwatch.yaml,skillwatch.yml}',
];

/** The project's files that are not in the copy, the nearest to the root first. */
function unstagedNames(root: string, {staging}: Arm): string[] {
	const staged = new Set(staging.files.map(({path}) => path));
	const depthOf = (name: string): number => (name.startsWith('.claude/') ? 0 : name.split('/').length);
	return globSync('**', {cwd: root, dot: true, deep: limits.depth, followSymbolicLinks: false, ignore})
		.filter((name) => !staged.has(`${workFolder}/${name}`))
		.sort((a, b) => depthOf(a) - depthOf(b) || a.localeCompare(b))
		.slice(0, limits.files)
		.filter((name) => (statOf(join(root, name))?.size ?? 0) <= limits.bytes);
}

function withFiles(arm: Arm, disk: Disk, names: readonly string[]): Arm {
	const files = names.flatMap((name): StagedFile[] => {
		const file = disk.load(join(disk.root, name));
		return file
			? [{path: `${workFolder}/${name}`, hash: file.hash, executable: file.executable, read: () => file.content}]
			: [];
	});
	const {id, startKey, files: own} = arm.staging;
	const staging = {...arm.staging, id: hashOf(id, names), startKey: hashOf(startKey, names), files: [...own, ...files]};
	return {...arm, staging};
}

/**
 * Runs the project's own hooks for free, with and without its other files. Returns why no shot should be taken, if the
 * copy makes them silent or keeps them from naming a skill. Any other difference is a note.
 */
async function unstagedFileProblem(
	{agents, root, store, note}: Session,
	arm: Arm,
	prompts: readonly string[],
	signal?: AbortSignal,
): Promise<string | undefined> {
	const {staging, snapshot} = arm;
	if (!hooksReadFiles(staging) || staging.hooks.length === staging.pluginHookCount) return undefined;
	const names = unstagedNames(root, arm);
	const scripts = snapshot.files.filter(({role}) => role === 'hook').map(({hash}) => hash);
	const key = hashOf('unstaged files', staging.hooks, scripts, names);
	if (names.length === 0 || store.saved.get(key) === true) return undefined;

	const disk = new Disk(root);
	const printed = async (prompt: string, files: number): Promise<string> => {
		signal?.throwIfAborted();
		const {hooks} = await agents.runHooks(files > 0 ? withFiles(arm, disk, names.slice(0, files)) : arm, prompt);
		return hooks
			.map(({text}) => text.trim())
			.sort()
			.join('\n')
			.trim();
	};
	for (const prompt of prompts.slice(0, limits.prompts)) {
		const [inCopy, inProject] = [await printed(prompt, 0), await printed(prompt, names.length)];
		const lacksSkill = (text: string): boolean =>
			snapshot.skills.some(({name}) => inProject.includes(bareName(name)) && !text.includes(bareName(name)));
		const isLost = (text: string): boolean => text === '' || lacksSkill(text);
		// Text that differs between two runs in the copy, such as a time, says nothing about files.
		if (inCopy === inProject || (!isLost(inCopy) && inCopy !== (await printed(prompt, 0)))) continue;

		let [low, high] = [0, names.length];
		while (high - low > 1) {
			const middle = Math.floor((low + high) / 2);
			const text = await printed(prompt, middle);
			if (isLost(inCopy) ? isLost(text) : text === inCopy) low = middle;
			else high = middle;
		}
		const problem = `a hook reads ${names[low]}, which is not in the copy that shots run in. Add it to hookFiles in skillwatch.yaml`;
		if (isLost(inCopy)) return problem;
		note(`The model gets other hook text than in your project: ${problem}.`);
		return undefined;
	}
	store.saved.set(key, true);
	return undefined;
}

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
		if (probe?.isSplit)
			note(
				`The ${arm.snapshot.plugins.length} plugins do not fit one listing, so each case gets only its own. A prompt that names no skill gets all, with no budget.`,
			);
		const unsent = arm.whole && probe ? unsentSkills(arm.snapshot, probe) : [];
		const own = arm.snapshot.plugins.map(({name}) => `--plugin ${name}`).join(' ');
		if (unsent.length > 0)
			note(`${count(unsent.length, 'description is', 'descriptions are')} not sent. Run "skillwatch fit ${own}".`);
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
	const {hooks, invalidHooks} = arm.staging;
	if (!supports(arm.agent, 'hooks') || isFree(arm) || arm.task?.kind === 'reply' || pool.newest()) return false;
	if (invalidHooks.length > 0) return true;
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
	const known = memo(passed, session, () => new Set());
	// An eval has an arm for each case, and they share their hooks.
	for (const same of groupBy(sendable, ({arm}) => [`${arm.poolKey} ${arm.staging.hookKey}`]).values()) {
		const arm = same[0]?.arm;
		const unstaged = await findUnstaged(session, same, signal);
		if (unstaged) for (const job of same) failed.set(job, unstaged);
		if (!arm || unstaged || !isInDoubt(session, arm)) continue;
		const {hooks, invalidHooks} = arm.staging;
		const scripts = scriptsOf(arm).map(({hash, executable}) => [hash, executable]);
		const key = hashOf(hooks, invalidHooks, scripts);
		if (known.has(key)) continue;
		const prompts = unique(same.map(({item}) => item.prompt));
		const failures = await findFailures(session, await session.probes.asLaunched(arm), prompts, signal);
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
