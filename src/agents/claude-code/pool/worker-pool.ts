import {EventEmitter, once} from 'node:events';
import {availableParallelism} from 'node:os';
import {setTimeout as sleep} from 'node:timers/promises';
import {pollMs, sharedController, untilAborted} from '../../../platform/abort.ts';
import type {Workspace} from '../../../sandbox/sandbox.ts';
import type {LaunchSpec, Started} from '../launcher.ts';
import type {Resume} from '../staging/arguments.ts';

/** `untilRestaged` aborts when the pool's files change, or the pool closes. */
export type ResumeSource = (stage: Workspace, untilRestaged: AbortSignal) => Promise<Resume>;

type Worker = Started & {
	readonly resume: Resume | undefined;
	isStarting: boolean;
	/** The staging of the pool that the process last loaded its skills from. */
	generation: number;
	idleSince: number;
};

type Preference = {
	/** Processes are being reused, so waiting for one may beat starting another. */
	readonly preferReuse?: boolean;
	/** `unused` is any process that has taken no shot, and `new` one that is started now. */
	readonly only?: 'unused' | 'new';
	readonly resumeFrom?: ResumeSource;
};

const headStartMs = 25;
// A start keeps a core busy for about a third of a second. One that takes much longer is waiting for something else.
const startMs = 1000;
// A shot that is back within this was work for the CPU, which more processes would only share. A first one takes longer.
const quickMs = {first: 700, later: 250};

/** One staged folder and its `claude` processes. Its files change only while no shot is in flight. */
export class WorkerPool {
	keepsWarm = false;
	stage: Workspace | undefined;
	idle: Worker[] = [];
	/** For each process in use, the moment from which its shot counts as waiting on the model. */
	readonly taken = new Map<Worker, number>();
	/** Shots that hold the spec, and are still waiting for a process. */
	private waiting = 0;
	private readonly events = new EventEmitter().setMaxListeners(0);
	private spec: LaunchSpec | undefined;
	private generation = 0;
	private staged = sharedController();
	private headStart: Promise<unknown> | undefined;
	private turn: Promise<unknown> = Promise.resolve();
	private closed = false;

	constructor(
		private readonly openStage: () => Promise<Workspace>,
		readonly isRemote: boolean,
	) {}

	get size(): number {
		return this.idle.length + this.taken.size;
	}

	get oldestIdle(): number {
		return Math.min(...this.idle.map(({idleSince}) => idleSince));
	}

	get waitsOnModel(): boolean {
		return [...this.taken.values()].some((slowAt) => Date.now() > slowAt);
	}

	private get isBusy(): boolean {
		return this.waiting + this.taken.size > 0;
	}

	/**
	 * Whether one more process than `size` would help: a pool grows a few at a time, and only while shots really wait on the
	 * model. While its own shots are held back, the one that waits may be another pool's.
	 */
	wouldHelp(size: number, waitsOnModel: boolean): boolean {
		// The three shots of a `try` must not wait for each other.
		const cores = Math.max(availableParallelism(), 3);
		const workers = [...this.idle, ...this.taken.keys()];
		const starting = workers.filter(({isStarting, idleSince}) => isStarting && Date.now() - idleSince < startMs);
		return (size < cores || waitsOnModel) && starting.length < cores;
	}

	/** Stages the spec, unless `check` throws. Callers go in order, so that an older spec cannot starve a newer one. */
	withSpec<T>(spec: LaunchSpec, action: (stage: Workspace) => T, check = (): void => {}): Promise<T> {
		const requireWanted = (): void => {
			if (this.closed) throw new Error('cancelled');
			check();
		};
		const mine = this.turn.then(async () => {
			requireWanted();
			this.stage ??= await this.openStage();
			if (this.spec?.id !== spec.id) await this.restage(this.stage, spec);
			requireWanted();
			return action(this.stage);
		});
		this.turn = mine.catch(() => {});
		return mine;
	}

	private async restage(stage: Workspace, spec: LaunchSpec): Promise<void> {
		while (this.isBusy) await once(this.events, 'change');
		if (this.spec?.startKey !== spec.startKey) this.shrink(0);
		for (const {claude, resume} of this.idle) if (resume) claude.kill();
		this.idle = this.idle.filter(({resume}) => !resume);
		this.staged.abort();
		this.staged = sharedController();
		this.spec = undefined;
		await stage.put(spec.files);
		this.spec = spec;
		this.generation++;
		this.headStart = undefined;
	}

