import {mentionsFile} from '../../../core/case.ts';
import {sum} from '../../../core/lists.ts';
import type {RunConfig, ShotRequest} from '../../../core/runner.ts';
import type {Settings} from '../../../core/settings.ts';
import type {Staging} from '../../../core/staging.ts';
import type {Exchange} from '../protocol/conclude.ts';
import type {Connection} from '../connect.ts';
import type {Limits} from '../protocol/exchange.ts';
import {pollMs, WorkerPool, type LaunchSpec, type ResumeSource} from './worker-pool.ts';
import type {Launcher} from '../staging/launch-spec.ts';
import type {Proof} from '../../test-cache.ts';
import {knownReuseProof, proveReuse, saveReuseProof} from './reuse-proof.ts';
import {barToReuse, hasSessionStart, leftNoTrace} from './reuse.ts';
import type {ClaudeProcess} from '../protocol/claude-process.ts';

/** Where a prompt is sent. `hooked` is the staging whose hooks run there; a probe has none. */
export type ProcessTarget = {
	readonly workers: WorkerPool;
	readonly spec: LaunchSpec;
	readonly hooked: Staging | undefined;
	/** Set for a prompt that has a history. */
	readonly resumeFrom?: ResumeSource;
};

const idleMs = 300_000;
const leastStartMs = 10_000;
// A remote process may first have to wait for its sandbox to be started again, or created again.
const remoteStartMs = 300_000;

/** All pools and their processes: started ahead, reused where that is proved exact, and ended when idle. */
export class ProcessPool {
	readonly limits: Limits;
	private readonly pools = new Map<string, WorkerPool>();
	private readonly remote = new Set<WorkerPool>();
	private readonly keptWarm = new Set<WorkerPool>();
	private readonly sweeper = setInterval(() => this.endIdle(), idleMs / 10).unref();
	private proof: Proof | undefined;
	private proving: Promise<Proof> | undefined;
	private ownPools = 0;
	private closed = false;

	constructor(
		private readonly settings: Settings,
		private readonly connection: Connection,
		private readonly recorder: () => Launcher,
	) {
		this.limits = {timeoutMs: settings.timeout * 1000, decideAfterMs: settings.decideAfter * 1000};
		this.proof = settings.reuse ? knownReuseProof(connection.binary) : {holds: false, reason: '--no-reuse is set'};
		this.proving = this.proof && Promise.resolve(this.proof);
	}

	/** A task's answer is never cut. */
	limitsOf({task, turns}: RunConfig): Limits {
		return task ? {timeoutMs: this.limits.timeoutMs} : {...this.limits, ...(turns > 1 && {turns})};
	}

	/** `here` is for pools that talk to our loopback API, which only this machine can reach. */
	workers(name: string, here: boolean, keepsWarm = false): WorkerPool {
		const {local, fleet} = this.connection;
		const sandbox = here ? local : (fleet ?? local);
		const workers =
			this.pools.get(name) ??
			new WorkerPool(
				() => sandbox.open(!here),
				Math.max(this.limits.timeoutMs, sandbox === local ? leastStartMs : remoteStartMs),
			);
		this.pools.set(name, workers);
		if (sandbox !== local) this.remote.add(workers);
		if (keepsWarm && sandbox === local) this.keptWarm.add(workers);
		if (this.closed) void workers.close();
		return workers;
	}

	/** Starts the proof of reuse, unless it is known or under way. */
	prove(): Promise<Proof> {
		this.proving ??= proveReuse(this.connection.binary, this.recorder(), (name) => this.workers(name, true)).then(
			(proof) => (this.proof ??= proof),
		);
		return this.proving;
	}

	/** From now on each process takes one shot. Returns whether that is a change. `remember` keeps it so for this binary. */
	stopReuse(reason: string, remember: boolean): boolean {
		if (this.proof?.holds === false) return false;
		this.proof = {holds: false, reason};
		this.proving = Promise.resolve(this.proof);
		if (remember) saveReuseProof(this.connection.binary, this.proof);
		return true;
	}

	/** How an arm gets its processes, in a few words. */
	describeMode(staging: Staging): string {
		const reason = this.proof?.holds === false ? this.proof.reason : barToReuse(staging);
		if (reason !== undefined) return `single-use, because ${reason}`;
		return this.proof ? 'reused' : 'reused, once the reset is proved';
	}

	// A proof that is under way counts: a process that has been used waits for it.
	private reuses({hooked}: ProcessTarget): boolean {
		return (
			this.proving !== undefined &&
			this.proof?.holds !== false &&
			(hooked === undefined || barToReuse(hooked) === undefined)
		);
	}

