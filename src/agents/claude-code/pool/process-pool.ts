import {randomUUID} from 'node:crypto';
import {offlineModel} from '../../../core/arm.ts';
import {mentionsFile} from '../../../core/case.ts';
import {sum} from '../../../core/lists.ts';
import {memo} from '../../../core/memo.ts';
import type {RunConfig, ShotRequest} from '../../../core/runner.ts';
import {firstConcurrency, type Settings} from '../../../core/settings.ts';
import type {Staging} from '../../../core/staging.ts';
import {pollMs} from '../../../platform/abort.ts';
import {within} from '../../shared/agent-process.ts';
import type {Limits} from '../../shared/shot.ts';
import {proofSchema, ReuseProof, type Proof} from '../../shared/test-cache.ts';
import type {Launcher, LaunchSpec, Use} from '../launcher.ts';
import type {ClaudeProcess} from '../protocol/claude-process.ts';
import type {Exchange} from '../protocol/conclude.ts';
import {barToReuse, hasSessionStart, leftNoTrace, proveReuse, reuseTestVersion} from './reuse.ts';
import {WorkerPool, type ResumeSource} from './worker-pool.ts';

/** Where a prompt is sent. `hooked` is the staging whose hooks run there; a probe has none. */
export type ProcessTarget = {
	readonly workers: WorkerPool;
	readonly spec: LaunchSpec;
	readonly hooked: Staging | undefined;
	/** Set for a prompt that has a history. */
	readonly resumeFrom?: ResumeSource;
};

type Sent = Pick<ShotRequest, 'signal' | 'waiting' | 'prompt' | 'newProcess'>;

export type Talk = (claude: ClaudeProcess, limits?: Limits) => Promise<Exchange>;

const idleMs = 300_000;
// A process that fails at its start would be started again for ever.
const longestWarmingMs = 20_000;

/** All pools and their processes: started ahead, reused where that is proved exact, and ended when idle. */
export class ProcessPool {
	readonly reuse: ReuseProof;
	private readonly settings: Settings;
	private readonly pools = new Map<string, WorkerPool>();
	private readonly sweeper = setInterval(() => this.endIdle(), idleMs / 10).unref();
	/** When each pool was last asked to be warm. */
	private readonly warmedAt = new WeakMap<WorkerPool, number>();
	private closed = false;

	constructor(private readonly launcher: Launcher) {
		const {settings, cache} = launcher.connection;
		this.settings = settings;
		this.reuse = new ReuseProof(cache, {kind: 'reuse', schema: proofSchema, inputs: reuseTestVersion}, settings.reuse);
	}

	/** Only paid shots may leave this machine, since no other can reach our loopback API. */
	workers(name: string, isPaid: boolean): WorkerPool {
		const {local, fleet} = this.launcher.connection;
		const remote = isPaid ? fleet : undefined;
		const workers = memo(
			this.pools,
			name,
			() => new WorkerPool(() => (remote ?? local).open(isPaid), remote !== undefined),
		);
		if (this.closed) void workers.close();
		return workers;
	}

	/** Each use has pools of its own, so that a hook that hangs does not hold up the probe of the next save. */
	targetOf(config: RunConfig, use: Exclude<Use, 'account'>): ProcessTarget {
		const workers = this.workers(`${use} ${config.poolKey}`, use === 'shot' && config.model !== offlineModel);
		if (use === 'shot' && config.keepsWarm && !workers.isRemote) workers.keepsWarm = true;
		return {workers, spec: this.launcher.specOf(config, use), hooked: use === 'probe' ? undefined : config.staging};
	}

	prove(): Promise<Proof> {
		return this.reuse.prove(() => proveReuse(this.launcher));
	}

