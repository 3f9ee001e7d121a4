import {agentNameOf, agentTitles, isOtherAgent, supports} from '../../core/agent-names.ts';
import {caveatOf, caveatsOf, isFree, isLocal, isOffline, localLabel, placeLabel, type Arm} from '../../core/arm.ts';
import {dollars} from '../../core/figures.ts';
import type {History} from '../../core/history.ts';
import {groupBy, unique} from '../../core/lists.ts';
import {nameList} from '../../core/names.ts';
import {count, present} from '../../core/text.ts';
import type {ArmResults, Observed} from '../../engine/results.ts';
import type {Revision} from '../../project/git/refs.ts';
import type {Spending} from '../../session/host.ts';
import type {Measurement} from '../../session/measurement.ts';
import {tokenText} from '../text/figures.ts';
import {joined, plainText, styled, type Line} from '../text/line.ts';
import {historySummary} from '../text/words.ts';

export function modelLabel({arm, model}: Observed): Line {
	// The label leads, since a server's id may be a long path and a narrow screen cuts the end.
	if (isLocal(arm)) return [styled('warn', localLabel), `: ${model}`];
	const label = isOffline(arm) ? styled('warn', caveatOf(arm) ?? '') : model;
	return isOtherAgent(arm.agent) ? [`${agentTitles[arm.agent]}: `, label] : [label];
}

/** Empty where the model has no effort level. */
function effortLabel({arm, probe}: Observed): string {
	const effort = arm.session && !isOffline(arm) ? probe?.traits?.effort : undefined;
	return effort === undefined || effort === 'none' ? '' : `${effort} effort`;
}

function hookLabel(hook: string): string {
	if (hook === 'none') return 'no hooks';
	return hook === 'project' ? 'project hooks' : `${hook} hook`;
}

function afterLabel(after: History): string {
	return `after a history (${historySummary(after)})`;
}

// Evals, other agents and local models have a clean context unless another is asked for.
function isUsual({context, task, agent}: Arm): boolean {
	return context === (task || !supports(agent, 'sessions') ? 'clean' : 'default');
}

/** What is measured, where, and on whose account. */
export function armHeading(observed: Observed): Line {
	const {arm} = observed;
	const parts = present(
		effortLabel(observed),
		hookLabel(arm.hook),
		placeLabel(arm.provider.place),
		!isFree(arm) && arm.provider.account,
		supports(arm.agent, 'sessions') && !arm.task && arm.session?.kind !== 'interactive' && 'headless',
		arm.session?.mode === 'plan' && 'plan mode',
		arm.turns > 1 && `${arm.turns} turns`,
		!isUsual(arm) && `${arm.context} context`,
		arm.others && `with ${count(arm.others.skills.length, 'other skill')}`,
		arm.after !== undefined && afterLabel(arm.after),
	);
	const failed = (arm.staging.servers?.failures() ?? []).map(({name}) => name);
	const servers = failed.length === 1 ? 'MCP server' : 'the MCP servers';
	const lacking = failed.length > 0 ? [[styled('warn', `without ${servers} ${nameList(failed, 3)}`)]] : [];
	return joined([modelLabel(observed), ...lacking, ...parts.map((part) => [part])], styled('dim', ' · '));
}

const shortCommit = 7;

type Part = (arm: Arm) => string;
const sharedParts: Part[] = [({variant}) => variant, ({agent}) => agentNameOf(agent)];
const agentParts: Part[] = [({hook}) => hook, ({model}) => model, ({turns}) => count(turns, 'turn')];

/** Each arm by what sets it apart from the others. */
export function armNames(results: readonly ArmResults[]): string[] {
	const arms = results.map(({arm}) => arm);
	const differs = (part: Part, among: readonly Arm[]): boolean => unique(among.map(part)).length > 1;
	// Each agent has its own hooks and default model, which say nothing beside its name.
	const byAgent = [...groupBy(arms, ({agent}) => [agent]).values()];
	const varying = [
		...sharedParts.filter((part) => differs(part, arms)),
		...agentParts.filter((part) => byAgent.some((own) => differs(part, own))),
	];
	const historyVaries = unique(arms.map(({after}) => after)).length > 1;
	return arms.map((arm) => {
		const name = varying.map((part) => part(arm)).join(' ');
		if (!historyVaries) return name || arm.variant;
		return arm.after ? `${name} after history`.trimStart() : name || 'no history';
	});
}

