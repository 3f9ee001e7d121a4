import * as z from 'zod';
import type {DefaultListing} from '../../agents/agent.ts';
import {unsupported} from '../../agents/driver/project-problems.ts';
import {agentIdOf, supports, type AgentId, type AgentName} from '../../core/agent-names.ts';
import {isFree, ownModel, type Arm, type ArmSpec} from '../../core/arm.ts';
import {dollars} from '../../core/figures.ts';
import {sum} from '../../core/lists.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {messageOf, UserError, type Problem} from '../../core/problem.ts';
import {modelListingProblems} from '../../diagnose/listing-status.ts';
import {whatIsLacking} from '../../engine/halt.ts';
import {checkFilters, selectCases} from '../../project/cases/select-cases.ts';
import type {Project} from '../../project/project.ts';
import {modelFor} from '../../session/agents.ts';
import {tell, type Flags, type Host} from '../../session/host.ts';
import type {Session} from '../../session/session.ts';
import {endIfDryRun, withSession} from '../../session/with-session.ts';
import {exitCodes, type ExitCode, type Outcome} from '../definition.ts';
import {commands} from '../table.ts';
import {auditOf, openForAudit, withInstalled} from '../usage/audit.ts';
import {findSlashOnly, readUsage} from '../usage/usage.ts';
import {agentReport, agentsText} from './agents.ts';
import {checkArm, setupError, type CheckResult} from './checkup.ts';
import {checkJson, type CheckReport} from './json.ts';
import {checkLive, type LiveReport} from './live.ts';
import {checkText} from './print.ts';
import {withoutUntrusted} from './restricted.ts';

/** `agents` are those of `--agents`, each with its model. */
type CheckRequest = ReturnType<typeof openForAudit> &
	Omit<z.infer<typeof commands.check.options>, 'agents'> & {readonly agents: ReadonlyMap<AgentName, string>};

function readCheck(flags: Flags): CheckRequest {
	const opened = openForAudit(flags);
	const {project, settings} = opened;
	const {agents: named, ...own} = parseFlags(commands.check.options, flags);
	if (own.hooks && settings.sandbox === 'daytona')
		throw new UserError(
			'check --hooks runs the hooks on this machine. Add --sandbox local to allow that, or see their text in Daytona with "skillwatch try --json".',
		);
	if (own.hooks && settings.endpoint !== undefined)
		throw new UserError('Hooks run inside Claude Code, so check --hooks cannot be used with --endpoint.');

	const other = [settings.agent, ...named].find((agent) => !supports(agent, 'hooks'));
	if (own.hooks && other) throw unsupported('Hooks', other);
	const agents = new Map(named.map((agent) => [agent, modelFor(agent, settings, flags.model !== undefined)]));
	checkFilters([], project.snapshot.skills, {...settings, tag: [], case: [], skipTag: []});
	return {...opened, ...own, agents};
}

function hasPassed({problems}: CheckResult, strict: boolean): boolean {
	return !problems.some(({severity}) => severity === 'error' || (strict && severity === 'warning'));
}

function exitCodeFor(passed: boolean, isUnread: boolean): ExitCode {
	if (isUnread) return exitCodes.usage;
	return passed ? exitCodes.passed : exitCodes.failed;
}

async function probeDefault(session: Session, arm: Arm, probed: Promise<void>): Promise<DefaultListing | undefined> {
	if (isFree(arm) || arm.model === ownModel || session.settings.model === ownModel) return undefined;
	const usual = session.buildArm({...arm, poolKey: 'default model', model: ownModel});
	const measured = probed.then(() => session.results.observe(arm).probe);
	// The measured model's own probe reports whatever makes this one fail.
	const agent = session.agents.get(arm.agent);
	return agent.probeDefault?.(usual, measured).catch(() => undefined);
}

async function inspect(session: Session, arm: Arm, {cases}: Project, probed: Promise<void>): Promise<Problem[]> {
	try {
		return await session.agents.inspect(arm, cases);
	} catch (error) {
		if (error instanceof UserError) throw error;
		await probed;
		// An agent that does not start fails the probe too, which reports it.
		if (session.results.observe(arm).probeFailure !== undefined) return [];
		return [setupError(`A free test of the agent failed: ${messageOf(error)}`)];
	}
}