	/** Lends a process to `talk`. It rejects if the shot is cancelled before that. */
	async send(target: ProcessTarget, {signal, waiting, prompt, newProcess}: Sent, talk: Talk): Promise<Exchange> {
		const {workers, spec, hooked, resumeFrom} = target;
		const {concurrency, timeout} = this.settings;
		const isBarred = hooked !== undefined && barToReuse(hooked) !== undefined;
		const reuses = (): boolean => this.reuse.mayHold && !isBarred;
		// The proof costs two starts, which only a history or a queue longer than the pool earns back.
		if (hooked && !isBarred && waiting >= (resumeFrom ? 1 : Math.min(concurrency, firstConcurrency))) void this.prove();
		this.makeRoom(workers);
		// A mentioned file changes the request, which could not be told from something left by an earlier shot.
		const unused = !reuses() || mentionsFile(prompt);
		const only = newProcess ? 'new' : unused ? 'unused' : undefined;
		const worker = await workers.acquire(spec, signal, {preferReuse: !workers.isRemote && reuses(), only, resumeFrom});
		const {claude} = worker;
		if (!reuses() && !resumeFrom) this.startAhead(target, () => workers.idle.length < Math.min(waiting, concurrency));
		const seen = await talk(claude).catch((error: unknown) => {
			workers.release(worker, false);
			throw error;
		});

		const keep = reuses() && leftNoTrace(seen, prompt) && !claude.gate?.hasLoaded;
		if (keep) {
			worker.ready = this.prove().then(async ({holds}) => {
				if (!holds) throw new Error('the reset is not proved');
				await within(claude.rewind(), timeout * 1000, 'reset');
			});
		}
		workers.release(worker, keep);
		return seen;
	}

	/** Paid work that changes its folder gets a pool of its own, which is thrown away after it. */
	async withOwnPool<T>(work: (workers: WorkerPool) => Promise<T>): Promise<T> {
		const name = randomUUID();
		const workers = this.workers(name, true);
		try {
			return await work(workers);
		} finally {
			await workers.close();
			this.pools.delete(name);
		}
	}

	warm(target: ProcessTarget, processes: number): void {
		const {workers} = target;
		const startedAt = performance.now();
		void this.prove();
		this.makeRoom(workers);
		this.warmedAt.set(workers, startedAt);
		// A few at a time, or they would take the cores from a save's probe and from the screen.
		const wanted = (): boolean => workers.size < processes && workers.wouldHelp(workers.size, true);
		const isNeeded = (): boolean =>
			this.warmedAt.get(workers) === startedAt && workers.size < processes && workers.taken.size === 0;
		this.startAhead(target, wanted);
		this.keepGrowing(target, wanted, () => isNeeded() && performance.now() - startedAt < longestWarmingMs);
	}

	/** Grows a pool for shots that are held back, at the pace that it would have if they had been sent. */
	growFor(target: ProcessTarget, processes: number, signal: AbortSignal): void {
		const {workers} = target;
		const anyWaits = (): boolean => [...this.pools.values()].some(({waitsOnModel}) => waitsOnModel);
		const wanted = (): boolean =>
			!signal.aborted && workers.size < processes && (workers.isRemote || workers.wouldHelp(workers.size, anyWaits()));
		// The first try comes after the shot in flight has taken its own process.
		this.keepGrowing(target, wanted, () => !signal.aborted);
	}

	private keepGrowing(target: ProcessTarget, wanted: () => boolean, goesOn: () => boolean): void {
		const timer = setInterval(() => {
			if (this.closed || !goesOn()) clearInterval(timer);
			else if (wanted()) this.startAhead(target, wanted);
		}, pollMs).unref();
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
				.filter((other) => other !== needy && other.idle.length > 0)
				.sort((a, b) => a.oldestIdle - b.oldestIdle);
			if (!workers) return;
			workers.shrink(workers.idle.length - 1);
		}
	}

	// One stays for the next save, but not in a Daytona sandbox, which its open log would keep from stopping.
	private endIdle(): void {
		for (const workers of this.pools.values()) {
			if (Date.now() - workers.oldestIdle > idleMs) workers.shrink(workers.keepsWarm ? 1 : 0);
		}
	}

	async close(): Promise<void> {
		this.closed = true;
		clearInterval(this.sweeper);
		await Promise.all([...this.pools.values()].map((workers) => workers.close()));
	}
}
