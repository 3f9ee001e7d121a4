import type {Agent, AgentFacts, OpenOptions} from '../agents/agent.ts';
import {ClaudeCodeAgent} from '../agents/claude-code/agent.ts';
import {OpenAiCompatibleAgent} from '../agents/openai-compatible/agent.ts';
import type {ArmSpec} from '../core/arm.ts';
import type {InstallProblem} from '../core/install.ts';
import {UserError} from '../core/problem.ts';
import type {AgentId, Attempt, Probe, RunConfig, Runner, ShotRequest} from '../core/runner.ts';
import type {Settings} from '../core/settings.ts';
import type {Snapshot} from '../core/snapshot.ts';
import type {Project} from '../project/project.ts';

/** The agents of a session, as one runner that sends each shot to its arm's agent. */
export class Agents implements Runner {
	private constructor(
		readonly all: readonly Agent[],
		/** Why Claude Code is not among them. */
		private readonly missing?: UserError,
	) {}

	static async open(project: Project, settings: Settings, options: OpenOptions, given?: Agent): Promise<Agents> {
		const others = settings.endpoint === undefined ? [] : [new OpenAiCompatibleAgent(settings.endpoint, settings)];
		try {
			return new Agents([given ?? (await ClaudeCodeAgent.open(project, settings, options)), ...others]);
		} catch (error) {
			// Beside another agent, Claude Code only judges and writes, so its absence matters only then.
			if (others.length === 0 || !(error instanceof UserError)) throw error;
			return new Agents(others, error);
		}
	}

	/** Those of Claude Code, if it is installed. */
	get facts(): AgentFacts {
		return this.get(this.missing ? 'openai-compatible' : 'claude-code').facts;
	}

	/** Whether all that the agents remembered from their last start proved true. */
	async confirm(): Promise<boolean> {
		return !(await Promise.all(this.all.flatMap(({confirmed}) => confirmed ?? []))).includes(false);
	}

	get(id: AgentId): Agent {
		const agent = this.all.find((candidate) => candidate.id === id);
		if (!agent) throw this.missing ?? new Error(`The agent ${id} is not open.`);
		return agent;
	}

	choose({endpoint}: Pick<ArmSpec, 'endpoint'>): Agent {
		return this.get(endpoint === undefined ? 'claude-code' : 'openai-compatible');
	}

	probe(config: RunConfig): Promise<Probe> {
		return this.get(config.agent).probe(config);
	}

	async testInstall(config: RunConfig, snapshot: Snapshot): Promise<readonly InstallProblem[]> {
		return (await this.get(config.agent).testInstall?.(config, snapshot)) ?? [];
	}

	shoot(request: ShotRequest): Promise<Attempt> {
		return this.get(request.config.agent).shoot(request);
	}

	warm(config: RunConfig, processes: number): void {
		this.get(config.agent).warm(config, processes);
	}

	stopReuse(config: RunConfig, reason: string): boolean {
		return this.get(config.agent).stopReuse(config, reason);
	}
}
