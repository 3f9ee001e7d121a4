import {randomUUID} from 'node:crypto';
import {mentionsFile, wantedSkills, type Case} from '../core/case.ts';
import {hashOf} from '../core/hash.ts';
import type {Listing} from '../core/listing.ts';
import {indexNames, type NameIndex} from '../core/names.ts';
import {messageOf} from '../core/problem.ts';
import {localLabel, offlineLabel, offlineModel, type Probe, type RunConfig} from '../core/runner.ts';
import {failedTrace, type Shot, type Trace} from '../core/shot.ts';
import type {Snapshot} from '../core/snapshot.ts';
import type {StagedFile} from '../core/staging.ts';
import type {Task} from '../core/task.ts';
import {ShotPool} from '../store/shot-pool.ts';
import type {Store} from '../store/store.ts';
import {classify} from '../stats/classify.ts';
import {ExpectedRequest} from './expected-request.ts';
import {fingerprintOf, guessKeyOf, probeKeyOf} from './fingerprint.ts';
import {toResult, type CaseResult, type ClassifiedShot} from '../stats/rates.ts';
import {isCurrent} from './shot-validity.ts';
import type {Stamp} from './verifier.ts';

export type ArmSpec = {
	readonly lane: string;
	readonly snapshot: Snapshot;
	/** The variant's label, such as "v3". */
	readonly variant: string;
	readonly hook: string;
	readonly model: string;
	readonly turns: number;
	readonly task?: Task;
	/** The server of a local model. It defaults to the setting; an explicit undefined means `claude`. */
	readonly endpoint?: string;
	/** Staged beside the variant: a task's input files and scaffold. */
	readonly inputs?: readonly StagedFile[];
	/** `fresh` ignores stored shots. `added` also does, and draws on from where they end. */
	readonly view: 'pooled' | 'fresh' | 'added';
};

export type ArmContext = {
	readonly store: Store;
	readonly identity: string;
	/** The ids of the shots that this process took. */
	readonly taken: Set<string>;
	readonly decideAfterMs: number;
	/** See `Runner.oldShotsProblem`. */
	readonly oldShotsProblem: string | undefined;
	readonly notify: (message: string) => void;
};

type Memo = {readonly inputs: readonly unknown[]; readonly result: CaseResult};

/** A variant, a hook and a model, with the shots that share its fingerprint. */
export class Arm {
	/** It is there once `ready` settles, unless the probe failed. */
	expected: ExpectedRequest | undefined;
	/** Names the id that answers for this model in the store. */
	servedKey = '';
	probeFailure: string | undefined;
	fingerprint: string | undefined;
	ready: Promise<void> = Promise.resolve();
	/** Shots that are queued or in flight, by prompt. */
	readonly pending = new Map<string, number>();
	queued = 0;
	private pool = new ShotPool();
	private lookUp: NameIndex;
	private unloaded = new Set<string>();
	private readonly errors = new Map<string, readonly Shot[]>();
	private readonly drawn = new Map<string, Set<number>>();
	private readonly keys = new Map<string, string>();
	private memos = new WeakMap<Case, Memo>();

	constructor(
		readonly spec: ArmSpec,
		readonly setup: RunConfig,
		private readonly context: ArmContext,
	) {
		this.lookUp = indexNames(spec.snapshot.skills);
	}

	/** What the model is shown: the probe's result, with the real listing once shots have shown another. */
	get probe(): Probe | undefined {
		const {expected} = this;
		return expected && {...expected.probe, listing: expected.listing};
	}

	/** The listing that one shot really had. */
	listingOf(shot: Shot): Listing | undefined {
		return this.expected?.listingNamed(shot.listing);
	}

	get offline(): boolean {
		return this.spec.model === offlineModel;
	}

	get local(): boolean {
		return this.spec.endpoint !== undefined;
	}

	/** Whether its shots cost nothing against the cap. */
	get free(): boolean {
		return this.offline || this.local;
	}

	/** What must stand beside its figures, when they are not Claude's. */
	get caveat(): string | undefined {
		if (this.local) return localLabel;
		return this.offline ? offlineLabel : undefined;
	}

	/** The id that last answered, or else the one that the request names. */
	get model(): string {
		return this.served ?? this.probe?.model ?? this.spec.model;
	}

	private get served(): string | undefined {
		return this.context.store.lastServed(this.servedKey);
	}

	get probeKey(): string {
		return probeKeyOf(this.context.identity, this.setup);
	}

	get guessKey(): string {
		return guessKeyOf(this.context.identity, this.setup, this.spec.snapshot);
	}

	/** Fixes the fingerprint, and with it the pool. */
	adopt(probe: Probe): void {
		const {skills} = this.spec.snapshot;
		const {store, identity, oldShotsProblem, notify} = this.context;
		this.expected = new ExpectedRequest(store, identity, probe);
		this.servedKey = hashOf(identity, probe.model);
		this.fingerprint = fingerprintOf(identity, this.setup, probe);
		this.pool = store.pool(this.fingerprint);
		if (oldShotsProblem && this.pool.some((shots) => shots.every(({verified}) => verified === undefined)))
			notify(oldShotsProblem);
		this.lookUp = indexNames([...skills, ...probe.listing]);
		const listed = new Set(probe.listing.map(({name}) => name));
		this.unloaded = new Set(skills.filter(({name, hidden}) => !hidden && !listed.has(name)).map(({name}) => name));
		this.memos = new WeakMap();
	}

