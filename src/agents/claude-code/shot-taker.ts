import {hashOf} from '../../core/hash.ts';
import {offlineModel, type Attempt, type RunConfig, type ShotRequest} from '../../core/runner.ts';
import type {Exchange} from './protocol/conclude.ts';
import type {Connection} from './connect.ts';
import {exchange, type Limits} from './protocol/exchange.ts';
import {proveGuard} from './verify/guard-proof.ts';
import {guardPolicy} from './staging/guard.ts';
import type {Launcher} from './staging/launch-spec.ts';
import {hookBan, managedEndpoint, Refusal, type Policy} from './auth/policy.ts';
import type {ProcessPool} from './pool/process-pool.ts';
import type {Proof} from './pool/proof-cache.ts';
import type {ClaudeProcess} from './protocol/claude-process.ts';

// The log is normally there by the time of the result. Once it has failed to appear, it is hardly waited for.
const logWaitMs = {expected: 3000, unexpected: 100};
const leastProofMs = 10_000;

/** The `endpoint` trait of a request that goes where the settings at launch said. */
export const usualEndpoint = 'the one configured';

/** The shot's own failure before anything was sent. */
export class NotSent extends Error {}

/** Takes one shot in a process: checks that it is safe to send, sends it, and reads the request that was logged. */
export class ShotTaker {
	/** Dollars for an output token, by model name. Probes fill it in. */
	readonly prices = new Map<string, number>();
	private readonly guardProofs = new Map<string, Promise<Proof>>();
	private logIsMissing = false;

	constructor(
		private readonly connection: Connection,
		private readonly pool: ProcessPool,
		private readonly recorder: () => Launcher,
	) {}

	/** Whether tools are blocked. It is tested once for each policy. */
	proveGuard(turns: number, policy: Policy = this.connection.policy): Promise<Proof> {
		const key = hashOf(turns, guardPolicy(policy));
		const proof =
			this.guardProofs.get(key) ??
			proveGuard({
				binary: this.connection.binary,
				launcher: this.recorder(),
				policy,
				turns,
				timeoutMs: Math.max(this.pool.limits.timeoutMs, leastProofMs),
				withLane: (work) => this.pool.withOwnLane(work, true),
			});
		this.guardProofs.set(key, proof);
		proof.catch(() => this.guardProofs.delete(key));
		return proof;
	}

	/** Starts the test of the guard ahead of the shots that need it. */
	prepare(setup: RunConfig): void {
		if (needsGuard(setup)) void this.proveGuard(setup.turns).catch(() => {});
	}

	/** Undefined when the shot was cancelled before it was sent. */
	async take(session: ClaudeProcess, request: ShotRequest, limits: Limits): Promise<Exchange | undefined> {
		const {setup, signal, onCost} = request;
		const banned = hookBan(session.policy, setup.staging);
		if (banned) throw new NotSent(banned);
		const guard = needsGuard(setup) ? await this.proveGuard(setup.turns, session.policy) : undefined;
		if (guard?.holds === false) throw new Refusal(describeGuardFailure(guard, setup.turns));
		if (signal.aborted) return undefined;

		const reused = session.promptsSent > 0;
		const onUsage = (tokens: number): void => onCost?.(tokens * (this.prices.get(setup.model) ?? 0));
		const seen = await exchange(session, {...request, onUsage}, limits);
		return seen.model === undefined ? seen : {...seen, request: await this.readLog(session, request, seen, reused)};
	}

	private async readLog(
		session: ClaudeProcess,
		{prompt, setup}: ShotRequest,
		{replyId}: Exchange,
		reused: boolean,
	): Promise<Attempt['request']> {
		const shot = {prompt, withTools: setup.task?.kind !== 'reply', replyId, reused};
		const sent = await session.log.read(shot, logWaitMs[this.logIsMissing ? 'unexpected' : 'expected']);
		if (sent && 'traits' in sent) {
			// Managed settings may come from a server, or change after launch.
			const endpoint = managedEndpoint(session.policy);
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
	const cure = turns > 1 ? 'Use --turns 1' : 'Update Claude Code, or ask your administrator';
	return `${reason}, so no paid shot is sent. ${cure}`;
}
