import * as z from 'zod';
import {listingLength} from '../core/listing.ts';
import type {Problem} from '../core/problem.ts';
import type {Probe} from '../core/runner.ts';
import type {Observed} from '../engine/results.ts';
import {currentEnv} from '../platform/environment.ts';
import {mergeSettings} from '../project/claude-settings.ts';
import {noSkillsMessage, type Project} from '../project/project.ts';
import {rulesOf} from '../project/hooks/rules-file.ts';
import {coverageProblems, shadowProblems} from './coverage.ts';
import {gradedCaseProblems} from './graded-cases.ts';
import {listingProblems, listingStatusOf, type ListingStatus} from './listing-status.ts';
import {validateSkill} from './validate-skill.ts';

export type Checkup = Observed & {
	readonly project: Project;
	/** Empty when the listing could not be read. */
	readonly statuses: readonly ListingStatus[];
	readonly budget?: {readonly used: number; readonly own: number; readonly limit?: number};
	readonly problems: readonly Problem[];
};

const order = ['error', 'warning', 'note'];
const positive = z.coerce.number().positive().optional().catch(undefined);

// Claude Code does not state its budget. As observed, it is a share of the context window, at 3 or 4 characters a token.
function budgetLimit({snapshot, access}: Project, {contextWindow}: Probe): number | undefined {
	const stated = positive.parse(
		access.env.SLASH_COMMAND_TOOL_CHAR_BUDGET ?? currentEnv().SLASH_COMMAND_TOOL_CHAR_BUDGET,
	);
	const share =
		positive.parse(mergeSettings(snapshot.settings.map(({values}) => values)).skillListingBudgetFraction) ?? 0.01;
	return stated ?? (contextWindow && Math.round(contextWindow * share * (contextWindow > 200_000 ? 3 : 4)));
}

/** All that can be found out for free, once the arm's probe has settled. */
export function checkUp(project: Project, observed: Observed, tested: readonly Problem[] = []): Checkup {
	const {probe, probeFailure} = observed;
	const {snapshot} = project;
	const names = new Set(snapshot.skills.map(({name}) => name));
	const whole = (message: string): Problem => ({severity: 'error', file: '.', message});
	const problems = [
		...(names.size === 0 ? [whole(noSkillsMessage(project.options))] : []),
		...(probeFailure
			? [whole(`The listing could not be read: ${probeFailure}. Check that "claude -p hello" works.`)]
			: []),
		...tested,
		...project.problems,
		...(probe ? listingProblems(snapshot, probe.listing, project.problems) : []),
		...(rulesOf(snapshot, project.options.root)?.problems ?? []),
		...snapshot.skills
			.filter(({kind}) => kind === 'skill')
			.flatMap((skill) => validateSkill(skill, snapshot.files, project.options.root)),
		...gradedCaseProblems(project),
		...shadowProblems(project),
		...coverageProblems(project),
		...project.cases.flatMap(({file, line, skip}): Problem[] =>
			skip && !project.caseProblems.some((known) => known.message === skip)
				? [{severity: 'note', file, line, message: `not run: ${skip}`}]
				: [],
		),
	];
	return {
		...observed,
		project,
		statuses: probe ? snapshot.skills.map((skill) => listingStatusOf(skill, probe.listing)) : [],
		budget: probe && {
			used: listingLength(probe.listing),
			own: listingLength(probe.listing.filter(({name}) => names.has(name))),
			limit: budgetLimit(project, probe),
		},
		problems: problems.sort((a, b) => order.indexOf(a.severity) - order.indexOf(b.severity)),
	};
}
