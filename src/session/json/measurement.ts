import {agentNameOf, supports} from '../../core/agent-names.ts';
import {caveatOf, isLocal, isOffline} from '../../core/arm.ts';
import {isPositive, wantedSkills, type Case} from '../../core/case.ts';
import {turnsOf, type History} from '../../core/history.ts';
import {subagentCalls} from '../../core/shot.ts';
import {listingChangesBetween} from '../../diagnose/listing-changes.ts';
import {notShownFor} from '../../diagnose/not-shown.ts';
import {triage} from '../../diagnose/triage.ts';
import {isModelUnchosen, type ModelChoice} from '../../diagnose/unchosen-model.ts';
import type {Observed} from '../../engine/results.ts';
import {compareBySkill, type CaseDiff} from '../../stats/compare.ts';
import {alsoFiredIn, isFailing, skillFilesRead, summarize, type CaseResult} from '../../stats/rates.ts';
import {findRenames} from '../../stats/renames.ts';
import type {Outcome} from '../../stats/retest.ts';
import {diffsAgainstFirst, retestsOf, type Measurement} from '../measurement.ts';
import {schemaVersion, type CaseReport, type RetestReport, type RunReport, type SummaryReport} from './schemas.ts';

// `try` without an expectation has nothing to pass or fail.
const noExpectation = {passed: null, rate: null};

function unlessEmpty<T>(items: T[]): T[] | undefined {
	return items.length > 0 ? items : undefined;
}

function historyJson(history: History | undefined): CaseReport['history'] {
	return history && {turns: turnsOf(history), tokens: history.tokens, loaded: history.loaded, file: history.file};
}

function summaryJson(results: readonly CaseResult[], hasExpectation: boolean): SummaryReport {
	const {bySkill, manyAtOnce, mostAtOnce} = alsoFiredIn(results);
	return {
		...summarize(results),
		alsoFired: Object.fromEntries(hasExpectation ? bySkill : []),
		manyAtOnce,
		mostAtOnce,
		...(!hasExpectation && {...noExpectation, interval: [0, 1] as const, trueNegatives: null}),
	};
}

function caseJson(observed: Observed, result: CaseResult, threshold: number, hasExpectation: boolean): CaseReport {
	const {item, passed, measured, rate, shots} = result;
	const hasFailed = (hasExpectation && isFailing(result, threshold)) || (measured === 0 && shots.length > 0);
	return {
		id: item.id,
		prompt: item.prompt,
		history: historyJson(item.history),
		expectation: hasExpectation ? {expect: item.expect, any: item.any, forbid: item.forbid} : undefined,
		...(item.file !== '' && {file: item.file, line: item.line}),
		triage: hasFailed
			? triage({...observed, result}, []).map(({cause, evidence, next}) => ({cause, evidence, next}))
			: undefined,
		passed,
		measured,
		rate,
		...(!hasExpectation && noExpectation),
		tags: item.tags,
		skipped: item.skip,
		guessed: item.guessed,
		notShown: unlessEmpty(notShownFor(observed, result)),
		shots: shots.map(({outcome, skills, reason, cached, verified, shot}) => ({
			outcome: hasExpectation || outcome === 'error' ? outcome : null,
			skills,
			reason,
			latencyMs: shot.latencyMs,
			costUsd: shot.costUsd,
			inputTokens: shot.inputTokens,
			outputTokens: shot.outputTokens,
			cached,
			verified,
			cut: shot.end === 'cut',
			calls: shot.steps.flatMap((step) =>
				step.kind === 'text' ? [] : [step.kind === 'skill' ? `Skill(${step.name})` : step.name],
			),
			subagents: subagentCalls(shot).length > 0 ? Object.fromEntries(subagentCalls(shot)) : undefined,
			readDirectly: unlessEmpty(skillFilesRead(shot.steps)),
			hooks: shot.hooks,
		})),
	};
}

