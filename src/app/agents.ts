import type {Agent, AgentFacts, OpenOptions} from '../agents/agent.ts';
import {ClaudeCodeAgent} from '../agents/claude-code/agent.ts';
import {requireSupported} from '../agents/driver/refusals.ts';
import {OpenAiCompatibleAgent} from '../agents/openai-compatible/agent.ts';
import {openOtherAgent} from '../agents/other-agents.ts';
import {agentIdOf, isOtherAgent, type AgentId} from '../core/agent-names.ts';
import type {ArmSpec} from '../core/arm.ts';
import type {InstallProblem} from '../core/install.ts';
import {UserError} from '../core/problem.ts';
import type {Attempt, Probe, RunConfig, Runner, ShotRequest} from '../core/runner.ts';
import type {Settings} from '../core/settings.ts';
import type {Snapshot} from '../core/snapshot.ts';
import type {Project} from '../project/project.ts';

type Where = Pick<ArmSpec, 'endpoint' | 'agent'>;

/** The agents of a session, as one runner that sends each shot to its arm's agent. */
export class Agents implements Runner {
	private readonly opened: Agent[] = [];
	private readonly opening = new Map<AgentId, Promise<void>>();
	/** Why Claude Code is not among them. */
	private missing: UserError | undefined;

	private constructor(
		private readonly project: Project,
		private readonly settings: Settings,
	) {}

	static async open(project: Project, settings: Settings, options: OpenOptions, given?: Agent): Promise<Agents> {
		const agents = new Agents(project, settings);
		const {endpoint, agent} = settings;
		const isNeeded = endpoint === undefined && agent === 'claude';
		if (agent !== 'claude') requireSupported(agent, settings, settings);
		if (endpoint !== undefined) agents.opened.push(new OpenAiCompatibleAgent(endpoint, settings));
		const openClaude = async (): Promise<void> => {
			try {
				agents.opened.unshift(given ?? (await ClaudeCodeAgent.open(project, settings, options)));
			} catch (error) {
				// Beside another agent, Claude Code only judges and writes, so its absence matters only then.
				if (isNeeded || !(error instanceof UserError)) throw error;
				agents.missing = error;
			}
		};
		const failure = (await Promise.allSettled([openClaude(), agents.add(agentIdOf(agent))])).find(
			(result) => result.status === 'rejected',
		);
		if (!failure) return agents;
		await Promise.all(agents.all.map((one) => one.close()));
		throw failure.reason;
	}

	get all(): readonly Agent[] {
		return this.opened;
	}

	/** Those of the agent that `--agent` names. With an endpoint, they are Claude Code's if that is installed. */
	get facts(): AgentFacts {
		const {agent, endpoint} = this.settings;
		return this.get(endpoint !== undefined && this.missing ? 'openai-compatible' : agentIdOf(agent)).facts;
	}

	/** Opens one of the other agents, unless it is open. */
	add(id: AgentId): Promise<void> {
		if (!isOtherAgent(id)) return Promise.resolve();
		const start = async (): Promise<void> =>
			void this.opened.push(await openOtherAgent(id, this.project, this.settings));
		const opening = this.opening.get(id) ?? start();
		this.opening.set(id, opening);
		// It may be installed by the next try.
		opening.catch(() => this.opening.delete(id));
		return opening;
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

	choose({endpoint, agent = 'claude-code'}: Where): Agent {
		return this.get(endpoint === undefined ? agent : 'openai-compatible');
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
