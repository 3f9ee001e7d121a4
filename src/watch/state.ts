import {EventEmitter} from 'node:events';
import type {Ablation} from '../authoring/ablate.ts';
import type {Proposal} from '../authoring/draft.ts';
import type {Suggestion} from '../authoring/suggest.ts';
import {isHoldout, type Case} from '../core/case.ts';
import {messageOf, UserError} from '../core/problem.ts';
import type {Settings} from '../core/settings.ts';
import type {Skill, Snapshot} from '../core/snapshot.ts';
import type {Evaluation} from '../grading/evaluation.ts';
import type {Arm, ArmSpec} from '../engine/results.ts';
import type {Batch} from '../engine/batch.ts';
import type {ActiveShot} from '../engine/scheduler.ts';
import type {CaseResult} from '../stats/rates.ts';
import type {Session} from '../app/session.ts';
import type {Project} from '../project/project.ts';
import type {Scratch} from '../project/edit/scratch.ts';
import {selectCases} from '../project/cases/select-cases.ts';

/** A variant and the arm that measures it. Variants that the model cannot tell apart share an arm. */
export type Version = {readonly snapshot: Snapshot; readonly variant: string; readonly arm: Arm};

/** `keys` says what to press, and so is left out where there is no terminal. */
export type Notice = {readonly text: string; readonly level: 'info' | 'warning' | 'error'; readonly keys?: string};
export type Question = {readonly text: string; readonly onYes: () => unknown};

/** Arms that were run beside the main one, on these cases. */
export type Aside = {readonly arms: readonly Arm[]; readonly cases: readonly Case[]; readonly batch?: Batch};

/** A case's latest result, from a variant before the one on screen. */
export type Stale = {readonly result: CaseResult; readonly variant: string; readonly arm: Arm};

/** A graded eval, and its latest batch: the answers, and then the judge's replies. */
export type Answers = {readonly evaluation: Evaluation; batch?: Batch};

/** A draft, ablation or suggestion. It has neither a result nor a failure while it runs. */
export type Authoring = {
	readonly job: string;
	readonly skill: Skill;
	batch?: Batch;
	failure?: string;
	result?: {readonly proposals: Proposal[]} | {readonly ablation: Ablation} | {readonly suggestion: Suggestion};
};

const feedLength = 200;

/** The state of the watch loop. Actions change it and call `changed`; the screen and the plain log only read it. */
export class Bench extends EventEmitter<{change: []; notice: [Notice]; settled: [readonly Case[]]}> {
	cases: readonly Case[] = [];
	holdouts: readonly Case[] = [];
	/** The files on disk, the variant on screen, and the one that it is held against. */
	live: Version;
	shown: Version;
	baseline: Version;
	/** The variant at launch, which is the baseline unless another is pinned. */
	readonly launched: Snapshot;
	/** The hook and model in use, which keys can change. */
	choice: Pick<ArmSpec, 'hook' | 'model'>;

	readonly selection = new Set<string>();
	/** The cases that were failing when "failing only" was switched on. */
	failing: ReadonlySet<string> | undefined;
	filter = '';
	/** The arms that were on screen when the selection last changed, until a run acts on it. */
	lookedAt: Arm[] = [];

	/** The latest results of earlier variants, by case id, for cases that have not been rerun. */
	readonly stale = new Map<string, Stale>();
	/** Prompts that a save added and that no run has taken up yet. */
	readonly newPrompts = new Set<string>();
	/** The batch that the last save or key started, and the arm for which its order depended on earlier results. */
	running: {readonly batch: Batch; readonly orderedFor?: Arm; readonly afterSave?: boolean} | undefined;
	scratch: Scratch | undefined;
	authoring: Authoring | undefined;
	answers: Answers | undefined;
	/** While the answers are on screen, any save reruns them: a skill's body matters there. */
	watchingAnswers = false;
	readonly asides: Partial<Record<'tried' | 'deeper' | 'grid' | 'holdout', Aside>> = {};
	feed: readonly ActiveShot[] = [];
	notice: Notice | undefined;
	question: Question | undefined;
	/** Counts changes, so that what is derived from the state can be cached. */
	revision = 0;
	private readonly pastArms = new Map<string, Arm | undefined>();

