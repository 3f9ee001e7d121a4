import {EventEmitter, once} from 'node:events';
import {setTimeout as sleep} from 'node:timers/promises';
import type {StagedFile} from '../../../core/staging.ts';
import {sharedController, untilAborted} from '../../../platform/abort.ts';
import type {Workspace} from '../../../sandbox/sandbox.ts';
import type {ClaudeProcess} from '../protocol/claude-process.ts';
import type {Conversation} from '../staging/arguments.ts';
import {ScaleUpPolicy} from './reuse.ts';

/** What a pool is asked to hold. */
export type LaunchSpec = {
	readonly id: string;
	/** Processes started under another key cannot be brought up to date, and are ended. */
	readonly startKey: string;
	readonly files: readonly StagedFile[];
	/** What a new process must wait for, if anything. */
	readonly beforeStart?: () => Promise<void> | undefined;
	readonly launch: (stage: Workspace, conversation?: Conversation) => ClaudeProcess;
	/** Settles when a process that was launched can take a prompt. */
	readonly prepare: (claude: ClaudeProcess, timeoutMs: number) => Promise<void>;
};

/** An earlier conversation that a process starts from. It holds the listing, so it is good for one staging only. */
export type Resume = Pick<LaunchSpec, 'prepare'> & {readonly conversation: Conversation};

/** `untilRestaged` aborts when the pool's files change, or the pool closes. */
export type ResumeSource = (stage: Workspace, untilRestaged: AbortSignal) => Promise<Resume>;

export type Worker = {
	readonly claude: ClaudeProcess;
	readonly resume: Resume | undefined;
	/** Settles when the process can take a prompt. */
	ready: Promise<unknown>;
	/** The staging of the pool that the process last loaded its skills from. */
	generation: number;
	idleSince: number;
};

export type Preference = {
	/** Processes are being reused, so waiting for one may beat starting another. */
	readonly preferReuse?: boolean;
	/** `unused` is any process that has taken no shot, and `new` one that is started now. */
	readonly only?: 'unused' | 'new';
	readonly resumeFrom?: ResumeSource;
};

export const pollMs = 30;
const headStartMs = 25;

/** One staged folder and its `claude` processes. Its files change only while no shot is in flight. */
export class WorkerPool {
	readonly scaleUp = new ScaleUpPolicy();
	keepsWarm = false;
	private idle: Worker[] = [];
	private readonly all = new Set<ClaudeProcess>();
	private readonly events = new EventEmitter().setMaxListeners(0);
	private stage: Workspace | undefined;
	private spec: LaunchSpec | undefined;
	private generation = 0;
	private staged = sharedController();
	/** Shots that hold the spec, with a process or still waiting for one. */
	private busy = 0;
	private headStart: Promise<unknown> | undefined;
	private turn: Promise<unknown> = Promise.resolve();
	private closed = false;

	constructor(
		private readonly openStage: () => Promise<Workspace>,
		private readonly timeoutMs: number,
		readonly isRemote: boolean,
	) {}

	get root(): string {
		return this.stage?.root ?? '';
	}

	get size(): number {
		return this.idle.length + this.scaleUp.inUse;
	}

	get idleCount(): number {
		return this.idle.length;
	}

	get oldestIdle(): number {
		return Math.min(...this.idle.map(({idleSince}) => idleSince));
	}

	// Callers go in order, so that shots of an older spec cannot starve a newer one.
	private withSpec<T>(spec: LaunchSpec, action: (stage: Workspace) => T, wanted = () => true): Promise<T | undefined> {
		const mine = this.turn.then(async () => {
			if (this.closed || !wanted()) return undefined;
			this.stage ??= await this.openStage();
			if (this.spec?.id !== spec.id) {
				if (this.busy > 0) await once(this.events, 'drained');
				if (this.spec?.startKey !== spec.startKey) this.shrink(0);
				this.dropResumed();
				this.spec = undefined;
				await this.stage.put(spec.files);
				this.spec = spec;
				this.generation++;
				this.headStart = undefined;
			}
			return this.closed || !wanted() ? undefined : action(this.stage);
		});
		this.turn = mine.catch(() => {});
		return mine;
	}

	private dropResumed(): void {
		for (const {claude, resume} of this.idle) if (resume) claude.kill();
		this.idle = this.idle.filter(({resume}) => !resume);
		this.staged.abort();
		this.staged = sharedController();
	}

	/** Stages the spec, and hands over the stage for other commands. */
	open(spec: LaunchSpec): Promise<Workspace | undefined> {
		return this.withSpec(spec, (stage) => stage);
	}

