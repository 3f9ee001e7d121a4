import * as z from 'zod';
import {supports} from '../core/agent-names.ts';
import {listedSkillsOf} from '../core/arm.ts';
import {dollars} from '../core/figures.ts';
import {type Listing, listingLength} from '../core/listing.ts';
import {nameList} from '../core/names.ts';
import type {Probe} from '../core/runner.ts';
import {writtenText} from '../core/snapshot.ts';
import {count} from '../core/text.ts';
import type {Observed} from '../engine/results.ts';
import {currentEnv} from '../platform/environment.ts';
import {nameShortener} from '../project/cases/skill-names.ts';
import {mergeSettings} from '../project/claude-settings.ts';
import type {Project} from '../project/project.ts';
import {isListed} from '../project/skills/skill-file.ts';
import {isSetToNameOnly} from './listing-status.ts';

/** In characters. `own` is the part of the project's skills, and `asked` what all would take with every description. */
export type ListingBudget = {
	readonly used: number;
	readonly own: number;
	readonly asked: number;
	/** Unset for an agent whose budget we do not know. */
	readonly limit?: number;
	/** The skills whose descriptions it has no room for. */
	readonly unsent: readonly string[];
	/** The least `skillListingBudgetFraction` that has room for all, unless a variable sets the budget. */
	readonly fraction?: number;
};

/** Claude Code lists no more of one description. */
export const longestEntry = 1536;
const positive = z.coerce.number().positive().optional().catch(undefined);

// Claude Code does not state its budget. As observed, it is a share of the context window, at 3 or 4 characters a token.
export function tokenLength({contextWindow = 0}: Probe): number {
	return contextWindow > 200_000 ? 3 : 4;
}

export function budgetOf({access}: Project, {arm, probe}: Observed): ListingBudget | undefined {
	if (!probe) return undefined;
	const {listing, contextWindow} = probe;
	const texts = new Map(listedSkillsOf(arm).map((skill) => [skill.name, writtenText(skill).slice(0, longestEntry)]));
	const isUnsent = ({name, description}: Listing[number]): boolean =>
		description === null && Boolean(texts.get(name)) && !isSetToNameOnly(arm.snapshot, name);
	const asked = listingLength(
		listing.map((entry) => (isUnsent(entry) ? {...entry, description: texts.get(entry.name) ?? ''} : entry)),
	);
	const figures = {
		used: listingLength(listing),
		own: listingLength(listing.filter(({name}) => arm.snapshot.skills.some((skill) => skill.name === name))),
		asked,
		unsent: listing.filter(isUnsent).map(({name}) => name),
	};
	if (!supports(arm.agent, 'claudeFiles')) return figures;
	const stated = positive.parse(
		access.env.SLASH_COMMAND_TOOL_CHAR_BUDGET ?? currentEnv().SLASH_COMMAND_TOOL_CHAR_BUDGET,
	);
	if (stated !== undefined || !contextWindow) return {...figures, limit: stated};
	const settings = mergeSettings([
		arm.staging.around?.settings ?? {},
		...arm.snapshot.settings.map(({values}) => values),
	]);
	const whole = contextWindow * tokenLength(probe);
	const limit = Math.round(whole * (positive.parse(settings.skillListingBudgetFraction) ?? 0.01));
	return {...figures, limit, fraction: Math.ceil((1000 * asked) / whole) / 1000};
}

/** How many characters must go. The limit is an estimate, so this is at least 1 while a description is not sent. */
export function excessOf({asked, limit = asked, unsent}: ListingBudget): number {
	return unsent.length > 0 ? Math.max(1, asked - limit) : 0;
}

export function figure(amount: number): string {
	return Math.round(amount).toLocaleString('en');
}

/** What these characters add to each prompt. */
export function promptCostText(characters: number, probe: Probe | undefined): string {
	const tokens = `about ${figure(characters / (probe ? tokenLength(probe) : 4))} tokens`;
	return probe?.price && !probe.price.isAssumed
		? `${tokens} (${dollars(characters * probe.price.characterUsd)} uncached)`
		: tokens;
}

/** `fix` says how to have it done. */
export function overflowText(budget: ListingBudget, fix: string): string {
	const {length} = budget.unsent;
	return `${count(length, 'description is', 'descriptions are')} not sent. Cut ${figure(excessOf(budget))} characters, or ${fix}.`;
}

/** The other ways to make room. `slashOnly` are the skills that the user's sessions have only ever called by slash. */
export function overflowAdvice(
	project: Project,
	{arm, probe}: Observed,
	budget: ListingBudget,
	slashOnly: readonly string[],
): string[] {
	const nameOf = nameShortener(project.snapshot.skills);
	const listed = listedSkillsOf(arm).filter((skill) => isListed(skill, probe?.listing));
	const longest = listed.toSorted((a, b) => writtenText(b).length - writtenText(a).length).slice(0, 3);
	const hidden = slashOnly.filter((name) => listed.some((skill) => skill.name === name)).map(nameOf);
	const file = `${project.options.user ? '~/' : ''}.claude/settings.json`;
	const reach = project.snapshot.plugins.length > 0 ? " That setting does not reach your plugin's users." : '';
	return [
		`The longest are ${longest.map((skill) => `${nameOf(skill.name)} (${figure(writtenText(skill).length)})`).join(', ')}.`,
		budget.fraction === undefined
			? ''
			: `Or set "skillListingBudgetFraction": ${budget.fraction} in ${file}, which adds ${promptCostText(budget.asked - budget.used, probe)} to each prompt.${reach}`,
		hidden.length === 0
			? ''
			: `Your sessions call ${nameList(hidden, 3)} only by slash. "disable-model-invocation: true" in the frontmatter takes a skill out of the listing.`,
	].filter(Boolean);
}
