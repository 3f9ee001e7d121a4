import type {Observed} from '../engine/results.ts';
import type {CaseResult} from '../stats/rates.ts';

/** One case's result in one arm. */
export type Evidence = Observed & {readonly result: CaseResult};

/** What the user can do about a finding. The workbench has a key for each. */
export type NextAction = 'edit' | 'try-wording' | 'rerun' | 'choose-hook' | 'more-turns' | 'control' | 'compare-hooks';

/** One reason why a case fails, from evidence, with the next step to take. */
export type Finding = {
	readonly cause: string;
	readonly evidence: string;
	readonly next: string;
	readonly actions?: readonly NextAction[];
	/** Skills whose descriptions should be read in full. */
	readonly rivals?: readonly string[];
};