	private start(spec: LaunchSpec, stage: Workspace, resume?: Resume): Worker {
		const started = spec.start(stage, resume);
		const worker = {...started, resume, isStarting: true, generation: this.generation, idleSince: Date.now()};
		void worker.ready
			.catch(() => worker.claude.kill())
			.then(() => {
				worker.isStarting = false;
				this.events.emit('change');
			});
		return worker;
	}

	private takeIdle({only}: Preference, wanted: Resume | undefined): Worker | undefined {
		this.idle = this.idle.filter(({claude}) => claude.isAlive);
		const place = this.idle.findIndex(
			({claude, resume}) => resume === wanted && (!only || (only === 'unused' && claude.promptsSent === 0)),
		);
		// A new process takes the place of the one that is longest idle.
		if (place === -1) this.idle.pop()?.claude.kill();
		return place === -1 ? undefined : this.idle.splice(place, 1)[0];
	}

	// Undefined when a process may be started now.
	private beforeGrowing({preferReuse, only}: Preference): Promise<unknown> | undefined {
		if (!preferReuse || only || this.wouldHelp(this.taken.size, this.waitsOnModel)) return undefined;
		return once(this.events, 'change', {signal: AbortSignal.timeout(pollMs)}).catch(() => {});
	}

	private async take(worker: Worker, signal: AbortSignal): Promise<Worker> {
		this.taken.set(worker, Date.now() + startMs);
		if (worker.generation !== this.generation) this.reload(worker);
		await untilAborted(worker.ready, signal).catch((error: unknown) => {
			this.release(worker, signal.aborted);
			throw error;
		});
		this.taken.set(worker, Date.now() + quickMs[worker.claude.promptsSent > 0 ? 'later' : 'first']);
		return worker;
	}

	// After a save the first process goes alone, or its request would wait for a core behind all the others.
	private reload(worker: Worker): void {
		const reloaded = Promise.all([worker.ready, this.headStart]).then(() => worker.claude.control('reload_skills'));
		this.headStart ??= Promise.race([reloaded.then(() => sleep(headStartMs)), sleep(4 * headStartMs)]).catch(() => {});
		worker.ready = reloaded;
		worker.generation = this.generation;
	}

	/** A process that has loaded exactly this spec. It rejects if the shot is cancelled first. */
	async acquire(spec: LaunchSpec, signal: AbortSignal, preference: Preference = {}): Promise<Worker> {
		const hold = (stage: Workspace): Workspace => (this.waiting++, stage);
		const stage = await this.withSpec(spec, hold, () => signal.throwIfAborted());
		try {
			const resume =
				preference.resumeFrom && (await untilAborted(preference.resumeFrom(stage, this.staged.signal), signal));
			while (!signal.aborted && !this.closed) {
				const idle = this.takeIdle(preference, resume);
				const wait = idle ? undefined : (spec.beforeStart?.() ?? this.beforeGrowing(preference));
				if (wait) await untilAborted(wait, signal);
				else if (!idle) return await this.take(this.start(spec, stage, resume), signal);
				// A process that went bad while it waited says nothing about a new one.
				else if (await this.take(idle, signal).catch(() => undefined)) return idle;
			}
			throw new Error('cancelled');
		} finally {
			this.waiting--;
			this.events.emit('change');
		}
	}

	release(worker: Worker, keep: boolean): void {
		this.taken.delete(worker);
		worker.idleSince = Date.now();
		worker.ready.catch(() => worker.claude.kill());
		if (keep && !this.closed) this.idle.unshift(worker);
		else worker.claude.kill();
		this.events.emit('change');
	}

	/** Starts processes ahead of need, while `wanted` says that more are missing. It never takes the pool from a shot. */
	async warm(spec: LaunchSpec, wanted: () => boolean): Promise<void> {
		if (wanted()) await spec.beforeStart?.();
		const grow = (stage: Workspace): void => {
			while (wanted()) this.idle.push(this.start(spec, stage));
		};
		await this.withSpec(spec, grow, () => {
			if (this.isBusy && this.spec?.id !== spec.id) throw new Error('the pool is in use');
		});
	}

	/** Ends idle processes, longest idle first, until only `keep` are left. */
	shrink(keep: number): void {
		this.idle.sort((a, b) => b.idleSince - a.idleSince);
		for (const {claude} of this.idle.splice(keep)) claude.kill();
	}

	async close(): Promise<void> {
		this.closed = true;
		this.staged.abort();
		// The callers in the queue may wait for the shots in flight, and the first may still open the stage.
		await Promise.all([this.turn, this.stage?.dispose()]);
		await this.stage?.dispose();
	}
}
