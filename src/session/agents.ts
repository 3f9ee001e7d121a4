import * as z from 'zod';
import {openOtherAgent, type Agent, type AgentFacts, type OpenOptions} from '../agents/agent.ts';
import {ClaudeCodeAgent} from '../agents/claude-code/agent.ts';
import {requireSupported} from '../agents/driver/project-problems.ts';
import {OpenAiCompatibleAgent} from '../agents/openai-compatible/agent.ts';
import {agentIdOf, agentNames, isOtherAgent, type AgentId, type AgentName} from '../core/agent-names.ts';
import {offlineModel, type Arm, type ArmSpec} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import type {InstallProblem} from '../core/install.ts';
import {commaList, unique} from '../core/lists.ts';
import {names} from '../core/parse-flags.ts';
import {UserError, type Problem} from '../core/problem.ts';
import {isDistinctive} from '../core/redact.ts';
import type {Attempt, Probe, RunConfig, Runner, ShotRequest} from '../core/runner.ts';
import {agentRule, defaultModelOf, type Settings} from '../core/settings.ts';
import type {Trace} from '../core/shot.ts';
import type {Snapshot} from '../core/snapshot.ts';
import type {Project} from '../project/project.ts';
import {Redactor} from '../store/redactor.ts';

/** The value of `--agents`. */
export const agentList = names
	.transform((values) => unique(commaList(...values)))
	.pipe(z.array(z.enum(agentNames, agentRule)));

/** A model that was chosen for one agent means nothing to another. `isForAll` is set when a flag names it for several. */
export function modelFor(agent: AgentName, settings: Pick<Settings, 'agent' | 'model'>, isForAll = false): string {
	const fits = isForAll || agent === settings.agent || settings.model === offlineModel;
	return fits ? settings.model : defaultModelOf(agent);
}

type Where = Pick<ArmSpec, 'endpoint' | 'agent'>;

/** The agents of a session, as one runner that sends each shot to its arm's agent, and redacts all that comes back. */
export class Agents implements Runner {
	readonly redactor = new Redactor();
	private readonly opened: Agent[] = [];
	private readonly opening = new Map<AgentId, Promise<void>>();
	private readonly failures = new Map<AgentId, UserError>();

	private constructor(
		private readonly settings: Settings,
		private readonly start: (id: AgentId) => Promise<Agent>,
	) {}

	static async open(project: Project, settings: Settings, options: OpenOptions, given?: Agent): Promise<Agents> {
		const {endpoint, agent} = settings;
		if (agent !== 'claude') requireSupported(agent, settings, settings);
		const agents = new Agents(settings, async (id) =>
			isOtherAgent(id)
				? openOtherAgent(id, project, settings)
				: (given ?? ClaudeCodeAgent.open(project, settings, options)),
		);
		if (endpoint === undefined) await agents.add(agentIdOf(agent));
		else {
			const local = new OpenAiCompatibleAgent(endpoint, settings);
			agents.opened.push(local);
			// A key such as "x", which some servers are given for form's sake, is no secret and would garble every answer.
			agents.redactor.add([local.key ?? ''].filter(isDistinctive));
			await agents.addWriter();
		}
		return agents;
	}

	get all(): readonly Agent[] {
		return this.opened;
	}

	/** Those of the agent that `--agent` names. With an endpoint, they are Claude Code's if that is installed. */
	get facts(): AgentFacts {
		const id = agentIdOf(this.settings.agent);
		return this.get(this.has(id) ? id : 'openai-compatible').facts;
	}

	has(id: AgentId): boolean {
		return this.opened.some((agent) => agent.id === id);
	}

	/** Opens an agent, unless it is open. */
	add(id: AgentId): Promise<void> {
		const opening = this.opening.get(id) ?? this.start(id).then((agent) => void this.opened.push(agent));
		this.opening.set(id, opening);
		opening.catch((error: unknown) => {
			// It may be installed by the next try.
			this.opening.delete(id);
			if (error instanceof UserError) this.failures.set(id, error);
		});
		return opening;
	}

	/** Beside another agent, Claude Code only judges and writes, so its absence is reported only when it is asked to. */
	async addWriter(): Promise<void> {
		await this.add('claude-code').catch((error: unknown) => {
			if (!(error instanceof UserError)) throw error;
		});
	}

	async close(): Promise<void> {
		const open = [...this.opened];
		// One that is still opening is closed when it has, and the others must not wait for it.
		const later = Promise.allSettled(this.opening.values()).then(() =>
			Promise.all(this.opened.filter((agent) => !open.includes(agent)).map((agent) => agent.close())),
		);
		await Promise.all([later, ...open.map((agent) => agent.close())]);
	}

	get(id: AgentId): Agent {
		const agent = this.all.find((candidate) => candidate.id === id);
		if (!agent) throw this.failures.get(id) ?? new Error(`The agent ${id} is not open.`);
		return agent;
	}

	choose({endpoint, agent = 'claude-code'}: Where): Agent {
		return this.get(endpoint === undefined ? agent : 'openai-compatible');
	}

	probe(config: RunConfig): Promise<Probe> {
		return this.get(config.agent).probe(config).catch(this.rethrowRedacted);
	}

	async testInstall(config: RunConfig, snapshot: Snapshot): Promise<readonly InstallProblem[]> {
		return this.redactProblems((await this.get(config.agent).testInstall?.(config, snapshot)) ?? []);
	}

	async inspect(arm: Arm, cases: readonly Case[]): Promise<Problem[]> {
		return this.redactProblems(await this.get(arm.agent).inspect(arm, cases).catch(this.rethrowRedacted));
	}

	async runHooks(arm: Arm, prompt: string): Promise<Trace> {
		return this.redactor.trace(await this.get(arm.agent).runHooks(arm, prompt).catch(this.rethrowRedacted));
	}

	async shoot(request: ShotRequest): Promise<Attempt> {
		const {redactor} = this;
		const attempt = await this.get(request.config.agent).shoot({
			...request,
			onSteps: (steps) => request.onSteps(redactor.steps(steps)),
			onWait: (wait) => request.onWait?.({...wait, reason: redactor.text(wait.reason)}),
		});
		return {...attempt, trace: redactor.trace(attempt.trace, request.prompt)};
	}

	warm(config: RunConfig, processes: number): void {
		this.get(config.agent).warm(config, processes);
	}

	stopReuse(config: RunConfig, reason: string): boolean {
		return this.get(config.agent).stopReuse(config, reason);
	}

	private redactProblems<T extends Problem>(problems: readonly T[]): T[] {
		return problems.map((problem) => ({...problem, message: this.redactor.text(problem.message)}));
	}

	private readonly rethrowRedacted = (error: unknown): never => {
		if (error instanceof Error) error.message = this.redactor.text(error.message);
		throw error;
	};
}