async function checkOne(session: Session, project: Project, choice: Partial<ArmSpec> = {}): Promise<CheckResult> {
	const arm = session.buildArm({poolKey: 'check', snapshot: project.snapshot, variant: '', plugins: 'all', ...choice});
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

/** The check of one agent, or why there is none. One that is missing or fails does not keep the others from being checked. */
async function checkAgent(
	session: Session,
	project: Project,
	agent: AgentId,
	model: string,
): Promise<CheckResult | string> {
	try {
		await session.addAgent(agent);
		const result = await checkOne(session, project, {agent, model});
		return result.probeFailure ? `The listing could not be read: ${result.probeFailure}.` : result;
	} catch (error) {
		if (!(error instanceof UserError)) throw error;
		return error.message;
	}
}

/** `check --agents`. It rejects if none of them can be checked. */
async function checkAgents(request: CheckRequest, host: Host): Promise<Outcome<CheckReport>> {
	const {project, settings, agents, strict} = request;
	const all = await withSession(request, host, (session) =>
		Promise.all([...agents].map(([agent, model]) => checkAgent(session, project, agentIdOf(agent), model))),
	);
	const checked = all.filter((one) => typeof one !== 'string');
	const [first] = checked;
	if (!first) throw new UserError(all.filter((one) => typeof one === 'string').join('\n'), {code: 'AGENT_NOT_FOUND'});
	const reports = [...agents.keys()].map((agent, index) => agentReport(agent, all[index] ?? ''));
	const isUnread = checked.length < all.length;
	const passed = !isUnread && checked.every((result) => hasPassed(result, strict));
	return {
		settings,
		toJson: () => ({...checkJson(first, passed), agents: reports}),
		toText: (width) => agentsText(first, reports, width),
		exitCode: exitCodeFor(passed, isUnread),
	};
}

async function withHookRuns(session: Session, found: CheckResult, host: Host): Promise<CheckResult> {
	const {arm, installProblems, project} = found;
	if (whatIsLacking(installProblems, arm)) {
		tell(host, 'The hooks are not run, because a real session would not run them in this way.', 'warning');
		return found;
	}
	endIfDryRun(session, ['The hooks would run once. What one spends on a model by its own means cannot be planned.']);
	tell(host, 'Running the hooks. One that calls a model by its own means may spend money.', 'warning');
	if (!found.probe) return found;
	const cases = selectCases(project.cases, project.snapshot.skills, session.settings);
	const prompt = cases.find(({skip}) => !skip)?.prompt ?? 'Hello';
	const {end, reason = 'the hooks failed', hooks} = await session.agents.runHooks(arm, prompt);
	const usd = sum(hooks.map(({costUsd = 0}) => costUsd));
	if (usd > 0) tell(host, `The hooks report that they spent ${dollars(usd)}.`, 'status');
	else tell(host, 'Nothing was spent, as far as the hooks report.', 'status');
	const failed = end === 'failed' ? [setupError(reason)] : [];
	return {...found, problems: [...failed, ...found.problems], hooks: {prompt, runs: hooks}};
}

async function withUsage(found: CheckResult, {project, settings, only}: CheckRequest): Promise<CheckResult> {
	if (settings.context !== 'personal' || !settings.user)
		return found.budget?.unsent.length ? {...found, slashOnly: await findSlashOnly(project)} : found;
	const audit = auditOf(project, await readUsage(withInstalled(project), {user: true, headless: true}), only, found);
	// Someone who has only plugins has nothing to fix in having no skills of their own.
	const problems = found.problems.filter(({id}) => audit.groups.length === 0 || id !== 'no-skills');
	return {...found, audit, problems};
}

async function checkProject(request: CheckRequest, host: Host): Promise<Outcome<CheckReport>> {
	const {project, settings, hooks, strict, verbose} = request;
	const result = await withSession(request, host, async (session) => {
		const found = await withUsage(await checkOne(session, project), request);
		return hooks ? withHookRuns(session, found, host) : found;
	});
	const passed = hasPassed(result, strict);
	return {
		settings,
		toJson: () => checkJson(result, passed),
		toText: (width) => checkText(result, width, {verbose}),
		exitCode: exitCodeFor(passed, Boolean(result.probeFailure)),
	};
}

/** Except with `--live`, it sends nothing to a model, and leaves nothing in the store. Only `--hooks` needs trust. */
export async function checkAction(flags: Flags, host: Host): Promise<Outcome<CheckReport | LiveReport>> {
	if (flags.live) return checkLive(flags, host);
	const request = readCheck(flags);
	if (request.agents.size > 0) return withoutUntrusted(request, host, (safe) => checkAgents(safe, host));
	if (request.hooks) return checkProject(request, host);
	return withoutUntrusted(request, host, (safe) => checkProject(safe, host));
}
