import QuickLru from 'quick-lru';
import {isOffline, offlineModel, type Arm} from '../core/arm.ts';
import {inputKey, type Case} from '../core/case.ts';
import {longestGapMs} from '../core/figures.ts';
import {groupBy} from '../core/lists.ts';
import {memo} from '../core/memo.ts';
import type {Settings} from '../core/settings.ts';
import type {Shot} from '../core/shot.ts';
import {addScores, compareBySkill, lastShotAt, scorePairs, verdictOf} from '../stats/compare.ts';
import {isMeasured, type CaseResult} from '../stats/rates.ts';
import {retestOf} from '../stats/retest.ts';
import type {Store} from '../store/store.ts';
import type {StoredShots} from '../store/stored-shots.ts';
import {guessKeyOf, releasedFingerprintOf, releasedShotKeyOf, setupKeyOf, shotKeyOf} from './fingerprint.ts';
import {isReached, type Target} from './plan.ts';
import type {Probes} from './probes.ts';
import type {Results} from './results.ts';
import {diffsFor, type Pairing} from './retest.ts';
import type {ShotLog} from './shot-log.ts';

// A model's behaviour changes over time, also under one id. A comparison must not take that for the effect of an edit.
type Shots = {readonly results: Results; readonly log: ShotLog};

// One case contradicts its stored shots when it has this many on each side, and no two of them agree across the sides.
const leastShots = 3;

export const contradictedNote =
	"New shots of the baseline contradict its stored ones, so the model's behaviour has changed. Those were taken again.";

/** Where a case is measured in several arms, its shots from more than a day before the last one stop counting. */
export function excludeDistantShots({results, log}: Shots, targets: readonly Target[]): void {
	const runnable = targets.filter(({arm, item}) => !results.skipOf(arm, item) && !results.notLoaded(arm, item));
	for (const same of groupBy(runnable, ({item}) => [inputKey(item)]).values()) {
		if (same.every(({arm}) => same[0] && results.sharePool(arm, same[0].arm))) continue;
		const excludeBefore = (last: number): void => {
			for (const {arm, item} of same) log.excludeBefore(arm, item, last - longestGapMs);
		};
		excludeBefore(lastShotAt(same.map(({arm, item}) => results.of(arm, item))));
		if (same.some((target) => !isReached(results, target))) excludeBefore(Date.now());
	}
}

function outcomesAround({shots}: CaseResult, moment: number): [stored: boolean[], taken: boolean[]] {
	const outcomes = (isStored: boolean): boolean[] =>
		shots.filter((one) => isMeasured(one) && one.shot.at < moment === isStored).map(({outcome}) => outcome === 'pass');
	return [outcomes(true), outcomes(false)];
}

/**
 * Marks the shots from before `startedAt` as outdated in both arms, where the baseline's later shots contradict them:
 * for all cases, or else for single ones. Returns whether any have to be taken again.
 */
export function outdateContradicted(
	session: Shots & {readonly settings: Settings},
	pairing: Pairing,
	startedAt: number,
): boolean {
	const diffs = diffsFor(session, pairing);
	const cases = [...new Map(diffs.map((diff) => [inputKey(diff.item), diff])).values()].map(({item, before}) => {
		const [stored, taken] = outcomesAround(before, startedAt);
		return {item, stored, taken};
	});
	const score = addScores(cases.map(({stored, taken}) => scorePairs(stored, taken)));
	// Less evidence is enough where a verdict alone would fail the comparison, and the baseline has fallen too.
	const mayFailFalsely = (): boolean =>
		score.losses > score.wins &&
		compareBySkill(diffs).some(({verdict}) => verdict === 'worse') &&
		retestOf(diffs, session.settings.shots).lost.length === 0;
	const reversed = cases.filter(
		({stored, taken}) =>
			Math.min(stored.length, taken.length) >= leastShots && stored.every((passed) => !taken.includes(passed)),
	);
	const outdated =
		verdictOf(score) !== "can't tell yet" || mayFailFalsely() ? [undefined] : reversed.map(({item}) => item);
	for (const item of outdated)
		for (const arm of [pairing.before, pairing.after]) session.log.markOutdated(arm, startedAt, item);
	return outdated.length > 0;
}

