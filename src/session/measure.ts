import {isFree, pricingOf, type Arm} from '../core/arm.ts';
import {groupBy, unique} from '../core/lists.ts';
import {excludeDistantShots} from '../engine/drift.ts';
import type {LaterStep} from '../engine/forecast.ts';
import type {LaterWork, Measurer, MeasureResult} from '../engine/measurer.ts';
import {areReached, inOwnArms, planShots, type Job, type Target, type TargetGroup} from '../engine/plan.ts';
import {mayBeSplit} from '../engine/plugin-arms.ts';
import {costKeyOf, readPrior} from '../engine/priors.ts';
import type {Observed} from '../engine/results.ts';
import type {BatchOptions} from '../engine/scheduler.ts';
import {kindKey} from '../engine/shot-kind.ts';
import {isMeasured} from '../stats/rates.ts';
import {noteProbes, preflight} from './preflight.ts';
import type {Session} from './session.ts';

/** What a person's session would have, and these shots lack. Servers are known once the arms have been probed. */
function contextNotes(targets: readonly Target[]): string[] {
	const failures = unique(targets.map(({arm}) => arm)).flatMap(({staging}) => staging.servers?.failures() ?? []);
	return unique([
		...failures.map(({name, reason}) => `Measured without the MCP server ${name}: ${reason}.`),
		...targets.flatMap(({arm, item}) => arm.staging.mentions?.of(item.prompt).notes ?? []),
	]);
}

export type MeasureOptions = Omit<BatchOptions, 'sampler'> &
	LaterWork & {
		/** The arms are known to have no stored shots, so the first ones need not wait for the probe. */
		readonly eager?: boolean;
		/** Called before the first plan, when the install tests have ended. */
		readonly onTested?: (arms: readonly Arm[]) => void;
		/** Called once with the first plan, which may be empty. */
		readonly onPlan?: (jobs: readonly Job[]) => void;
		/** Called before each plan is sent. */
		readonly approve?: (
			jobs: readonly Job[],
			rest?: {later?: readonly LaterStep[]; consent?: string},
		) => Promise<boolean> | boolean;
	};

// A round can show that stored shots had another model or request, and the next one makes up for those.
const mostRounds = 3;

/** Gives the budget what the store and the probes know about the cost of these arms. */
export function informBudget({budget, store, results, log}: Session, arms: readonly Arm[]): void {
	if (arms.some((arm) => pricingOf(arm) === 'unpriced')) budget.expectUnpriced();
	for (const same of groupBy(unique(arms), (arm) => [kindKey(arm)]).values()) {
		const observed = same.map((arm) => results.observe(arm));
		// The longest listing makes the most expensive request.
		const [longest] = observed.sort((a, b) => listingLength(b) - listingLength(a));
		if (longest) budget.inform(longest.arm, readPrior(store, longest, log));
	}
}

function listingLength({probe}: Observed): number {
	return probe ? JSON.stringify(probe.listing).length : 0;
}

// The probe finds the stored shots, and the price of a kind that has none.
function needsProbes(session: Session, arms: readonly Arm[]): boolean {
	if (session.settings.dryRun || arms.some(({view}) => view !== 'fresh')) return true;
	const paid = arms.filter((arm) => !isFree(arm));
	informBudget(session, paid);
	return paid.some((arm) => session.budget.priorOf(arm).samples.length === 0);
}

async function laterSteps({probes}: Session, {later}: LaterWork): Promise<LaterStep[]> {
	// A step's size may depend on shots that only its own probe finds.
	await probes.runAll((later?.() ?? []).map(({arm}) => arm));
	return (later?.() ?? []).filter(({shots, mostShots = shots}) => mostShots > 0);
}

function labelPools({store, probes}: Session, arms: readonly Arm[]): void {
	for (const arm of arms) {
		const {fingerprint, pool} = probes.of(arm);
		if (fingerprint && pool.some(({length}) => length > 0)) store.costs.label(fingerprint, costKeyOf(arm));
	}
}

/** Takes the shots that the targets lack. Every command, the workbench, grading and authoring measure through this. */
export async function measure(
	session: Session,
	groups: readonly TargetGroup[],
	options: MeasureOptions = {},
): Promise<MeasureResult> {
	const {probes, log, results, scheduler, agents} = session;
	const {eager = false, signal, onTested, onPlan, approve, consent} = options;
	const wholes = unique(groups.flat().map(({arm}) => arm));
	// Only a probe tells whether each plugin is measured alone.
	await probes.runAll(wholes.filter((arm) => mayBeSplit(arm) && !eager));
	const targets = inOwnArms(results, groups.flat());
	const arms = unique([...targets.map(({arm}) => arm), ...wholes]);
	const isCancelled = (): boolean => session.closed || signal?.aborted === true;
	const hasNoError = ({arm, item}: Job): boolean => results.of(arm, item).shots.every(isMeasured);

	const probed = probes.runAll(arms);
	if (!eager && needsProbes(session, arms)) await probed;
	else if (!eager) await Promise.all(arms.map((arm) => probes.testInstall(arm)));
	onTested?.(wholes);
	for (const text of contextNotes(targets)) session.note(text);
	for (const arm of arms) log.refresh(arm);

	let approved = true;
	for (let round = 0; round < mostRounds && !isCancelled(); round++) {
		if (round === 0 ? scheduler.refusesJobs : scheduler.halt) break;
		excludeDistantShots(session, targets);
		const planned = planShots(results, groups).filter((job) => round === 0 || hasNoError(job));
		const sampler = options.sample?.();
		const jobs = [...planned, ...(sampler?.(planned) ?? [])];
		if (round === 0) onPlan?.(jobs);
		if (jobs.length === 0) break;
		const later = round === 0 && options.later ? await laterSteps(session, options) : [];
		if (isCancelled()) break;
		const priced = [
			...(sampler ? targets : []),
			...jobs,
			...later.filter(({arm}) => !results.observe(arm).probe?.isSplit),
		];
		informBudget(session, unique(priced.map(({arm}) => arm)));
		noteProbes(session, unique([...jobs, ...later].flatMap(({arm}) => [arm.whole ?? arm, arm])));
		if (!options.isPlanned)
			approved = (await approve?.(jobs, {later, consent: round === 0 ? consent : undefined})) ?? true;
		if (!approved || isCancelled()) break;
		await Promise.all(unique(jobs.map(({arm}) => arm.agent)).map((id) => agents.get(id).prepare()));
		const worthSending = await preflight(session, jobs, signal);
		if (!isCancelled()) await scheduler.run(worthSending, {...options, sampler});
	}
	await probed;
	for (const text of contextNotes(targets)) session.note(text);
	noteProbes(session, arms);
	labelPools(session, arms);
	session.noteUnreadCache();
	return {
		complete: areReached(results, [targets]),
		stopped: !approved || isCancelled() || scheduler.halt !== undefined,
	};
}

/** The part of a session that grading and authoring use, with `measure` bound to these options. */
export function measurerOf(session: Session, options: MeasureOptions): Measurer {
	return {
		settings: session.settings,
		results: session.results,
		saved: session.store.saved,
		spentUsd: () => session.budget.spentUsd,
		arm: (choice) => session.arm(choice),
		arms: (shared, differences) => session.arms(shared, differences),
		saveVariant: (snapshot) => session.saveVariant(snapshot),
		requireUsable: (model, where) => session.requireUsable(model, where),
		redact: session.redact,
		log: session.log,
		report: (progress) => options.onProgress?.(progress),
		measure: (groups, later) => measure(session, groups, {...options, ...later}),
	};
}
