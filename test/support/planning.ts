// Use cases in this process, on a fake agent, with all that they report.
import {setTimeout as sleep} from 'node:timers/promises';
import type {Agent} from '../../src/agents/agent.ts';
import type {Attempt} from '../../src/core/runner.ts';
import {DryRunEnd, withDryRun} from '../../src/session/approval.ts';
import type {Flags, Host, RunEvent} from '../../src/session/host.ts';
import type {PlanReport} from '../../src/session/json/plan.ts';
import {attemptOf, fakeAgent} from './fake-agent.ts';
import {makeScratch, type Files} from './scratch.ts';
import {startModel} from './scripted-model.ts';
import {enterEnvironment} from './session.ts';

type UseCase<Result> = (flags: Flags, host: Host) => Promise<Result>;

export async function startProject(files: Files): Promise<{flags: Flags; project: string}> {
	const scratch = makeScratch(files);
	enterEnvironment(scratch, await startModel());
	return {flags: {C: scratch.project}, project: scratch.project};
}

/** It says yes to every question. */
export async function callWith<Result = unknown>(useCase: UseCase<Result>, flags: Flags, agent: Agent) {
	const events: RunEvent[] = [];
	const questions: string[] = [];
	const confirm = async (question: string): Promise<boolean> => questions.push(question) > 0;
	const result = await useCase(flags, {agent, confirm, onEvent: (event) => void events.push(event)});
	return {
		result,
		questions,
		plans: events.filter((event) => event.type === 'plan'),
		shots: events.filter(({type}) => type === 'shot').length,
		spentUsd: events.find((event) => event.type === 'end')?.spending.spentUsd ?? Number.NaN,
	};
}

export async function dryRunOf(useCase: UseCase<unknown>, flags: Flags, agent: Agent): Promise<PlanReport> {
	const confirm = (question: string): never => {
		throw new Error(`A dry run asked: ${question}`);
	};
	try {
		await useCase(withDryRun({...flags, dryRun: true}), {agent, confirm, onEvent() {}});
	} catch (error) {
		if (error instanceof DryRunEnd) return error.report;
		throw error;
	}
	throw new Error('The dry run gave a result.');
}

export function costing({trace}: Attempt, costUsd: number, latencyMs = 1): Attempt {
	return {trace: {...trace, model: 'haiku', costUsd, latencyMs}, billable: true};
}

/** A graded answer, or with no `trace` the reply of a judge or a writer. */
export function replyOf(lastMessage: string, costUsd: number, trace = ''): Attempt {
	const attempt = attemptOf([], costUsd, lastMessage);
	return {...attempt, trace: {...attempt.trace, transcript: {lastMessage, calls: [], trace, files: {}, created: []}}};
}

/** An agent whose probe tells the price of a cold request, which is what each shot then costs. */
export function pricedAgent(coldUsd: number): {agent: Agent; peak: () => number} {
	let [open, peak] = [0, 0];
	const agent = fakeAgent(async () => {
		peak = Math.max(peak, ++open);
		await sleep(0);
		open--;
		return costing(attemptOf(['pdf']), coldUsd);
	});
	const price = {
		coldUsd,
		newPromptUsd: coldUsd / 2,
		repeatUsd: coldUsd / 12,
		characterUsd: 0,
		outputTokenUsd: coldUsd / 4000,
	};
	return {agent: {...agent, probe: async (config) => ({...(await agent.probe(config)), price})}, peak: () => peak};
}
