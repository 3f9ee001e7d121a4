import type {AgentFacts} from '../agents/agent.ts';
import type {Arm} from '../core/arm.ts';
import {UserError, type Problem} from '../core/problem.ts';
import type {HookRun} from '../core/shot.ts';
import {checkUp, type Checkup} from '../diagnose/check.ts';
import {selectCases} from '../project/cases/select-cases.ts';
import type {Project} from '../project/project.ts';
import {tell, type Flags, type Host} from './host.ts';
import {openProject, type Opened} from './open-project.ts';
import type {Session} from './session.ts';
import {withSession} from './with-session.ts';

export type CheckRequest = Opened & {readonly runsHooks: boolean};

export type CheckResult = Checkup & {
	readonly agent: AgentFacts;
	/** How the arm gets its processes. */
	readonly processes: string;
	readonly hooks?: {readonly prompt: string; readonly runs: readonly HookRun[]};
};

export function readCheck(flags: Flags): CheckRequest {
	const opened = openProject(flags);
	const runsHooks = flags.hooks === true;
	if (runsHooks && opened.settings.sandbox === 'daytona')
		throw new UserError(
			'check --hooks runs the hooks on this machine. Add --sandbox local to allow that, or see their text in Daytona with "skillwatch try --json".',
		);
	if (runsHooks && opened.settings.endpoint !== undefined)
		throw new UserError('Hooks run inside Claude Code, so check --hooks cannot go with --endpoint.');
	return {...opened, runsHooks};
}

/** What is known about an arm so far. `tested` are problems that free tests have found. */
export function checkArm(session: Session, project: Project, arm: Arm, tested: readonly Problem[] = []): CheckResult {
	return {
		...checkUp(project, session.results.observe(arm), tested),
		agent: session.agents.facts,
		processes: session.agents.get(arm.agent).describeProcesses(arm),
	};
}

/** It sends nothing to a model, and leaves nothing in the store. */
export function check(request: CheckRequest, host: Host): Promise<CheckResult> {
	const {project, settings, runsHooks} = request;
	return withSession(request, host, async (session) => {
		const arm = session.buildArm({poolKey: 'check', snapshot: project.snapshot, variant: ''});
		const agent = session.agents.get(arm.agent);
		const [tested] = await Promise.all([agent.inspect(arm, project.cases), session.probes.run(arm, {store: false})]);
		const found = checkArm(session, project, arm, tested);
		if (!runsHooks) return found;

		tell(host, 'Running the hooks. One that calls a model by its own means may spend money.', 'warning');
		if (!found.probe) return found;
		const cases = selectCases(project.cases, project.snapshot.skills, settings);
		const prompt = cases.find(({skip}) => !skip)?.prompt ?? 'Hello';
		const {end, reason = 'the hooks failed', hooks} = await agent.runHooks(arm, prompt);
		const failed: Problem[] = end === 'failed' ? [{severity: 'error', file: '.', message: reason}] : [];
		return {...found, problems: [...failed, ...found.problems], hooks: {prompt, runs: hooks}};
	});
}
