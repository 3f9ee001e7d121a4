import {isLocal, type Arm} from '../core/arm.ts';
import {isPositive, wantedSkills, type Case, type Expectation} from '../core/case.ts';
import {longestAgeMs} from '../core/figures.ts';
import type {InstallProblem} from '../core/install.ts';
import {memo} from '../core/memo.ts';
import type {Probe} from '../core/runner.ts';
import type {Shot} from '../core/shot.ts';
import type {Snapshot} from '../core/snapshot.ts';
import {classify} from '../stats/classify.ts';
import {lastShotAt} from '../stats/compare.ts';
import {isMeasured, toResult, type CaseResult, type ClassifiedShot} from '../stats/rates.ts';
import {findRenames, withNewNames, withOldNames} from '../stats/renames.ts';
import type {Store} from '../store/store.ts';
import {EarlierShots, type ReleasedStaging} from './earlier-shots.ts';
import {shotKeyOf} from './fingerprint.ts';
import {whyUnusable} from './halt.ts';
import {Latest} from './latest.ts';
import {longestPlainAnswer, mayCutByLength} from './long-answers.ts';
import type {Probes} from './probes.ts';
import type {ShotLog} from './shot-log.ts';
import {historySkip, isCurrent, loadedBefore} from './shot-validity.ts';

/** An arm with what is known about it now, as plain data. */
export type Observed = {
	readonly arm: Arm;
	/** The id that last answered, or else the one that the request names. */
	readonly model: string;
	/** What the model is shown, with the real listing once shots have shown another than the probe's. */
	readonly probe: Probe | undefined;
	readonly probeFailure: string | undefined;
	readonly fingerprint: string | undefined;
	/** What keeps the variant from working as its users get it. */
	readonly installProblems: readonly InstallProblem[];
};

export type ArmResults = Observed & {readonly results: readonly CaseResult[]};

/** What a case gave under conditions that no longer hold, and when. It is in no verdict. */
export type Earlier = {readonly result: CaseResult; readonly at: number};

type Known = {readonly keys: WeakMap<Case, string>; readonly results: Latest<CaseResult>};

// Before shots were verified, a prompt that went out with no listing was stored as a miss.
function trustsUnchecked(arm: Arm, {prompt}: Case): boolean {
	return arm.provider.oldShotsProblem === undefined && (isLocal(arm) || !prompt.startsWith('/'));
}

/** Queries of the store. None of them changes anything, or takes a shot. */
export class Results {
	private readonly known = new WeakMap<Arm, Known>();
	private readonly earlierShots: EarlierShots;
	private readonly earlierKnown = [false, true].map(() => new Latest<Earlier | undefined>());

	constructor(
		private readonly store: Store,
		private readonly probes: Probes,
		private readonly log: ShotLog,
		releasedStaging: ReleasedStaging = ({staging}) => staging.id,
	) {
		this.earlierShots = new EarlierShots(store, probes, releasedStaging);
	}

	/** See `Probes.armFor`. A job must have this arm. */
	armFor(arm: Arm, item: Expectation): Arm {
		return this.probes.armFor(arm, item);
	}

	private served(arm: Arm): string | undefined {
		return this.store.lastServed(this.probes.of(arm).servedKey ?? '');
	}

	observe(arm: Arm): Observed {
		const {expected, failure, fingerprint} = this.probes.of(arm);
		const probe = expected && {...expected.probe, listing: expected.listing};
		return {
			arm,
			model: this.served(arm) ?? probe?.model ?? arm.model,
			probe,
			probeFailure: failure,
			fingerprint,
			installProblems: this.probes.installProblems(arm),
		};
	}

	/** `current` is the snapshot whose names the cases use, if the arm may have older ones. */
	ofArm(arm: Arm, cases: readonly Case[], current = arm.snapshot): ArmResults {
		return {...this.observe(arm), results: cases.map((item) => this.ofRenamed(arm, item, current))};
	}

	/** As `of`, where a skill that has another name in `current` counts under that name. */
	ofRenamed(arm: Arm, item: Case, current: Snapshot): CaseResult {
		const renames = findRenames(arm.snapshot, current);
		const result = this.of(arm, withOldNames(item, renames));
		const {skip} = result.item;
		return withNewNames(result, skip === item.skip ? item : {...item, skip}, renames);
	}

	/** Whether the two arms read and write the same shots. */
	sharePool(one: Arm, other: Arm): boolean {
		const [own, theirs] = [this.probes.of(one), this.probes.of(other)];
		const isSame =
			own.pool === theirs.pool || (own.fingerprint !== undefined && own.fingerprint === theirs.fingerprint);
		return isSame && one.view === other.view && one.after?.key === other.after?.key;
	}

	/** Whether the arm's plain answers may be ended at `longestPlainAnswer`. One late Skill call ends that for good. */
	cutsByLength(arm: Arm): boolean {
		return mayCutByLength(arm) && this.probes.of(arm).pool.longestLead < longestPlainAnswer;
	}

	/** Why the case is not run in this arm. Its result then has a copy of the case with that reason. */
	skipOf(arm: Arm, item: Case): string | undefined {
		const {lookUp, expected} = this.probes.of(arm);
		return item.skip ?? historySkip(arm, item, lookUp, expected?.probe.listing);
	}