// Each is read whole, so a large store must not be.
const mostPools = 8;

type Source = {readonly pool: StoredShots; readonly staging: string};

/** The id of the files that releases without `--session` staged for the arm. */
export type ReleasedStaging = (arm: Arm) => string;

function lastOf(shots: readonly Shot[]): number {
	return Math.max(...shots.map(({at}) => at));
}

/** The last day of shots of the group that was added to last. */
function newestOf(groups: readonly (readonly Shot[])[]): Shot[] {
	const [newest = []] = groups.filter(({length}) => length > 0).sort((a, b) => lastOf(b) - lastOf(a));
	const since = lastOf(newest) - longestGapMs;
	return newest.filter(({at}) => at >= since);
}

/** Finds the shots that a case had before its arm's request, the agent or the model changed, or that have grown old. */
export class EarlierShots {
	private readonly pools = new QuickLru<string, StoredShots>({maxSize: 4 * mostPools});
	private readonly sources = new WeakMap<Arm, readonly Source[]>();
	private unindexed: readonly string[] | undefined;

	constructor(
		private readonly store: Store,
		private readonly probes: Probes,
		private readonly releasedStaging: ReleasedStaging,
	) {}

	private open(fingerprint: string): StoredShots {
		return memo(this.pools, fingerprint, () => this.store.pool(fingerprint));
	}

	// A release without an index left its probes, from which the fingerprints follow while the agent is the same.
	private sourcesOf(arm: Arm): readonly Source[] {
		const {store} = this;
		const released = store
			.probesUnder(guessKeyOf(arm))
			.map((probe) => ({fingerprint: releasedFingerprintOf(arm, probe), staging: arm.staging.id}))
			.filter(({fingerprint}) => !store.index.has(fingerprint));
		return [...released, ...store.index.poolsOf(setupKeyOf(arm))]
			.map(({fingerprint, staging}) => ({pool: this.open(fingerprint), staging}))
			.filter(({pool}) => pool.some(({length}) => length > 0))
			.slice(-mostPools);
	}

	private releasedKeyOf(arm: Arm, item: Case): string {
		return releasedShotKeyOf(arm, item, () => this.releasedStaging(arm));
	}

	/** Those of the arm's own variant, hook and model. */
	ofVariant(arm: Arm, item: Case): Shot[] {
		const others = memo(this.sources, arm, () => this.sourcesOf(arm));
		const sources = [{pool: this.probes.of(arm).pool, staging: arm.staging.id}, ...others];
		const released = this.releasedKeyOf(arm, item);
		const keyWith = (id: string): string => shotKeyOf({...arm, staging: {...arm.staging, id}}, item);
		return newestOf(sources.flatMap(({pool, staging}) => [pool.shots(keyWith(staging)), pool.shots(released)]));
	}

	/** Those of a release without an index, whose variant is not known. Their model and their use of hooks are the arm's. */
	ofAnyVariant(arm: Arm, item: Case): Shot[] {
		const {store} = this;
		this.unindexed ??= store.costs
			.newestPools()
			.filter((fingerprint) => !store.index.has(fingerprint))
			.slice(0, mostPools);
		const models = [arm.model, this.probes.of(arm).expected?.probe.model ?? arm.model];
		const fits = ({model = '', hooks, transcript}: Shot): boolean =>
			(isOffline(arm) ? model === offlineModel : models.some((name) => model.includes(name))) &&
			hooks.length > 0 === arm.staging.hooks.length > 0 &&
			!transcript;
		const key = this.releasedKeyOf(arm, item);
		return newestOf(this.unindexed.map((fingerprint) => this.open(fingerprint).shots(key).filter(fits)));
	}
}
