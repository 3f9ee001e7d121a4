import {agentIdOf, type AgentName} from '../core/agent-names.ts';
import {messageOf, UserError} from '../core/problem.ts';
import type {Skill} from '../core/snapshot.ts';
import {explainStatus, type ListingStatus} from '../diagnose/listing-status.ts';
import {installErrorOf} from '../engine/unusable.ts';
import type {CheckResult} from './check-arm.ts';
import type {Session} from './session.ts';

/** How one agent lists one skill, and why not in full. */
export type Standing = {
	readonly skill: Skill;
	readonly status: 'full' | 'cut' | 'name-only' | 'dropped';
	readonly why?: string;
};

/** The check of one agent, or why there is none. */
export type AgentCheck = {readonly agent: AgentName} & (
	| {readonly result: CheckResult; readonly skills: readonly Standing[]}
	| {readonly error: string}
);

function standingOf({installProblems, arm}: CheckResult, listed: ListingStatus): Standing {
	const {skill, status, cause} = listed;
	const dropped =
		installErrorOf(installProblems, skill.name) ??
		installProblems.find(({id, skills}) => id === 'agent-drops-skill' && skills?.includes(skill.name));
	if (dropped) return {skill, status: 'dropped', why: dropped.message};
	if (status === 'full' || status === 'escaped' || status === 'altered') return {skill, status: 'full'};
	const why =
		cause === undefined
			? explainStatus(listed, arm.snapshot)?.replace(/^only the name is listed[:,] /, '')
			: `${cause}.`;
	return {skill, status: status === 'cut' || status === 'name-only' ? status : 'dropped', why};
}

/** An agent that is missing or fails does not keep the others from being checked. */
export function checkEachAgent(
	session: Session,
	agents: readonly AgentName[],
	checkOne: (agent: AgentName) => Promise<CheckResult>,
): Promise<AgentCheck[]> {
	return Promise.all(
		agents.map(async (agent): Promise<AgentCheck> => {
			try {
				await session.addAgent(agentIdOf(agent));
				const result = await checkOne(agent);
				if (result.probeFailure) return {agent, error: `The listing could not be read: ${result.probeFailure}.`};
				return {agent, result, skills: result.statuses.map((status) => standingOf(result, status))};
			} catch (error) {
				if (!(error instanceof UserError)) throw error;
				return {agent, error: messageOf(error)};
			}
		}),
	);
}
