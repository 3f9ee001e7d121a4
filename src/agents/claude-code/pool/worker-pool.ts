import {setTimeout as sleep} from 'node:timers/promises';
import type {StagedFile} from '../../../core/staging.ts';
import type {Workspace} from '../../../sandbox/sandbox.ts';
import {ScaleUpPolicy} from './scale-up-policy.ts';
import type {ClaudeProcess} from '../protocol/claude-process.ts';

/** What a lane is asked to hold. */
export type LaunchSpec = {
	readonly id: string;
	/** Processes started under another key cannot be brought up to date, and are ended. */
	readonly startKey: string;
	readonly files: readonly StagedFile[];
	readonly launch: (stage: Workspace) => ClaudeProcess;
	/** Settles when a process that was launched can take a prompt. */
	readonly prepare: (session: ClaudeProcess, timeoutMs: number) => Promise<void>;
};

export type Worker = {
	readonly session: ClaudeProcess;
	/** Settles when the process can take a prompt. */
	ready: Promise<unknown>;
	/** The staging of the lane that the process last loaded its skills from. */
	generation: number;
	idleSince: number;
};

export type Preference = {
	/** Processes are being reused, so waiting for one may beat starting another. */
	readonly preferReuse?: boolean;
	/** `unused` is any process that has taken no shot, and `new` one that is started now. */
	readonly only?: 'unused' | 'new';
};

const pollMs = 30;
const headStartMs = 25;

/** One staged folder and its `claude` processes. Its files change only while no shot is in flight. */
export class WorkerPool {
	private idle: Worker[] = [];
	private readonly all = new Set<ClaudeProcess>();
	private readonly growth = new ScaleUpPolicy();
	private readonly waiting = new Set<() => void>();
	private stage: Workspace | undefined;
	private layout: LaunchSpec | undefined;
	private generation = 0;
	/** Shots that hold the layout, with a process or still waiting for one. */
	private busy = 0;
	private headStart: Promise<unknown> | undefined;
	private turn: Promise<unknown> = Promise.resolve();
	private onDrained: (() => void) | undefined;
	private closed = false;

	constructor(
		private readonly openStage: () => Promise<Workspace>,
		private readonly timeoutMs: number,
	) {}

	get root(): string {
		return this.stage?.root ?? '';
	}

	get size(): number {
		return this.idle.length + this.growth.inUse;
	}

	get idleCount(): number {
		return this.idle.length;
	}

	get oldestIdle(): number {
		return Math.min(...this.idle.map(({idleSince}) => idleSince));
	}

	// Callers go in order, so that shots of an older layout cannot starve a newer one.
	private withLayout<T>(
		layout: LaunchSpec,
		wanted: () => boolean,
		action: (stage: Workspace) => T,
	): Promise<T | undefined> {
		const mine = this.turn.then(async () => {
			if (this.closed || !wanted()) return undefined;
			this.stage ??= await this.openStage();
			if (this.layout?.id !== layout.id) {
				if (this.busy > 0) await new Promise<void>((resolve) => (this.onDrained = resolve));
				if (this.layout?.startKey !== layout.startKey) this.shrink(0);
				this.layout = undefined;
				await this.stage.put(layout.files);
				this.layout = layout;
				this.generation++;
				this.headStart = undefined;
			}
			return this.closed || !wanted() ? undefined : action(this.stage);
		});
		this.turn = mine.catch(() => {});
		return mine;
	}

	/** Stages the layout, and hands over the stage for other commands. */
	open(layout: LaunchSpec): Promise<Workspace | undefined> {
		return this.withLayout(
			layout,
			() => true,
			(stage) => stage,
		);
	}

	private start(layout: LaunchSpec, stage: Workspace): Worker {
		const session = layout.launch(stage);
		this.all.add(session);
		void session.gone.then(() => this.all.delete(session));
		const ready = layout.prepare(session, this.timeoutMs);
		const worker = {session, ready, generation: this.generation, idleSince: Date.now()};
		this.growth.starting.add(worker);
		void ready
			.catch(() => session.kill())
			.then(() => {
				this.growth.starting.delete(worker);
				this.wake();
			});
		return worker;
	}

	private wake(): void {
		for (const resume of this.waiting) resume();
	}