	private start(spec: LaunchSpec, stage: Workspace, resume?: Resume): Worker {
		const claude = spec.launch(stage, resume?.conversation);
		this.all.add(claude);
		void claude.gone.then(() => this.all.delete(claude));
		const ready = spec.prepare(claude, this.timeoutMs).then(() => resume?.prepare(claude, this.timeoutMs));
		const worker = {claude, resume, ready, generation: this.generation, idleSince: Date.now()};
		this.scaleUp.starting.add(worker);
		void ready
			.catch(() => claude.kill())
			.then(() => {
				this.scaleUp.starting.delete(worker);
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

	private async findWorker(
		spec: LaunchSpec,
		stage: Workspace,
		signal: AbortSignal,
		preference: Preference,
	): Promise<{worker: Worker; isNew: boolean} | undefined> {
		const resume =
			preference.resumeFrom && (await untilAborted(preference.resumeFrom(stage, this.staged.signal), signal));
		while (!signal.aborted && !this.closed) {
			const idle = this.takeIdle(preference, resume);
			const wait = idle ? undefined : spec.beforeStart?.();
			if (wait) {
				await untilAborted(wait, signal);
				continue;
			}
			const mayStart = !preference.preferReuse || preference.only || this.scaleUp.wouldHelp;
			const worker = idle ?? (mayStart ? this.start(spec, stage, resume) : undefined);
			if (worker) {
				this.scaleUp.noteTaken(worker);
				return {worker, isNew: idle === undefined};
			}
			await once(this.events, 'change', {signal: AbortSignal.timeout(pollMs)}).catch(() => {});
		}
		return undefined;
	}

	/** A process that has loaded exactly this spec, or undefined if the shot was cancelled first. */
	async acquire(spec: LaunchSpec, signal: AbortSignal, preference: Preference = {}): Promise<Worker | undefined> {
		const hold = (stage: Workspace): Workspace => (this.busy++, stage);
		const stage = await this.withSpec(spec, hold, () => !signal.aborted);
		if (!stage) return undefined;
		const found = await this.findWorker(spec, stage, signal, preference).catch((error: unknown) => {
			this.leave();
			throw error;
		});
		if (!found) return this.leave();

		const {worker, isNew} = found;
		if (worker.generation !== this.generation) {
			worker.generation = this.generation;
			worker.ready = this.reload(worker);
		}
		try {
			await untilAborted(worker.ready, signal);
		} catch (error) {
			this.release(worker, false);
			// A process that went bad while it waited says nothing about a new one.
			if (!isNew && !signal.aborted) return this.acquire(spec, signal, preference);
			throw error;
		}
		if (signal.aborted) {
			this.release(worker, true);
			return undefined;
		}
		this.scaleUp.noteSent(worker);
		return worker;
	}

	// After a save the first process goes alone, or its request would wait for a core behind all the others.
	private reload({claude, ready}: Worker): Promise<unknown> {
		const reloaded = Promise.all([ready, this.headStart]).then(() => claude.control('reload_skills', this.timeoutMs));
		this.headStart ??= Promise.race([reloaded.then(() => sleep(headStartMs)), sleep(4 * headStartMs)]).catch(() => {});
		return reloaded;
	}

	private leave(): undefined {
		if (--this.busy === 0) this.events.emit('drained');
	}

	release(worker: Worker, keep: boolean): void {
		this.scaleUp.noteReleased(worker);
		worker.idleSince = Date.now();
		worker.ready.catch(() => worker.claude.kill());
		if (keep && !this.closed) this.idle.unshift(worker);
		else worker.claude.kill();
		this.leave();
		this.events.emit('change');
	}

	/** Starts processes ahead of need, while `wanted` says that more are missing. It never takes the pool from a shot. */
	async warm(spec: LaunchSpec, wanted: () => boolean): Promise<void> {
		const free = (): boolean => this.busy === 0 || this.spec?.id === spec.id;
		if (wanted()) await spec.beforeStart?.();
		const grow = (stage: Workspace): void => {
			while (wanted()) this.idle.push(this.start(spec, stage));
		};
		await this.withSpec(spec, grow, free);
	}

	/** Ends idle processes, longest idle first, until only `keep` are left. */
	shrink(keep: number): void {
		this.idle.sort((a, b) => b.idleSince - a.idleSince);
		for (const {claude} of this.idle.splice(keep)) claude.kill();
	}

	async close(): Promise<void> {
		this.closed = true;
		this.staged.abort();
		await Promise.all([this.turn, ...[...this.all].map((claude) => claude.close())]);
		const {stage} = this;
		this.stage = undefined;
		await stage?.dispose();
	}
}
