import type {Case} from '../core/case.ts';
import type {Arm} from '../engine/results.ts';
import type {CaseResult} from '../stats/rates.ts';
import type {Session} from './session.ts';

export type ArmResults = {readonly arm: Arm; readonly results: readonly CaseResult[]};

/** What a command measured: the one input of every report. */
export type Measurement = {readonly rig: Session; readonly arms: readonly ArmResults[]; readonly complete: boolean};

export function resultsOf(arm: Arm, cases: readonly Case[]): ArmResults {
	return {arm, results: cases.map((item) => arm.result(item))};
}
