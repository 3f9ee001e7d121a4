import {agentTitles, isOtherAgent, supports} from '../../core/agent-names.ts';
import {caveatOf, isFree, isLocal, isOffline, localLabel, placeLabel, type Arm} from '../../core/arm.ts';
import {dollars} from '../../core/figures.ts';
import type {History} from '../../core/history.ts';
import {nameList} from '../../core/names.ts';
import {count} from '../../core/text.ts';
import type {Observed} from '../../engine/results.ts';
import type {Spending} from '../../session/host.ts';
import {tokenText} from '../text/figures.ts';
import {joined, styled, type Line} from '../text/line.ts';
import {historySummary, present} from '../text/words.ts';

export function modelLabel({arm, model}: Observed): Line {
	// The label leads, since a server's id may be a long path and a narrow screen cuts the end.
	if (isLocal(arm)) return [styled('warn', localLabel), `: ${model}`];
	const label = isOffline(arm) ? styled('warn', caveatOf(arm) ?? '') : model;
	return isOtherAgent(arm.agent) ? [`${agentTitles[arm.agent]}: `, label] : [label];
}

/** Empty where the model has no effort level. */
export function effortLabel({arm, probe}: Observed): string {
	const effort = arm.session && !isOffline(arm) ? probe?.traits?.effort : undefined;
	return effort === undefined || effort === 'none' ? '' : `${effort} effort`;
}

export function hookLabel(hook: string): string {
	if (hook === 'none') return 'no hooks';
	return hook === 'project' ? 'project hooks' : `${hook} hook`;
}

export function afterLabel(after: History): string {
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
