import {EventEmitter} from 'node:events';
import {isDeepStrictEqual} from 'node:util';
import {setTimeout as sleep} from 'node:timers/promises';
import {isFree} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {messageOf, UserError} from '../core/problem.ts';
import {countItems, UntrustedError, type TrustItem} from '../core/trust.ts';
import type {ShotStatus} from '../engine/batch.ts';
import {Approval} from '../session/approval.ts';
import {summarizePlan, type PlanSummary} from '../session/describe-plan.ts';
import {informBudget, type MeasureOptions} from '../session/measure.ts';
import type {Measurement} from '../session/measurement.ts';
import type {Session} from '../session/session.ts';
import type {Trust} from '../session/trust.ts';
import {reduce, type Action} from './reducer.ts';
import type {Notice, PlanChoice, Question, TaskKind, WatchState} from './state.ts';

const firstMs = 2000;
// About one reply. A save that comes later than this cancels little.
const longestMs = 10_000;

/** How long a save's shots wait for the next save. It is zero until a save cancels paid shots, and then doubles with each. */
class SaveDelay {
	ms = 0;
	/** The cases of the run that is waiting, which the next save takes over. */
	waiting: readonly Case[] = [];
	private raisedAt = 0;

	/** `active` are the shots that a save is about to cancel. Those of an earlier save may still be ending. */
	raise(active: readonly ShotStatus[]): void {
		if (!active.some(({job, sentAt}) => !isFree(job.arm) && sentAt > this.raisedAt)) return;
		this.ms = Math.min(Math.max(2 * this.ms, firstMs), longestMs);
		this.raisedAt = Date.now();
	}

	async wait(cases: readonly Case[], signal: AbortSignal): Promise<void> {
		this.waiting = cases;
		await sleep(this.ms, undefined, {signal, ref: false}).catch(() => {});
		if (this.waiting === cases) this.waiting = [];
	}
}

type Events = {
	change: [isStream?: boolean];
	notice: [Notice];
	settled: [measurement: () => Measurement];
	/** The project has been read again after a write of our own, which is then no save. */
	wrote: [];
};
/** What can be cancelled: a task that takes shots, applying a save, or a read for the review. */
type Work = TaskKind | 'save' | 'sessions' | 'context' | 'preview';
export type Task = MeasureOptions & {readonly signal: AbortSignal};

/** A plan that the user may choose, and what then starts it. */
export type Offer = PlanChoice & {readonly start: () => unknown};

export type TaskOptions = {
	/** What the task will do. Its first plan then waits for a key, whatever its size. */
	readonly outline?: string;
	readonly advice?: Question['advice'];
	/** Smaller plans to offer beside a large first one. */
	readonly smaller?: () => readonly Offer[];
	/** How many shots a plan may have without a question. */
	readonly largePlan?: number;
};

/** Holds the watch state, and what effects need beside it: the session, the running tasks and the open question. */
export class WatchLoop extends EventEmitter<Events> {
	readonly saveDelay = new SaveDelay();
	private readonly tasks = new Map<Work, AbortController>();
	private onAnswer: ((yes: boolean, choice: number) => unknown) | undefined;

	constructor(
		readonly session: Session,
		readonly trust: Trust,
		private current: WatchState,
	) {
		super();
		session.scheduler.on('change', (isStream) => (isStream ? this.emit('change', true) : this.refresh()));
		session.scheduler.on('shot', (shot) => this.dispatch({type: 'shotFinished', shot}));
	}

	get state(): WatchState {
		return this.current;
	}

	dispatch(action: Action): void {
		this.current = reduce(this.current, action);
		if (action.type === 'set' && action.change.notice) this.emit('notice', action.change.notice);
		this.emit('change');
	}

	set(change: Partial<WatchState>): void {
		this.dispatch({type: 'set', change});
	}

	/** Something outside the state has changed, such as the store or the queue. */
	refresh(): void {
		this.set({});
	}

	tell(text: string, level: Notice['level'] = 'info', more: Omit<Notice, 'text' | 'level'> = {}): void {
		this.set({notice: {text, level, ...more}});
	}

