import {offlineModel, type ArmSpec} from '../../core/arm.ts';
import {hashOf} from '../../core/hash.ts';
import {UserError, type Problem} from '../../core/problem.ts';
import type {Attempt, Probe, RunConfig, ShotRequest} from '../../core/runner.ts';
import {currentEnv} from '../../platform/environment.ts';
import type {Project} from '../../project/project.ts';
import type {Agent, AgentFacts, Staged} from '../agent.ts';
import {stageSkillsOnly} from '../shared/stage-skills-only.ts';
import {keyVariable} from './chat.ts';
import {LocalShot, type ChatLimits} from './local-shot.ts';
import {openingOf} from './skill-tool.ts';

/** Takes shots on an OpenAI-compatible server. It needs no other program. */
export class OpenAiCompatibleAgent implements Agent {
	readonly id = 'openai-compatible';
	readonly facts: AgentFacts = {version: 'none', path: '', source: '', billing: 'local', sandbox: 'none', managed: []};
	readonly key = currentEnv()[keyVariable]?.trim();
	private readonly endpoint: string;

	constructor(
		endpoint: string,
		private readonly limits: ChatLimits,
	) {
		const {origin, pathname} = new URL(endpoint);
		this.endpoint = origin + (pathname.replace(/(?<!\/)\/+$/, '') || '/v1');
	}

	// The project's own hooks are left out, and the arm's label says so.
	stage({snapshot, model, hook}: ArmSpec, {access}: Project): Staged {
		if (model === offlineModel)
			throw new UserError('The offline model needs no --endpoint. Remove it, or name a model of that server.');
		if (hook !== 'project' && hook !== 'none')
			throw new UserError(
				`Hooks run inside Claude Code, so "${hook}" cannot be used with --endpoint. Use --hook none.`,
			);
		const identity = hashOf('endpoint 1', this.endpoint, this.limits.ctxLimit ?? 0);
		return {
			hook: 'none',
			staging: stageSkillsOnly(snapshot, []),
			provider: {identity, agentVersion: 'none', billing: 'local', account: 'none', place: new URL(this.endpoint).host},
			providerConfig: access,
			context: 'clean',
			contextKey: '',
		};
	}

	// The request is our own, so nothing need be sent to know it.
	async probe(config: RunConfig): Promise<Probe> {
		const {system, tools = [], listing} = openingOf(config);
		return {requestKey: hashOf(config.model, system, tools), model: config.model, listing};
	}

	shoot(request: ShotRequest): Promise<Attempt> {
		return new LocalShot(request, {endpoint: this.endpoint, key: this.key}, this.limits).take();
	}

	runHooks(): never {
		throw new UserError('Hooks run inside Claude Code, so check --hooks cannot be used with --endpoint.');
	}

	describeProcesses(): string {
		return 'none';
	}

	// It has no account, no sandbox and no processes.

	secretsOf(): readonly string[] {
		return [];
	}

	whyUnusable(): undefined {}

	warm(): void {}

	stopReuse(): boolean {
		return false;
	}

	async inspect(): Promise<Problem[]> {
		return [];
	}

	async prepare(): Promise<void> {}

	async close(): Promise<void> {}
}