	/** A skill that should be listed and is not would score a clean 0%, or a clean 100% on negatives. */
	notLoaded(arm: Arm, item: Case): string | undefined {
		const {unlisted} = this.probes.of(arm);
		const unusable = whyUnusable(this.probes.installProblems(arm), arm, item);
		if (unusable !== undefined || unlisted.size === 0) return unusable;
		const stillMatters =
			arm.staging.dropsSkills && (isPositive(item) || item.forbid.some((skill) => !unlisted.has(skill)));
		const name = [...wantedSkills(item), ...(stillMatters ? [] : item.forbid)].find((skill) => unlisted.has(skill));
		return name && `not loaded: the agent does not list "${name}" to the model; "skillwatch check" may say why`;
	}

	classify(arm: Arm, item: Case, shot: Shot): ClassifiedShot {
		const {lookUp, pool} = this.probes.of(arm);
		return {
			...classify(shot, item, lookUp, loadedBefore(arm, item, lookUp)),
			shot,
			cached: !this.log.isOwn(shot),
			seen: pool.seenIds.has(shot.id),
			verified: shot.verified ?? isLocal(arm),
		};
	}

	/** The same object comes back until something about the case changes. */
	of(whole: Arm, item: Case): CaseResult {
		const arm = this.armFor(whole, item);
		const probed = this.probes.of(arm);
		const {keys, results} = memo(this.known, arm, (): Known => ({
			keys: new WeakMap<Case, string>(),
			results: new Latest(),
		}));
		const key = memo(keys, item, () => shotKeyOf(arm, item));
		const since = this.log.countsSince(arm, key);
		const [stored, errors] = [probed.pool.shots(key), this.log.errors(arm, key)];
		const conditions = [
			this.served(arm),
			probed.expected?.key,
			this.probes.installProblems(arm),
			this.cutsByLength(arm),
		];
		const inputs = [probed, stored, errors, probed.pool.seenIds, since, ...conditions];
		return results.of(item, inputs, () => this.compute(arm, item, since, stored, errors));
	}

	/** For a case with no shot that counts in the arm. `ofAnyVariant` also accepts old shots whose variant is not known. */
	earlier(arm: Arm, item: Case, ofAnyVariant = false): Earlier | undefined {
		const current = this.of(arm, item);
		if (current.measured > 0 || current.item.skip || this.notLoaded(arm, item)) return undefined;
		return this.earlierKnown[Number(ofAnyVariant)]?.of(current, [], () =>
			this.findEarlier(this.armFor(arm, item), item, ofAnyVariant),
		);
	}

	private findEarlier(arm: Arm, item: Case, ofAnyVariant: boolean): Earlier | undefined {
		const own = this.earlierShots.ofVariant(arm, item);
		const shots = (own.length === 0 && ofAnyVariant ? this.earlierShots.ofAnyVariant(arm, item) : own)
			.filter((shot) =>
				isCurrent(shot, {since: 0, decideAfterMs: 0, cutsByLength: true, trustsUnchecked: trustsUnchecked(arm, item)}),
			)
			.map((shot) => ({...this.classify(arm, item, shot), seen: true}))
			.filter(isMeasured);
		const result = toResult(item, shots);
		return shots.length > 0 ? {result, at: lastShotAt([result])} : undefined;
	}

	/** Moves the cases that failed in their earlier results to the front. */
	failedEarlierFirst(arm: Arm, cases: readonly Case[], threshold: number): Case[] {
		const failed = new Set(cases.filter((item) => (this.earlier(arm, item, true)?.result.rate ?? 1) < threshold));
		return [...failed, ...cases.filter((item) => !failed.has(item))];
	}

	private compute(arm: Arm, item: Case, since: number, stored: readonly Shot[], errors: readonly Shot[]): CaseResult {
		const skip = this.skipOf(arm, item);
		if (skip) return toResult(item.skip ? item : {...item, skip}, []);
		const {expected, fingerprint = arm.staging.id} = this.probes.of(arm);
		const conditions = {
			since: Math.max(since, Date.now() - longestAgeMs),
			served: this.served(arm),
			request: expected?.key,
			decideAfterMs: arm.decideAfterMs,
			cutsByLength: this.cutsByLength(arm),
			trustsUnchecked: trustsUnchecked(arm, item) && arm.provider.storedAs === undefined,
		};
		const measured = (this.notLoaded(arm, item) ? [] : stored)
			.filter((shot) => isCurrent(shot, conditions))
			.map((shot) => this.classify(arm, item, shot))
			.filter(({outcome, cached}) => outcome !== 'error' && (arm.view === 'pooled' || !cached));
		const failed = errors.map((shot) => ({...this.classify(arm, item, shot), cached: false}));
		const last = measured.findLast(({shot}) => shot.request !== undefined);
		return {
			...toResult(item, [...measured, ...failed]),
			armKey: fingerprint.slice(0, 12),
			listing: last && expected?.listingNamed(last.shot.listing),
			absent: wantedSkills(item).filter((name) => !arm.snapshot.skills.some((skill) => skill.name === name)),
		};
	}
}
