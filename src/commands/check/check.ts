import type {DefaultListing} from '../../agents/agent.ts';
import {unsupported} from '../../agents/driver/project-problems.ts';
import {agentIdOf, supports, type AgentName} from '../../core/agent-names.ts';
import {isFree, ownModel, type Arm, type ArmSpec} from '../../core/arm.ts';
import {dollars} from '../../core/figures.ts';
import {sum} from '../../core/lists.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {messageOf, UserError, type Problem} from '../../core/problem.ts';
import type {HookRun} from '../../core/shot.ts';
import {modelListingProblems} from '../../diagnose/listing-status.ts';
import {whatIsLacking} from '../../engine/halt.ts';
import {checkFilters, selectCases} from '../../project/cases/select-cases.ts';
import type {Project} from '../../project/project.ts';
import {modelFor} from '../../session/agents.ts';
import {tell, type Flags, type Host} from '../../session/host.ts';
import {openProject, type Opened} from '../../session/open-project.ts';
import type {Session} from '../../session/session.ts';
import {endIfDryRun, withSession} from '../../session/with-session.ts';
import {checkEachAgent, type AgentCheck} from './agents.ts';
import {checkArm, type CheckResult} from './checkup.ts';
import {checkOptions} from './command.ts';
import {withoutUntrusted} from './restricted.ts';

export type CheckRequest = Opened & {
	readonly runsHooks: boolean;
	readonly strict: boolean;
	/** `--agents`, each with its model. */
	readonly agents: ReadonlyMap<AgentName, string>;
};

export function readCheck(flags: Flags): CheckRequest {
	const opened = openProject(flags);
	const {hooks: runsHooks, strict, agents: named} = parseFlags(checkOptions, flags);
	if (runsHooks && opened.settings.sandbox === 'daytona')
		throw new UserError(
			'check --hooks runs the hooks on this machine. Add --sandbox local to allow that, or see their text in Daytona with "skillwatch try --json".',
		);
	if (runsHooks && opened.settings.endpoint !== undefined)
		throw new UserError('Hooks run inside Claude Code, so check --hooks cannot be used with --endpoint.');
	const {project, settings} = opened;
	const other = [settings.agent, ...named].find((agent) => !supports(agent, 'hooks'));
	if (runsHooks && other) throw unsupported('Hooks', other);
	const agents = new Map(named.map((agent) => [agent, modelFor(agent, settings, flags.model !== undefined)]));
	checkFilters([], project.snapshot.skills, {...settings, tag: [], case: [], skipTag: []});
	return {...opened, runsHooks, strict, agents};
}

/** Whether `check` exits 0. */
export function hasPassed({problems}: CheckResult, strict: boolean): boolean {
	return !problems.some(({severity}) => severity === 'error' || (strict && severity === 'warning'));
}

async function probeDefault(session: Session, arm: Arm, probed: Promise<void>): Promise<DefaultListing | undefined> {
	if (isFree(arm) || arm.model === ownModel || session.settings.model === ownModel) return undefined;
	const usual = session.buildArm({...arm, poolKey: 'default model', model: ownModel});
	const measured = probed.then(() => session.results.observe(arm).probe);
	// The measured model's own probe reports whatever makes this one fail.
	return session.agents
		.get(arm.agent)
		.probeDefault?.(usual, arm.model, measured)
		.catch(() => undefined);
}

function describeHookCost(runs: readonly HookRun[]): string {
	const usd = sum(runs.map(({costUsd = 0}) => costUsd));
	return usd > 0
		? `The hooks report that they spent ${dollars(usd)}.`
		: 'Nothing was spent, as far as the hooks report.';
}

async function inspect(session: Session, arm: Arm, {cases}: Project, probed: Promise<void>): Promise<Problem[]> {
	try {
		return await session.agents.inspect(arm, cases);
	} catch (error) {
		if (error instanceof UserError) throw error;
		await probed;
		// An agent that does not start fails the probe too, which reports it.
		if (session.results.observe(arm).probeFailure !== undefined) return [];
		return [
			{id: 'setup', severity: 'error', file: '.', message: `A free test of the agent failed: ${messageOf(error)}`},
		];
	}
}

async function checkOne(session: Session, project: Project, choice: Partial<ArmSpec> = {}): Promise<CheckResult> {
	const arm = session.buildArm({poolKey: 'check', snapshot: project.snapshot, variant: '', ...choice});
	const probed = session.probes.run(arm, {store: false});
	const [tested, usual] = await Promise.all([
		inspect(session, arm, project, probed),
		probeDefault(session, arm, probed),
		probed,
	]);
	const {probe} = session.results.observe(arm);
	const ofModels = probe && usual ? modelListingProblems(project.snapshot, probe, usual) : [];
	return {...checkArm(session, project, arm, [...tested, ...ofModels]), defaultModel: usual?.model};
}

/** `check --agents`. It rejects if none of them can be checked. */
export function checkAgents(request: CheckRequest, host: Host): Promise<{first: CheckResult; all: AgentCheck[]}> {
	return withoutUntrusted(request, host, (safe) => checkAll(safe, host));
}

function checkAll(request: CheckRequest, host: Host): ReturnType<typeof checkAgents> {
	const {project, agents} = request;
	return withSession(request, host, async (session) => {
		const all = await checkEachAgent(session, [...agents.keys()], (agent) =>
			checkOne(session, project, {agent: agentIdOf(agent), model: agents.get(agent)}),
		);
		const [first] = all.flatMap((one) => ('result' in one ? [one.result] : []));
		if (first) return {first, all};
		throw new UserError(all.flatMap((one) => ('error' in one ? [one.error] : [])).join('\n'), {
			code: 'AGENT_NOT_FOUND',
		});
	});
}

export function haveAllPassed(checks: readonly AgentCheck[], strict: boolean): boolean {
	return checks.every((one) => 'result' in one && hasPassed(one.result, strict));
}

/** It sends nothing to a model, and leaves nothing in the store. Only `--hooks` needs trust. */
export function check(request: CheckRequest, host: Host): Promise<CheckResult> {
	return request.runsHooks
		? checkProject(request, host)
		: withoutUntrusted(request, host, (safe) => checkProject(safe, host));
}

function checkProject(request: CheckRequest, host: Host): Promise<CheckResult> {
	const {project, settings, runsHooks} = request;
	return withSession(request, host, async (session) => {
		const found = await checkOne(session, project);
		const {arm, installProblems} = found;
		if (!runsHooks) return found;

		if (whatIsLacking(installProblems, arm)) {
			tell(host, 'The hooks are not run, because a real session would not run them in this way.', 'warning');
			return found;
		}
		endIfDryRun(session, ['The hooks would run once. What one spends on a model by its own means cannot be planned.']);
		tell(host, 'Running the hooks. One that calls a model by its own means may spend money.', 'warning');
		if (!found.probe) return found;
		const cases = selectCases(project.cases, project.snapshot.skills, settings);
		const prompt = cases.find(({skip}) => !skip)?.prompt ?? 'Hello';
		const {end, reason = 'the hooks failed', hooks} = await session.agents.runHooks(arm, prompt);
		tell(host, describeHookCost(hooks), 'status');
		const failed: Problem[] = end === 'failed' ? [{id: 'setup', severity: 'error', file: '.', message: reason}] : [];
		return {...found, problems: [...failed, ...found.problems], hooks: {prompt, runs: hooks}};
	});
}