	constructor(
		readonly rig: Session,
		public project: Project,
		model: string,
	) {
		super();
		this.choice = {hook: rig.settings.hook, model};
		this.launched = project.snapshot;
		this.live = this.shown = this.version('live', project.snapshot);
		this.baseline = this.version('baseline', this.pinnedSnapshot() ?? project.snapshot);
		this.takeCases();
		rig.engine.on('change', () => this.changed());
		rig.engine.on('shot', (flight) => (this.feed = [flight, ...this.feed.slice(0, feedLength)]));
	}

	get settings(): Settings {
		return this.rig.settings;
	}

	changed(): void {
		this.revision++;
		this.emit('change');
	}

	tell(text: string, level: Notice['level'] = 'info', keys?: string): void {
		this.notice = {text, level, keys};
		this.emit('notice', this.notice);
		this.changed();
	}

	/** Runs an action. What the user can mend becomes a notice; anything else is a bug, and is thrown on. */
	attempt(action: () => unknown): void {
		const report = (error: unknown): void => {
			if (!(error instanceof UserError) && !(error instanceof Error && 'syscall' in error)) throw error;
			this.tell(messageOf(error), 'error');
		};
		try {
			const result = action();
			if (result instanceof Promise) result.catch(report);
		} catch (error) {
			report(error);
		}
		this.changed();
	}

	takeCases(): void {
		const all = selectCases(this.project.cases, this.project.snapshot.skills, this.settings);
		this.cases = all.filter((item) => !isHoldout(item));
		this.holdouts = all.filter(isHoldout);
		const ids = new Set(this.cases.map(({id}) => id));
		for (const id of this.selection) if (!ids.has(id)) this.selection.delete(id);
	}

	version(lane: string, snapshot: Snapshot, before?: Snapshot): Version {
		const kept = this.rig.keep(snapshot, before);
		const arm = this.rig.arm({lane, ...kept, ...this.choice});
		void arm.ready.then(() => this.changed());
		return {...kept, arm};
	}

	private pinnedSnapshot(): Snapshot | undefined {
		const {store} = this.rig;
		const variant = store.variant(store.pinned ?? '');
		try {
			const snapshot = variant && store.load(variant);
			if (snapshot) this.rig.storedArm({lane: 'baseline', snapshot, variant: '', ...this.choice});
			return snapshot;
		} catch (error) {
			this.notice = {text: `The pinned baseline is set aside. ${messageOf(error)}`, level: 'warning'};
			return undefined;
		}
	}

	/** A past variant's stored results under the current hook and model, or undefined if it cannot be laid out so. */
	pastArm(id: string): Arm | undefined {
		const open = [this.shown, this.live, this.baseline].find(({snapshot}) => snapshot.id === id);
		if (open) return open.arm;
		const key = JSON.stringify([id, this.choice]);
		if (!this.pastArms.has(key)) {
			const variant = this.rig.store.variant(id);
			try {
				this.pastArms.set(
					key,
					variant &&
						this.rig.storedArm({
							lane: 'past',
							snapshot: this.rig.store.load(variant),
							variant: variant.label,
							...this.choice,
						}),
				);
			} catch {
				this.pastArms.set(key, undefined);
			}
		}
		return this.pastArms.get(key);
	}

	forgetPast(): void {
		this.pastArms.clear();
	}

	/** The most recent other variants, newest first. */
	history(length: number): Arm[] {
		const others = this.rig.store.variants().filter(({id}) => id !== this.shown.snapshot.id);
		return others
			.slice(-length)
			.reverse()
			.flatMap(({id}) => this.pastArm(id) ?? []);
	}

	/** Keeps an arm's results, to be shown as stale wherever a later variant has none. */
	remember(arm: Arm): void {
		for (const item of this.cases) {
			const result = arm.result(item);
			if (result.measured > 0) this.stale.set(item.id, {result, variant: arm.spec.variant, arm});
		}
	}

	/** What stands in for a case with no shots. A past variant has no stand-ins, since they may come from a later one. */
	staleFor(item: Case): Stale | undefined {
		const {arm} = this.shown;
		const lacking = arm.spec.lane === 'live' && !item.skip && arm.result(item).shots.length === 0;
		return lacking ? this.stale.get(item.id) : undefined;
	}

	/** Whether there is anything to hold the shown variant against. */
	get comparing(): boolean {
		const [a, b] = [this.baseline, this.shown];
		return (
			a.snapshot.id !== b.snapshot.id && (a.arm.fingerprint === undefined || a.arm.fingerprint !== b.arm.fingerprint)
		);
	}
}
