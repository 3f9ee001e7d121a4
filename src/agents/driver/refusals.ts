import {agentIdOf, agentTitles, type AgentId, type AgentName} from '../../core/agent-names.ts';
import type {ArmSpec} from '../../core/arm.ts';
import {UserError} from '../../core/problem.ts';
import type {Settings} from '../../core/settings.ts';

type Asked = Pick<ArmSpec, 'hook' | 'turns' | 'task'>;

/** `features` is a plural, such as "Graded evals". */
export function unsupported(features: string, agent: AgentId | AgentName): UserError {
	return new UserError(
		`${features} are not supported with ${agentTitles[agentIdOf(agent)]}. They need --agent claude.`,
	);
}

/** Refuses, by name, what only Claude Code supports. The project's own hooks are left out, and the arm's label says so. */
export function requireSupported(
	agent: AgentId,
	{sandbox, context, endpoint}: Settings,
	{hook, turns, task}: Asked,
): void {
	const refused = [
		task !== undefined && 'Graded evals',
		hook !== 'project' && hook !== 'none' && `Hooks ("${hook}")`,
		turns > 1 && `Shots of several turns (${turns})`,
		sandbox === 'daytona' && 'Daytona sandboxes',
		context !== 'clean' && context !== 'default' && `Contexts (--context ${context})`,
		endpoint !== undefined && 'Endpoints (--endpoint)',
	].find(Boolean);
	if (refused) throw unsupported(refused, agent);
}
