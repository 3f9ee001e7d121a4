import {dryRunOn} from '../core/settings.ts';
import type {Flags} from './host.ts';
import type {PlanReport} from './json/plan.ts';

/** Ends a dry run where it would first send or write something. The command line and the library catch it. */
export class DryRunEnd extends Error {
	constructor(
		readonly report: PlanReport,
		readonly json: boolean,
	) {
		super('The dry run has ended.');
	}
}

/** Turns the option `dryRun` into its setting. A dry run writes no report, so it does not prepare their folders either. */
export function withDryRun({dryRun, ...flags}: Flags): Flags {
	if (dryRun !== true) return flags;
	return {...flags, dryRun: dryRunOn, junit: undefined, markdown: undefined, html: undefined};
}