	/** Runs an effect. What the user can fix becomes a notice; anything else is a bug, and is thrown on. */
	attempt(effect: () => unknown): void {
		const report = (error: unknown): void => {
			if (error instanceof UntrustedError) return this.askForTrust(error.items, () => this.attempt(effect));
			if (!(error instanceof UserError) && !(error instanceof Error && 'syscall' in error)) throw error;
			return this.tell(messageOf(error), 'error');
		};
		try {
			const result = effect();
			if (result instanceof Promise) result.catch(report);
		} catch (error) {
			report(error);
		}
		this.refresh();
	}

	/** `project` is the reading that has these items. */
	askForTrust(items: readonly TrustItem[], onTrusted: () => void, project = this.current.project): void {
		const question = {
			title: 'Not trusted yet',
			text: `This adds ${countItems(items)}, and is not used yet. Trust the folder with that too?`,
			rows: this.trust.describe(items, project),
			advice: 'To allow it, start skillwatch in a terminal, or with --trust.',
		};
		this.ask(question, () => {
			const warning = this.trust.grant(items);
			onTrusted();
			if (warning) this.tell(warning, 'warning');
		});
	}

	/** A question that is still open counts as answered with no. */
	ask(question: Question, onYes: (choice: number) => unknown, onNo?: () => void): void {
		this.answer(false);
		this.onAnswer = (yes, choice) => (yes ? onYes(choice) : onNo?.());
		this.set({question});
	}

	answer(yes: boolean, choice = this.current.question?.preferred ?? 0): unknown {
		const {onAnswer} = this;
		if (!onAnswer) return undefined;
		this.onAnswer = undefined;
		this.set({question: undefined});
		return onAnswer(yes, choice);
	}

	cancel(kind: Work): void {
		this.tasks.get(kind)?.abort();
	}

	/** Cancels the earlier work of this kind, and returns the signal of the new one. */
	restart(kind: Work): AbortSignal {
		this.cancel(kind);
		const controller = new AbortController();
		this.tasks.set(kind, controller);
		return controller.signal;
	}

	/** Starts a task, and returns the options that connect its `measure` calls to the state. A large plan waits for a key. */
	startTask(task: TaskKind, {outline, advice, smaller, largePlan}: TaskOptions = {}): Task {
		const signal = this.restart(task);
		const {session} = this;
		const approval = new Approval(largePlan);
		let isFirst = true;
		this.dispatch({type: 'progressed', task, progress: undefined});
		return {
			signal,
			urgent: task !== 'main',
			approve: (jobs, {later} = {}) => {
				// A new variant's shots do not wait for its probe, so the price comes from the baseline's.
				if (!session.budget.priorOf(this.state.baseline).price) informBudget(session, [this.state.baseline]);
				const plan = summarizePlan(session, jobs, later);
				const mustAsk = approval.mustAsk(plan, jobs, later) && !session.settings.yes;
				const wasFirst = isFirst;
				isFirst = false;
				if (wasFirst && outline !== undefined)
					return this.confirm({text: `${outline} ${plan.text} Continue?`, advice}, signal);
				return !mustAsk || this.confirmPlan(plan, (wasFirst && smaller?.()) || [], signal);
			},
			onPlan: ({length}) => {
				if (length === 0) this.dispatch({type: 'progressed', task, progress: {finished: 0, total: 0}});
			},
			onProgress: (progress) => {
				const known = this.state.progress[task];
				if (!signal.aborted && !isDeepStrictEqual(known, progress)) this.dispatch({type: 'progressed', task, progress});
			},
		};
	}

	private confirmPlan(plan: PlanSummary, smaller: readonly Offer[], signal: AbortSignal): Promise<boolean> {
		const choices = smaller.length > 0 ? [...smaller, {label: 'Everything', plan}] : undefined;
		return this.confirm({text: plan.text, choices, preferred: 0}, signal, smaller);
	}

	/** Choosing one of the `others` is a no to this plan. */
	private confirm(question: Question, signal: AbortSignal, others: readonly Offer[] = []): Promise<boolean> {
		signal.addEventListener('abort', () => this.state.question === question && this.answer(false));
		return new Promise((resolve) =>
			this.ask(
				question,
				(choice) => {
					resolve(others[choice] === undefined);
					return others[choice]?.start();
				},
				() => resolve(false),
			),
		);
	}
}
