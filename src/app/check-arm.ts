import type {AgentFacts} from '../agents/agent.ts';
import type {Arm} from '../core/arm.ts';
import type {Problem} from '../core/problem.ts';
import type {HookRun} from '../core/shot.ts';
import {checkUp, notRunNote, type Checkup} from '../diagnose/check.ts';
import type {Project} from '../project/project.ts';
import type {Session} from './session.ts';

export type CheckResult = Checkup & {
	readonly agent: AgentFacts;
	/** How the arm gets its processes. */
	readonly processes: string;
	/** The model of the user's own sessions, if it was asked for. */
	readonly defaultModel?: string;
	readonly hooks?: {readonly prompt: string; readonly runs: readonly HookRun[]};
};

/** What is known about an arm so far. `tested` are problems that free tests have found. */
export function checkArm(session: Session, project: Project, arm: Arm, tested: readonly Problem[] = []): CheckResult {
	const skipped = project.cases.flatMap((item): Problem[] => {
		const skip = item.skip ? undefined : session.results.skipOf(arm, item);
		return skip ? [notRunNote({...item, skip})] : [];
	});
	return {
		...checkUp(project, session.results.observe(arm), session.settings, [...tested, ...skipped]),
		agent: session.agents.get(arm.agent === 'openai-compatible' && session.claude ? 'claude-code' : arm.agent).facts,
		processes: session.agents.get(arm.agent).describeProcesses(arm),
	};
}
