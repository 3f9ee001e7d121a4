import QuickLru from 'quick-lru';
import {isOffline, offlineModel, type Arm} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {longestGapMs} from '../core/figures.ts';
import {memo} from '../core/memo.ts';
import type {Shot} from '../core/shot.ts';
import type {Store} from '../store/store.ts';
import type {StoredShots} from '../store/stored-shots.ts';
import {guessKeyOf, releasedFingerprintOf, releasedShotKeyOf, setupKeyOf, shotKeyOf} from './fingerprint.ts';
import type {Probes} from './probes.ts';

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