	private takeIdle({only}: Preference): Worker | undefined {
		this.idle = this.idle.filter(({session}) => session.alive);
		const place = this.idle.findIndex(({session}) => !only || (only === 'unused' && session.promptsSent === 0));
		// A new process takes the place of the one that is longest idle.
		if (place === -1) this.idle.pop()?.session.kill();
		return place === -1 ? undefined : this.idle.splice(place, 1)[0];
	}

	private async findWorker(
		layout: LaunchSpec,
		stage: Workspace,
		signal: AbortSignal,
		preference: Preference,
	): Promise<{worker: Worker; isNew: boolean} | undefined> {
		while (!signal.aborted && !this.closed) {
			const idle = this.takeIdle(preference);
			const worker =
				idle ??
				(!preference.preferReuse || preference.only || this.growth.wouldHelp ? this.start(layout, stage) : undefined);
			if (worker) {
				this.growth.noteTaken(worker);
				return {worker, isNew: idle === undefined};
			}
			await new Promise<void>((resolve) => {
				const resume = (): void => {
					clearTimeout(timer);
					this.waiting.delete(resume);
					resolve();
				};
				const timer = setTimeout(resume, pollMs);
				this.waiting.add(resume);
			});
		}
		return undefined;
	}

	/** A process that has loaded exactly this layout, or undefined if the shot was cancelled first. */
	async acquire(layout: LaunchSpec, signal: AbortSignal, preference: Preference = {}): Promise<Worker | undefined> {
		const stage = await this.withLayout(
			layout,
			() => !signal.aborted,
			(held) => (this.busy++, held),
		);
		if (!stage) return undefined;
		const found = await this.findWorker(layout, stage, signal, preference).catch((error: unknown) => {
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
			if (!isNew && !signal.aborted) return this.acquire(layout, signal, preference);
			throw error;
		}
		if (signal.aborted) {
			this.release(worker, true);
			return undefined;
		}
		this.growth.noteSent(worker);
		return worker;
	}

	// After a save the first process goes alone, or its request would wait for a core behind all the others.
	private reload({session, ready}: Worker): Promise<unknown> {
		const reloaded = Promise.all([ready, this.headStart]).then(() => session.control('reload_skills', this.timeoutMs));
		this.headStart ??= Promise.race([
			reloaded.then(
				() => sleep(headStartMs),
				() => {},
			),
			sleep(4 * headStartMs),
		]);
		return reloaded;
	}

	private leave(): undefined {
		if (--this.busy === 0) this.onDrained?.();
	}

	release(worker: Worker, keep: boolean): void {
		this.growth.noteReleased(worker);
		worker.idleSince = Date.now();
		worker.ready.catch(() => worker.session.kill());
		if (keep && !this.closed) this.idle.unshift(worker);
		else worker.session.kill();
		this.leave();
		this.wake();
	}

	/** Starts processes ahead of need, while `wanted` says that more are missing. It never takes the lane from a shot. */
	async warm(layout: LaunchSpec, wanted: () => boolean): Promise<void> {
		const free = (): boolean => this.busy === 0 || this.layout?.id === layout.id;
		await this.withLayout(layout, free, (stage) => {
			while (wanted()) this.idle.push(this.start(layout, stage));
		});
	}

	/** Ends idle processes, longest idle first, until only `keep` are left. */
	shrink(keep: number): void {
		this.idle.sort((a, b) => b.idleSince - a.idleSince);
		for (const {session} of this.idle.splice(keep)) session.kill();
	}

	async close(): Promise<void> {
		this.closed = true;
		for (const session of this.all) session.kill();
		await Promise.all([this.turn, ...[...this.all].map(({gone}) => gone)]);
		const {stage} = this;
		this.stage = undefined;
		await stage?.dispose();
	}
}

async function untilAborted(work: Promise<unknown>, signal: AbortSignal): Promise<void> {
	let onAbort = (): void => {};
	const aborted = new Promise<void>((resolve) => (onAbort = resolve));
	signal.addEventListener('abort', onAbort);
	if (signal.aborted) onAbort();
	try {
		await Promise.race([work, aborted]);
	} finally {
		signal.removeEventListener('abort', onAbort);
	}
}