	/** Without a probe there is no fingerprint: shots still run and show their own errors, but none is stored. */
	expect(probe: Promise<Probe>): void {
		this.ready = probe.then(
			(found) => {
				for (const key of this.spec.task ? [this.probeKey] : [this.probeKey, this.guessKey])
					this.context.store.keepProbe(key, found);
				this.adopt(found);
			},
			(error: unknown) => void (this.probeFailure = messageOf(error)),
		);
	}

	refresh(): void {
		this.pool.refresh();
	}

	markSeen(): void {
		this.pool.markSeen();
	}

	private keyOf(prompt: string): string {
		const key = this.keys.get(prompt) ?? hashOf(prompt, mentionsFile(prompt) ? this.setup.staging.id : '');
		this.keys.set(prompt, key);
		return key;
	}

	/** Whether a shot of the prompt in either arm counts in both. */
	sharesShots(other: Arm, prompt: string): boolean {
		return this.pool === other.pool && this.spec.view === other.spec.view && this.keyOf(prompt) === other.keyOf(prompt);
	}

	/** A skill that should be listed and is not would score a clean 0%, or a clean 100% on negatives. */
	notLoaded(item: Case): string | undefined {
		if (this.unloaded.size === 0) return undefined;
		const name = [...wantedSkills(item), ...item.forbid].find((skill) => this.unloaded.has(skill));
		return name && `not loaded: Claude Code does not list "${name}" to the model; "skillwatch check" may say why`;
	}

	judge(shot: Shot, item: Case): ClassifiedShot {
		return {
			...classify(shot, item, this.lookUp),
			shot,
			cached: !this.context.taken.has(shot.id),
			seen: this.pool.seenIds.has(shot.id),
			verified: shot.verified ?? this.local,
		};
	}

	/** The same object comes back until something about the case changes. */
	result(item: Case): CaseResult {
		const stored = this.pool.shots(this.keyOf(item.prompt));
		const errors = this.errors.get(item.prompt);
		const {served} = this;
		const request = this.expected?.key;
		const inputs = [stored, errors, served, request, this.pool.seenIds];
		const memo = this.memos.get(item);
		if (memo?.inputs.every((input, index) => input === inputs[index])) return memo.result;

		const {decideAfterMs, oldShotsProblem} = this.context;
		// Before shots were verified, a prompt that went out with no listing was stored as a miss.
		const trustsUnchecked = oldShotsProblem === undefined && (this.local || !item.prompt.startsWith('/'));
		const usable =
			item.skip || this.notLoaded(item)
				? []
				: stored.filter((shot) => isCurrent(shot, {served, request, decideAfterMs, trustsUnchecked}));
		const measured = usable
			.map((shot) => this.judge(shot, item))
			.filter(({outcome, cached}) => outcome !== 'error' && (this.spec.view === 'pooled' || !cached));
		const failed = (item.skip ? [] : (errors ?? [])).map((shot) => ({...this.judge(shot, item), cached: false}));
		const result = toResult(item, [...measured, ...failed]);
		this.memos.set(item, {inputs, result});
		return result;
	}

	forgetErrors(prompt: string): void {
		this.errors.delete(prompt);
	}

	flying(prompt: string): number {
		return this.drawn.get(prompt)?.size ?? 0;
	}

	/** The lowest number that no shot of the prompt has, finished or in flight. */
	takeDraw(prompt: string): number {
		const flying = this.drawn.get(prompt) ?? new Set();
		const stored = this.pool
			.shots(this.keyOf(prompt))
			.filter(({id}) => this.spec.view !== 'fresh' || this.context.taken.has(id));
		const used = new Set([...stored.map(({draw}) => draw), ...flying]);
		let draw = 0;
		while (used.has(draw)) draw++;
		this.drawn.set(prompt, flying.add(draw));
		return draw;
	}

	returnDraw(prompt: string, draw: number): void {
		this.drawn.get(prompt)?.delete(draw);
	}

	/** Stores a measured shot. An error is held in memory, for display, and goes no further. */
	file(item: Case, given: Trace & Stamp, draw: number): ClassifiedShot {
		const blocked = this.notLoaded(item);
		const trace = blocked ? {...failedTrace(blocked), costUsd: given.costUsd} : given;
		// The offline model gives the same answer to the same draw, so a repeat replaces the first and adds no evidence.
		const id = this.offline ? hashOf(this.fingerprint, this.keyOf(item.prompt), draw) : randomUUID();
		const shot: Shot = {...trace, id, draw, at: Date.now()};
		const judged = {...this.judge(shot, item), cached: false};
		if (judged.outcome === 'error') {
			this.errors.set(item.prompt, [...(this.errors.get(item.prompt) ?? []), shot]);
		} else {
			this.context.taken.add(id);
			this.pool.add(this.keyOf(item.prompt), shot);
		}
		return judged;
	}
}
