import {offlineModel, type ArmSpec} from '../../core/arm.ts';
import {hashOf} from '../../core/hash.ts';
import {UserError, type Problem} from '../../core/problem.ts';
import {addThinking, splitThinking} from '../../core/request.ts';
import type {Attempt, Probe, RunConfig, ShotRequest} from '../../core/runner.ts';
import type {Settings} from '../../core/settings.ts';
import type {Trace} from '../../core/shot.ts';
import {currentEnv} from '../../platform/environment.ts';
import type {Project} from '../../project/project.ts';
import type {Agent, AgentFacts, Staged} from '../agent.ts';
import {broken, emptyReply, failed, limitsOf, ShotClock, type Ending} from '../shared/shot.ts';
import {stageSkillsOnly} from '../shared/stage-skills-only.ts';
import {chat, contextAdvice, endingOf, keyVariable, type ChatRequest, type Reply, type Server} from './chat.ts';
import {Conversation, openingOf, serve} from './conversation.ts';

type ChatLimits = Pick<Settings, 'timeout' | 'decideAfter' | 'ctxLimit'>;

// The tokenizer is unknown, so the estimate errs high: English has about four bytes to a token.
const bytesPerToken = 3;
const templateTokens = 100;

/** One prompt, followed through its turns. */
class LocalShot {
	private readonly clock: ShotClock;
	private readonly question: ChatRequest;
	private readonly conversation: Conversation;
	private model: string | undefined;
	private thinking: string | undefined;

	constructor(
		private readonly request: ShotRequest,
		private readonly server: Server,
		private readonly limits: ChatLimits,
	) {
		const {task} = request.config;
		const longestMs = task?.kind === 'answer' ? task.timeoutMs : undefined;
		const {system, tools} = openingOf(request.config);
		this.clock = new ShotClock({...limitsOf(limits, request.config), longestMs}, request.signal);
		this.conversation = new Conversation(system, request.prompt);
		this.question = {model: request.config.model, messages: this.conversation.messages, tools};
	}

	async take(): Promise<Attempt> {
		const {failure, ...ending} = await this.converse().catch(
			(error: unknown) => this.clock.ending ?? endingOf(error, this.server.endpoint, this.model !== undefined),
		);
		this.clock.dispose();
		const trace: Trace = {
			...ending,
			steps: [...this.conversation.steps],
			thinking: this.thinking,
			hooks: [],
			model: this.model,
			transcript: this.request.config.task && ending.end !== 'failed' ? this.conversation.transcript : undefined,
			latencyMs: this.clock.elapsed,
			costUsd: 0,
		};
		// A server that loads a model or queues requests is silent for a time, which must not stop the run.
		return {trace, billable: false, failure: failure?.kind === 'noResponse' ? undefined : failure};
	}

	private async converse(): Promise<Ending> {
		const {staging, task, turns} = this.request.config;
		const {ctxLimit} = this.limits;
		if (task?.kind === 'answer' && task.scaffold)
			return failed('a local model has no folder for a scaffold to prepare');
		for (let turn = 0; turn < turns; turn++) {
			const tokens = templateTokens + Math.ceil(Buffer.byteLength(JSON.stringify(this.question)) / bytesPerToken);
			if (ctxLimit !== undefined && tokens >= ctxLimit)
				return failed(`context limit: the request is about ${tokens} tokens, and --ctx-limit is ${ctxLimit}`);
			const {text, calls, finish} = await this.listen({...this.question, max_tokens: ctxLimit && ctxLimit - tokens});
			if (this.clock.ending) return this.clock.ending;
			if (!finish) return broken("the server's reply broke off");

			const answers = calls.map((call) => ({call, served: serve(staging, call.name, call.input)}));
			if (finish === 'length')
				return failed(`context overflow: the reply was cut off at the token limit. ${contextAdvice}`);
			if (/^(?:content_filter|abort|error)$/.test(finish)) return broken(`the reply stopped early (${finish})`);
			if (calls.length === 0 && finish === 'tool_calls') return broken('the reply announced a tool call and held none');
			if (calls.length === 0 && !text.trim()) return emptyReply;
			this.conversation.settle(text, answers, this.clock.elapsed);
			this.request.onSteps(this.conversation.steps);
			if (calls.length === 0) return {end: 'answered'};
		}
		return {end: 'stopped'};
	}

	private async listen(question: ChatRequest): Promise<Reply> {
		const {clock} = this;
		const mayCut = !this.conversation.steps.some(({kind}) => kind === 'skill');
		let reply: Reply = {text: '', reasoning: '', calls: []};
		clock.heard();
		clock.resetAnswer();
		try {
			for await (const raw of chat(this.server, question, this.clock.signal)) {
				const {thinking, answer} = splitThinking(raw.text);
				const next = {...raw, text: answer, reasoning: raw.reasoning || thinking};
				const grew = next.text !== reply.text && next.text.trim() !== '';
				reply = next;
				clock.heard();
				this.model ??= next.model;
				if (!grew) continue;
				this.conversation.draft(next.text, this.clock.elapsed);
				this.request.onSteps(this.conversation.steps);
				if (mayCut && next.calls.length === 0 && !next.finish) clock.tickAnswer();
				if (clock.ending?.end === 'cut') {
					this.conversation.settle(next.text, [], clock.elapsed);
					break;
				}
			}
			return reply;
		} finally {
			// A model with thinking turned off still writes empty tags.
			if (reply.reasoning.trim()) this.thinking = addThinking(this.thinking, reply.reasoning, this.conversation.steps);
		}
	}
}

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
