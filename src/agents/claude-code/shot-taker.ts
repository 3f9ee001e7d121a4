import {hashOf} from '../../core/hash.ts';
import {offlineModel} from '../../core/arm.ts';
import {type Attempt, type RunConfig, type SessionConfig, type ShotRequest} from '../../core/runner.ts';
import type {Exchange} from './protocol/conclude.ts';
import type {Connection} from './connect.ts';
import {exchange, type Limits, type Prompting} from './protocol/exchange.ts';
import {ThinkingSpeed} from './protocol/thinking-speed.ts';
import type {TokenPrices} from './request-price.ts';
import {proveGuard} from './verify/guard-proof.ts';
import {guardPolicy} from './staging/guard.ts';
import {sessionFlags} from './staging/session.ts';
import type {Launcher} from './staging/launch-spec.ts';
import {hookBan, managedEndpoint, Refusal, type Policy} from './auth/policy.ts';
import type {ProcessPool} from './pool/process-pool.ts';
import type {Proof} from '../test-cache.ts';
import type {ClaudeProcess} from './protocol/claude-process.ts';

// The log is normally there by the time of the result. Once it has failed to appear, it is hardly waited for.
const logWaitMs = {expected: 3000, unexpected: 100};
const leastProofMs = 10_000;

/** The `endpoint` trait of a request that goes where the settings at launch said. */
export const usualEndpoint = 'the one configured';

/** Managed settings keep the arm's hooks from running, so nothing was sent. */
export class HookBanned extends Error {}

/** Takes one shot in a process: checks that it is safe to send, sends it, and reads the request that was logged. */
export class ShotTaker {
	/** By model name. Probes fill it in. */
	readonly prices = new Map<string, TokenPrices>();
	private readonly speeds = new Map<string, ThinkingSpeed>();
	private readonly guardProofs = new Map<string, Promise<Proof>>();
	private logIsMissing = false;

	constructor(
		private readonly connection: Connection,
		private readonly pool: ProcessPool,
		private readonly recorder: () => Launcher,
	) {}

	/** Whether tools are blocked. It is tested once for each policy. */
	proveGuard(turns: number, session?: SessionConfig, policy: Policy = this.connection.policy): Promise<Proof> {
		const key = hashOf(turns, sessionFlags(session), guardPolicy(policy));
		const proof =
			this.guardProofs.get(key) ??
			proveGuard({
				binary: this.connection.binary,
				launcher: this.recorder(),
				policy,
				turns,
				session,
				timeoutMs: Math.max(this.pool.limits.timeoutMs, leastProofMs),
				withPool: (work) => this.pool.withOwnPool(work, true),
			});
		this.guardProofs.set(key, proof);
		proof.catch(() => this.guardProofs.delete(key));
		return proof;
	}

	/** Starts the test of the guard ahead of the shots that need it. */
	prepare(config: RunConfig): void {
		if (needsGuard(config)) void this.proveGuard(config.turns, config.session).catch(() => {});
	}

	/** Undefined when the shot was cancelled before it was sent. */
	async take(claude: ClaudeProcess, request: ShotRequest, limits: Limits): Promise<Exchange | undefined> {
		const {config, signal, onCost} = request;
		const banned = hookBan(claude.policy, config.staging);
		if (banned) throw new HookBanned(banned);
		const guard = needsGuard(config) ? await this.proveGuard(config.turns, config.session, claude.policy) : undefined;
		if (guard?.holds === false) throw new Refusal(describeGuardFailure(guard, config.turns));
		if (signal.aborted) return undefined;

		const reused = claude.promptsSent > 0;
		const speed = this.speeds.get(config.model) ?? new ThinkingSpeed();
		this.speeds.set(config.model, speed);
		let counted = 0;
		const onUsage: Prompting['onUsage'] = (usdAt) => {
			const prices = this.prices.get(config.model);
			counted = prices ? usdAt(prices) : 0;
			if (prices) onCost?.(counted);
		};
		const reported = await exchange(claude, {...request, speed, onUsage}, limits);
		const seen = reported.lacksCost ? {...reported, costUsd: Math.max(reported.costUsd, counted)} : reported;
		return seen.model === undefined ? seen : {...seen, request: await this.readLog(claude, request, seen, reused)};
	}

	private async readLog(
		claude: ClaudeProcess,
		{prompt, history, config}: ShotRequest,
		{replyId}: Exchange,
		reused: boolean,
	): Promise<Attempt['request']> {
		const shot = {prompt, history, withTools: config.task?.kind !== 'reply', replyId, reused};
		const sent = await claude.log.read(shot, logWaitMs[this.logIsMissing ? 'unexpected' : 'expected']);
		if (sent && 'traits' in sent) {
			// Managed settings may come from a server, or change after launch.
			const endpoint = managedEndpoint(claude.policy);
			const isKnown = endpoint === '' || endpoint === managedEndpoint(this.connection.policy);
			return {...sent, traits: {...sent.traits, endpoint: isKnown ? usualEndpoint : endpoint}};
		}
		if (sent) {
			this.logIsMissing = true;
			this.pool.stopReuse('claude logs no requests, so shots cannot be verified', false);
		}
		return sent;
	}
}

function needsGuard({model, task}: RunConfig): boolean {
	return model !== offlineModel && !task;
}

export function describeGuardFailure({reason}: Proof, turns: number): string {
	const advice = turns > 1 ? 'Use --turns 1' : 'Update Claude Code, or ask your administrator';
	return `${reason}, so no paid shot is sent. ${advice}`;
}
