import type {Case} from '../core/case.ts';
import type {Arm} from '../measure/arm.ts';
import type {CaseResult} from '../measure/results.ts';
import type {Rig} from '../measure/rig.ts';

export type ArmResults = {readonly arm: Arm; readonly results: readonly CaseResult[]};

/** What a command measured: the one input of every report. */
export type Measurement = {readonly rig: Rig; readonly arms: readonly ArmResults[]; readonly complete: boolean};

export function resultsOf(arm: Arm, cases: readonly Case[]): ArmResults {
	return {arm, results: cases.map((item) => arm.result(item))};
}
