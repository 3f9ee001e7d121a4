import type {Arm} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {sum} from '../core/lists.ts';
import {diffCase, type CaseDiff, type DiffOptions} from '../stats/compare.ts';
import {isMeasured} from '../stats/rates.ts';
import {retestOf, type OpenCase, type Retest} from '../stats/retest.ts';
import type {Measurer} from './measurer.ts';
import type {TargetGroup} from './plan.ts';

/** Two arms to compare on these cases. `current` is the snapshot whose names the cases use. */
export type Pairing = {
	readonly before: Arm;
	readonly after: Arm;
	readonly cases: readonly Case[];
	readonly current?: Arm['snapshot'];
	/** The cases that may get shots, if not all. The others still count among those that moved. */
	readonly only?: readonly Case[];
	readonly relabelled?: DiffOptions['relabelled'];
};

type Retester = Pick<Measurer, 'results' | 'settings' | 'measure'>;

export function diffsFor({results, settings}: Omit<Retester, 'measure'>, pairing: Pairing): CaseDiff[] {
	const {before, after, cases, current = after.snapshot, relabelled} = pairing;
	const options = {threshold: settings.threshold, relabelled};
	return cases.map((item) =>
		diffCase(results.ofRenamed(before, item, current), results.ofRenamed(after, item, current), options),
	);
}

export function retestFor(retester: Omit<Retester, 'measure'>, pairing: Pairing): Retest {
	return retestOf(diffsFor(retester, pairing), retester.settings.shots);
}

// A case that gave errors would give them again, and one without its first shots is not for a retest to measure.
function canGoOn({diff: {before, after}, nextShots}: OpenCase, shots: number): boolean {
	return nextShots > shots && [before, after].every((result) => result.shots.every(isMeasured));
}

/** Takes new pairs on the cases that moved, a round at a time, until each is confirmed or ruled out, or shots stop. */
export async function retest(
	retester: Retester,
	pairings: readonly Pairing[],
	onRound?: (cases: number) => void,
): Promise<void> {
	const {results, settings} = retester;
	for (;;) {
		const groups = pairings.flatMap((pairing) =>
			retestFor(retester, pairing)
				.open.filter(
					(open) => canGoOn(open, settings.shots) && (pairing.only?.some(({id}) => id === open.diff.item.id) ?? true),
				)
				.map(({diff: {item}, nextShots}): TargetGroup =>
					[pairing.before, pairing.after].map((arm) => ({arm, item, shots: nextShots})),
				),
		);
		const taken = (): number => sum(groups.flat().map(({arm, item}) => results.of(arm, item).measured));
		const earlier = taken();
		if (groups.length === 0) return;
		onRound?.(groups.length);
		const {stopped} = await retester.measure(groups);
		if (stopped || taken() === earlier) return;
	}
}