	/** Lends a process to `talk`. Undefined when the shot was cancelled before it was sent. */
	async send(
		target: ProcessTarget,
		request: Pick<ShotRequest, 'signal' | 'waiting' | 'prompt' | 'newProcess'>,
		talk: (claude: ClaudeProcess) => Promise<Exchange | undefined>,
	): Promise<Exchange | undefined> {
		const {workers, spec, hooked, resumeFrom} = target;
		const {signal, waiting, prompt} = request;
		const {concurrency} = this.settings;
		// The proof costs two starts, which only a history or a queue longer than the pool earns back.
		if (hooked && waiting >= (resumeFrom ? 1 : concurrency) && !barToReuse(hooked)) void this.prove();
		this.makeRoom(workers);
		// A mentioned file changes the request, which could not be told from something left by an earlier shot.
		const unused = !this.reuses(target) || mentionsFile(prompt);
		const worker = await workers.acquire(spec, signal, {
			preferReuse: !this.remote.has(workers) && this.reuses(target),
			only: request.newProcess ? 'new' : unused ? 'unused' : undefined,
			resumeFrom,
		});
		if (!worker) return undefined;
		const {claude} = worker;
		if (!this.reuses(target) && !resumeFrom)
			this.startAhead(target, () => workers.idleCount < Math.min(waiting, concurrency));
		const seen = await talk(claude).catch((error: unknown) => {
			workers.release(worker, false);
			throw error;
		});

		const keep = seen !== undefined && this.reuses(target) && leftNoTrace(seen, prompt) && !claude.gate?.hasLoaded;
		if (keep) {
			worker.ready = this.prove().then(async ({holds}) => {
				if (!holds) throw new Error('the reset is not proved');
				await claude.rewind(this.limits.timeoutMs);
			});
		}
		workers.release(worker, keep);
		return seen;
	}

	/** Work that changes its folder gets a pool of its own, which is thrown away after it. */
	async withOwnPool<T>(work: (workers: WorkerPool) => Promise<T>, here = false): Promise<T> {
		const name = `own ${this.ownPools++}`;
		const workers = this.workers(name, here);
		try {
			return await work(workers);
		} finally {
			await workers.close();
			this.pools.delete(name);
			this.remote.delete(workers);
		}
	}

	warm(target: ProcessTarget, processes: number): void {
		void this.prove();
		this.makeRoom(target.workers);
		this.startAhead(target, () => target.workers.size < processes);
	}

	/** Grows a pool for shots that are held back, at the pace that it would have if they had been sent. */
	growFor(target: ProcessTarget, processes: number, signal: AbortSignal): void {
		const {workers} = target;
		const anyWaits = (): boolean => [...this.pools.values()].some(({scaleUp}) => scaleUp.waitsOnModel);
		const wanted = (): boolean =>
			!signal.aborted &&
			workers.size < processes &&
			(this.remote.has(workers) || workers.scaleUp.wouldHelpAt(workers.size, anyWaits()));
		// The first try comes after the shot in flight has taken its own process.
		const timer = setInterval(() => wanted() && this.startAhead(target, wanted), pollMs).unref();
		signal.addEventListener('abort', () => clearInterval(timer));
	}

	private startAhead({workers, spec, hooked}: ProcessTarget, wanted: () => boolean): void {
		// A SessionStart hook would run, and perhaps spend, for a shot that may never be asked for.
		if (hooked && hasSessionStart(hooked)) return;
		workers.warm(spec, () => wanted() && this.size <= 2 * this.settings.concurrency).catch(() => {});
	}

	private get size(): number {
		return sum([...this.pools.values()].map(({size}) => size));
	}

	private makeRoom(needy: WorkerPool): void {
		while (this.size > 2 * this.settings.concurrency + 1) {
			const [workers] = [...this.pools.values()]
				.filter((other) => other !== needy && other.idleCount > 0)
				.sort((a, b) => a.oldestIdle - b.oldestIdle);
			if (!workers) return;
			workers.shrink(workers.idleCount - 1);
		}
	}

	// One stays for the next save, but not in a Daytona sandbox, which its open log would keep from stopping.
	private endIdle(): void {
		for (const workers of this.pools.values()) {
			if (Date.now() - workers.oldestIdle > idleMs) workers.shrink(this.keptWarm.has(workers) ? 1 : 0);
		}
	}

	async close(): Promise<void> {
		this.closed = true;
		clearInterval(this.sweeper);
		await Promise.all([...this.pools.values()].map((workers) => workers.close()));
	}
}
