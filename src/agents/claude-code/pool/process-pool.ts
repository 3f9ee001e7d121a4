import {mentionsFile} from '../../../core/case.ts';
import {sum} from '../../../core/lists.ts';
import {memo} from '../../../core/memo.ts';
import type {ShotRequest} from '../../../core/runner.ts';
import {firstConcurrency} from '../../../core/settings.ts';
import type {Staging} from '../../../core/staging.ts';
import type {Workspace} from '../../../sandbox/sandbox.ts';
import {ReuseProof} from '../../shared/reuse-proof.ts';
import type {Proof} from '../../shared/test-cache.ts';
import type {Connection} from '../connect.ts';
import type {ClaudeProcess} from '../protocol/claude-process.ts';
import type {Exchange} from '../protocol/conclude.ts';
import type {Launcher} from '../staging/launch-spec.ts';
import {proveReuse, reuseTestVersion} from './reuse-proof.ts';
import {barToReuse, hasSessionStart, leftNoTrace} from './reuse.ts';
import {pollMs, WorkerPool, type LaunchSpec, type ResumeSource} from './worker-pool.ts';

/** Where a prompt is sent. `hooked` is the staging whose hooks run there; a probe has none. */
export type ProcessTarget = {
	readonly workers: WorkerPool;
	readonly spec: LaunchSpec;
	readonly hooked: Staging | undefined;
	/** Set for a prompt that has a history. */
	readonly resumeFrom?: ResumeSource;
};

const idleMs = 300_000;
// A process that fails at its start would be started again for ever.
const longestWarmingMs = 20_000;
const leastStartMs = 10_000;
// A remote process may first have to wait for its sandbox to be started again, or created again.
const remoteStartMs = 300_000;

/** All pools and their processes: started ahead, reused where that is proved exact, and ended when idle. */
export class ProcessPool {
	readonly reuse: ReuseProof;
	readonly timeoutMs: number;
	private readonly pools = new Map<string, WorkerPool>();
	private readonly sweeper = setInterval(() => this.endIdle(), idleMs / 10).unref();
	private readonly warming = new WeakMap<WorkerPool, NodeJS.Timeout>();
	private ownPools = 0;
	private closed = false;

	constructor(
		private readonly connection: Connection,
		private readonly recorder: () => Launcher,
	) {
		const {settings, binary} = connection;
		this.timeoutMs = settings.timeout * 1000;
		this.reuse = new ReuseProof({kind: 'reuse', binary, inputs: reuseTestVersion}, settings.reuse);
	}

	/** `here` is for pools that talk to our loopback API, which only this machine can reach. */
	workers(name: string, here: boolean, keepsWarm = false): WorkerPool {
		const {local, fleet} = this.connection;
		const remote = here ? undefined : fleet;
		const startMs = Math.max(this.timeoutMs, remote ? remoteStartMs : leastStartMs);
		const open = (): Promise<Workspace> => (remote ?? local).open(!here);
		const workers = memo(this.pools, name, () => new WorkerPool(open, startMs, remote !== undefined));
		workers.keepsWarm ||= keepsWarm && !remote;
		if (this.closed) void workers.close();
		return workers;
	}

	prove(): Promise<Proof> {
		return this.reuse.prove(() =>
			this.withOwnPool((used) => this.withOwnPool((fresh) => proveReuse(used, fresh, this.recorder()), true), true),
		);
	}

	private reuses({hooked}: ProcessTarget): boolean {
		return this.reuse.mayHold && (hooked === undefined || barToReuse(hooked) === undefined);
	}

	/** Lends a process to `talk`. Undefined when the shot was cancelled before it was sent. */
	async send(
		target: ProcessTarget,
		request: Pick<ShotRequest, 'signal' | 'waiting' | 'prompt' | 'newProcess'>,
		talk: (claude: ClaudeProcess) => Promise<Exchange | undefined>,
	): Promise<Exchange | undefined> {
		const {workers, spec, hooked, resumeFrom} = target;
		const {signal, waiting, prompt} = request;
		const {concurrency} = this.connection.settings;
		// The proof costs two starts, which only a history or a queue longer than the pool earns back.
		if (hooked && waiting >= (resumeFrom ? 1 : Math.min(concurrency, firstConcurrency)) && !barToReuse(hooked))
			void this.prove();
		this.makeRoom(workers);
		// A mentioned file changes the request, which could not be told from something left by an earlier shot.
		const unused = !this.reuses(target) || mentionsFile(prompt);
		const worker = await workers.acquire(spec, signal, {
			preferReuse: !workers.isRemote && this.reuses(target),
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
				await claude.rewind(this.timeoutMs);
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
		}
	}

	/** Lends a process for a free test, in a folder of its own. `root` is that folder as the process sees it. */
	withOwnProcess<T>(spec: LaunchSpec, work: (claude: ClaudeProcess, root: string) => Promise<T>): Promise<T> {
		return this.withOwnPool(async (workers) => {
			const worker = await workers.acquire(spec, new AbortController().signal);
			if (!worker) throw new Error('cancelled');
			return work(worker.claude, workers.root);
		}, true);
	}

	warm(target: ProcessTarget, processes: number): void {
		void this.prove();
		this.makeRoom(target.workers);
		const {workers} = target;
		// A few at a time, or they would take the cores from a save's probe and from the screen.
		const wanted = (): boolean => workers.size < processes && workers.scaleUp.wouldHelpAt(workers.size, true);
		const [startedAt, grow] = [Date.now(), (): void => this.startAhead(target, wanted)];
		clearInterval(this.warming.get(workers));
		const timer = setInterval(() => {
			const isOver =
				this.closed ||
				workers.size >= processes ||
				workers.scaleUp.inUse > 0 ||
				Date.now() - startedAt > longestWarmingMs;
			if (isOver) clearInterval(timer);
			else if (wanted()) grow();
		}, pollMs).unref();
		this.warming.set(workers, timer);
		grow();
	}

	/** Grows a pool for shots that are held back, at the pace that it would have if they had been sent. */
	growFor(target: ProcessTarget, processes: number, signal: AbortSignal): void {
		const {workers} = target;
		const anyWaits = (): boolean => [...this.pools.values()].some(({scaleUp}) => scaleUp.waitsOnModel);
		const wanted = (): boolean =>
			!signal.aborted &&
			workers.size < processes &&
			(workers.isRemote || workers.scaleUp.wouldHelpAt(workers.size, anyWaits()));
		// The first try comes after the shot in flight has taken its own process.
		const timer = setInterval(() => wanted() && this.startAhead(target, wanted), pollMs).unref();
		signal.addEventListener('abort', () => clearInterval(timer));
	}

	private startAhead({workers, spec, hooked}: ProcessTarget, wanted: () => boolean): void {
		// A SessionStart hook would run, and perhaps spend, for a shot that may never be asked for.
		if (hooked && hasSessionStart(hooked)) return;
		workers.warm(spec, () => wanted() && this.size <= 2 * this.connection.settings.concurrency).catch(() => {});
	}

	private get size(): number {
		return sum([...this.pools.values()].map(({size}) => size));
	}

	private makeRoom(needy: WorkerPool): void {
		while (this.size > 2 * this.connection.settings.concurrency + 1) {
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
			if (Date.now() - workers.oldestIdle > idleMs) workers.shrink(workers.keepsWarm ? 1 : 0);
		}
	}

	async close(): Promise<void> {
		this.closed = true;
		clearInterval(this.sweeper);
		await Promise.all([...this.pools.values()].map((workers) => workers.close()));
	}
}