/** Against a git ref, the arms take the names of their branches: a label such as "v1" tells a reviewer nothing. */
export function withBranchNames(measurement: Measurement): Measurement {
	const {revisions: {baseline, current} = {}, arms} = measurement;
	if (baseline?.name === undefined) return measurement;
	const [old, baselineName] = [arms[0]?.arm.variant, baseline.name];
	const own = current?.name === baselineName ? undefined : current?.name;
	const nameOf = (variant: string): string => (variant === old ? baselineName : (own ?? variant));
	return {...measurement, arms: arms.map((one) => ({...one, arm: {...one.arm, variant: nameOf(one.arm.variant)}}))};
}

function revisionText(variant: string, revision: Revision | undefined): string {
	if (!revision) return variant;
	const {name = variant, commit, mergeBase, edited} = revision;
	const at = `${mergeBase ? 'merge base ' : ''}${commit.slice(0, shortCommit)}`;
	return `${variant} ${name === variant ? '' : `on ${name} `}at ${at}${edited ? ' with uncommitted edits' : ''}`;
}

function modelParts(arms: readonly ArmResults[]): string[] {
	const agents = unique(arms.map(({arm}) => agentTitles[arm.agent]));
	if (agents.length === 1) return [unique(arms.map((one) => plainText(modelLabel(one)))).join(', ')];
	const models = arms.flatMap(({arm, model}) => (isFree(arm) ? [] : [model]));
	return [agents.join(', '), unique([...models, ...caveatsOf(arms.map(({arm}) => arm))]).join(', ')];
}

/** All that the arms' labels do not say: variants with their branches and commits, models, and where it ran. */
export function measurementTitle({arms, revisions}: Measurement): string {
	const each = (pick: (one: ArmResults) => string): string[] => present(...unique(arms.map(pick)));
	const variants = each(({arm}) => arm.variant).map((variant, index, all) =>
		revisionText(variant, index === all.length - 1 ? revisions?.current : revisions?.baseline),
	);
	const parts = [
		variants.join(' → '),
		...modelParts(arms),
		each(effortLabel).join(', '),
		each(({arm}) => hookLabel(arm.hook)).join(', '),
		...unique(arms.flatMap(({arm}) => (arm.after ? [afterLabel(arm.after)] : []))).map((label) =>
			arms.every(({arm}) => arm.after) ? label : `with no history, and ${label}`,
		),
		each(({arm}) => placeLabel(arm.provider.place)).join(', '),
		each(({arm}) => (isFree(arm) ? '' : arm.provider.account)).join(', '),
	];
	return parts.filter(Boolean).join(' · ');
}

export function spendingText({spentUsd, estimatedUsd, capUsd, listPrice, unpriced}: Spending): string {
	const sign = listPrice || estimatedUsd > 0 ? '~' : '';
	const inDollars = `${sign}${dollars(spentUsd)} of ${dollars(capUsd)}${listPrice ? ' (list-price estimate)' : ''}`;
	if (!unpriced) return inDollars;
	const {tokens, shots, capShots} = unpriced;
	const inTokens = `${tokenText(tokens)} (dollars unknown)`;
	const ofCap = `${shots} of ${count(capShots, 'shot')}`;
	return present(spentUsd > 0 && inDollars, (tokens > 0 || spentUsd === 0) && inTokens, ofCap).join(', ');
}

export function hasSpent({spentUsd, unpriced}: Spending): boolean {
	return spentUsd > 0 || (unpriced?.shots ?? 0) > 0;
}

export function spentLine(spending: Spending): string {
	return hasSpent(spending) ? `Spent ${spendingText(spending)}.` : 'Nothing was spent.';
}