function retestJson({won, lost, open, unlisted}: Outcome, skill: string | null): RetestReport {
	const isOwn = (item: Case): boolean =>
		skill === null || (isPositive(item) ? wantedSkills(item).includes(skill) : skill === 'none');
	const idsOf = (diffs: readonly CaseDiff[]): string[] => diffs.flatMap(({item}) => (isOwn(item) ? item.id : []));
	return {
		confirmed: {won: idsOf(won), lost: idsOf(lost)},
		unclear: idsOf(open.map(({diff}) => diff)),
		unlisted: unlisted.filter((name) => skill === null || name === skill),
	};
}

function comparisonsJson(measurement: Measurement): RunReport['comparisons'] {
	const retests = measurement.retested ? retestsOf(measurement) : [];
	return diffsAgainstFirst(measurement).flatMap((diffs, index) =>
		compareBySkill(diffs).map(({skill, verdict, won, lost, added, before, after, score}) => ({
			baseline: 0,
			arm: index + 1,
			skill,
			verdict,
			won: won.map(({item}) => item.id),
			lost: lost.map(({item}) => item.id),
			new: added.map(({item}) => item.id),
			takenBy: Object.fromEntries(lost.flatMap(({item, takenBy}) => (takenBy ? [[item.id, takenBy]] : []))),
			baselineRate: before,
			rate: after,
			pairs: score,
			...(retests[index] && retestJson(retests[index], skill)),
		})),
	);
}

function changesJson({arms: [first, ...later]}: Measurement): Pick<RunReport, 'listingChanges' | 'renames'> {
	if (!first || later.length === 0) return {};
	return {
		listingChanges: later.flatMap((one, index) =>
			listingChangesBetween(first, one).map((change) => ({baseline: 0, arm: index + 1, ...change})),
		),
		renames: later.flatMap(({arm}, index) =>
			[...findRenames(first.arm.snapshot, arm.snapshot)].map(([to, from]) => ({baseline: 0, arm: index + 1, from, to})),
		),
	};
}

function selectionJson({selection, unmeasured}: Measurement): Pick<RunReport, 'selection' | 'leftOut'> {
	const leftOut = (selection?.leftOut ?? unmeasured)?.map(({id}) => id);
	if (!selection) return {leftOut};
	const {differs, shared, skills, rivals} = selection;
	const selected = selection.selected.map(({item, reason}) => ({id: item.id, reason}));
	return {selection: {differs, shared, skills, rivals, selected}, leftOut};
}

export function measurementJson(measurement: Measurement & ModelChoice, hasExpectation = true): RunReport {
	const {agent, spending, notes, stopped, arms, complete, revisions} = measurement;
	const {provider} = (arms.find(({arm}) => !isOffline(arm)) ?? arms[0])?.arm ?? {};
	return {
		schemaVersion,
		claudeVersion: measurement.claudeVersion,
		complete,
		costUsd: spending.spentUsd,
		costKnown: arms.every(({results}) => summarize(results).unpricedTokens === undefined),
		inputTokens: measurement.promptCache?.tokens,
		billing: provider?.billing ?? agent.billing,
		sandbox: provider?.billing === 'local' ? 'none' : agent.sandbox,
		gateway: provider?.gateway,
		notes,
		stopped,
		arms: arms.map((one) => ({
			variant: one.arm.variant,
			agent: agentNameOf(one.arm.agent),
			agentVersion: one.arm.provider.agentVersion,
			hook: one.arm.hook,
			session: supports(one.arm.agent, 'sessions') ? (one.arm.session?.kind ?? 'headless') : undefined,
			effort: isOffline(one.arm) ? undefined : one.probe?.traits?.effort?.replace(/^none$/, '') || undefined,
			after: historyJson(one.arm.after),
			model: one.model,
			modelChosen: !isModelUnchosen(arms, measurement),
			offline: isOffline(one.arm),
			local: isLocal(one.arm),
			endpoint: one.arm.endpoint,
			note: caveatOf(one.arm),
			summary: summaryJson(one.results, hasExpectation),
			cases: one.results.map((result) => caseJson(one, result, measurement.threshold, hasExpectation)),
		})),
		...changesJson(measurement),
		...selectionJson(measurement),
		revisions: revisions?.baseline || revisions?.current ? revisions : undefined,
		comparisons: arms.length > 1 ? comparisonsJson(measurement) : undefined,
	};
}
