import {randomUUID} from 'node:crypto';
import {inputIn, isOffline, type Arm} from '../core/arm.ts';
import type {CaseInput} from '../core/case.ts';
import {hashOf} from '../core/hash.ts';
import type {Shot, Trace} from '../core/shot.ts';
import type {StoredShots} from '../store/stored-shots.ts';
import {shotKeyOf} from './fingerprint.ts';
import type {Probes} from './probes.ts';
import type {Stamp} from './verifier.ts';

const none: readonly Shot[] = [];

/** Writes shots. A measured one goes to the store, and an error is held in memory, for display. */
export class ShotLog {
	private readonly ownIds = new Set<string>();
	private readonly excluded = new Map<string, number>();
	private readonly failed = new WeakMap<StoredShots, Map<string, readonly Shot[]>>();

	constructor(private readonly probes: Probes) {}

	/** Whether this session took the shot. */
	isOwn({id}: Shot): boolean {
		return this.ownIds.has(id);
	}

	errors(arm: Arm, shotKey: string): readonly Shot[] {
		return this.failed.get(this.probes.of(arm).pool)?.get(arm.view + shotKey) ?? none;
	}

	clearErrors(arm: Arm, input: CaseInput): void {
		this.failed.get(this.probes.of(arm).pool)?.delete(arm.view + shotKeyOf(arm, input));
	}

	/** Reads the shots that other processes have stored since the last time. */
	refresh(arm: Arm): void {
		for (const part of this.probes.withParts(arm)) this.probes.of(part).pool.refresh();
	}

	/** Cases were chosen by looking at the arm's shots so far, which excludes those shots from every verdict. */
	markSeen(arm: Arm): void {
		for (const part of this.probes.withParts(arm)) this.probes.of(part).pool.markSeen();
	}

	/** Until the session ends, the input's shots from before this moment do not count in the arm. */
	excludeBefore(arm: Arm, input: CaseInput, moment: number): void {
		const [{fingerprint, pool}, key] = [this.probes.of(arm), shotKeyOf(arm, input)];
		const isNeeded = pool.shots(key).some(({at}) => at < moment);
		if (isNeeded && moment > this.countsSince(arm, key)) this.excluded.set(`${fingerprint} ${key}`, moment);
	}

	/** The same for good, and for every input unless one is given. */
	markOutdated(arm: Arm, moment: number, input?: CaseInput): void {
		for (const part of this.probes.withParts(arm))
			this.probes.of(part).pool.markOutdated(moment, input && shotKeyOf(part, input));
	}

	countsSince(arm: Arm, shotKey: string): number {
		const {fingerprint, pool} = this.probes.of(arm);
		return Math.max(pool.outdatedBefore(shotKey), this.excluded.get(`${fingerprint} ${shotKey}`) ?? 0);
	}

	/** The lowest number that no stored shot of the input has, and that is not `inUse`. */
	nextIndex(arm: Arm, input: CaseInput, inUse: readonly number[]): number {
		const stored = this.probes.of(arm).pool.shots(shotKeyOf(arm, input));
		const counted = stored.filter((shot) => arm.view !== 'fresh' || this.isOwn(shot));
		const used = new Set([...counted.map(({draw}) => draw), ...inUse]);
		let index = 0;
		while (used.has(index)) index++;
		return index;
	}

	record(arm: Arm, input: CaseInput, trace: Trace & Stamp & Pick<Shot, 'pair'>, sampleIndex: number): Shot {
		const {pool, fingerprint} = this.probes.of(arm);
		const [key, {history}] = [shotKeyOf(arm, input), inputIn(arm, input)];
		// The offline model gives the same answer at the same index, so a repeat replaces the first and adds no evidence.
		const id = isOffline(arm) && trace.end !== 'failed' ? hashOf(fingerprint, key, sampleIndex) : randomUUID();
		const shot: Shot = {
			...trace,
			id,
			draw: sampleIndex,
			at: Date.now(),
			...(history && {historyTokens: history.tokens}),
		};
		if (trace.end === 'failed') {
			const all = this.failed.get(pool) ?? new Map<string, readonly Shot[]>();
			this.failed.set(pool, all.set(arm.view + key, [...this.errors(arm, key), shot]));
		} else {
			this.ownIds.add(id);
			pool.add(key, shot);
		}
		return shot;
	}
}
