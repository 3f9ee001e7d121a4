import {EventEmitter} from 'node:events';
import {Approval} from '../app/approval.ts';
import {informBudget, type MeasureOptions} from '../app/measure.ts';
import type {Measurement} from '../app/measurement.ts';
import {summarizePlan} from '../app/plan-summary.ts';
import type {Session} from '../app/session.ts';
import {messageOf, UserError} from '../core/problem.ts';
import {reduce, type Action} from './reducer.ts';
import type {Notice, Question, TaskKind, WatchState} from './state.ts';

type Events = {change: []; notice: [Notice]; settled: [measurement: () => Measurement]};
type Task = MeasureOptions & {readonly signal: AbortSignal};

/** Holds the watch state, and what effects need beside it: the session, the running tasks and the open question. */
export class WatchLoop extends EventEmitter<Events> {
	private readonly tasks = new Map<TaskKind | 'save', AbortController>();
	private onAnswer: ((yes: boolean) => unknown) | undefined;

	constructor(
		readonly session: Session,
		private current: WatchState,
	) {
		super();
		session.scheduler.on('change', () => this.dispatch({type: 'refreshed'}));
		session.scheduler.on('shot', (shot) => this.dispatch({type: 'shotFinished', shot}));
	}

	get state(): WatchState {
		return this.current;
	}

	dispatch(action: Action): void {
		this.current = reduce(this.current, action);
		if (action.type === 'noticeSet' && action.notice) this.emit('notice', action.notice);
		this.emit('change');
	}

	tell(text: string, level: Notice['level'] = 'info', more: Omit<Notice, 'text' | 'level'> = {}): void {
		this.dispatch({type: 'noticeSet', notice: {text, level, ...more}});
	}

	/** Runs an effect. What the user can fix becomes a notice; anything else is a bug, and is thrown on. */
	attempt(effect: () => unknown): void {
		const report = (error: unknown): void => {
			if (!(error instanceof UserError) && !(error instanceof Error && 'syscall' in error)) throw error;
			this.tell(messageOf(error), 'error');
		};
		try {
			const result = effect();
			if (result instanceof Promise) result.catch(report);
		} catch (error) {
			report(error);
		}
		this.dispatch({type: 'refreshed'});
	}

	/** A question that is still open counts as answered with no. */
	ask(question: Question, onYes: () => unknown, onNo?: () => void): void {
		this.answer(false);
		this.onAnswer = (yes) => (yes ? onYes() : onNo?.());
		this.dispatch({type: 'questionSet', question});
	}

	answer(yes: boolean): unknown {
		const {onAnswer} = this;
		if (!onAnswer) return undefined;
		this.onAnswer = undefined;
		this.dispatch({type: 'questionSet', question: undefined});
		return onAnswer(yes);
	}

	cancel(kind: TaskKind | 'save'): void {
		this.tasks.get(kind)?.abort();
	}

	/** Cancels the earlier work of this kind, and returns the signal of the new one. */
	restart(kind: TaskKind | 'save'): AbortSignal {
		this.cancel(kind);
		const controller = new AbortController();
		this.tasks.set(kind, controller);
		return controller.signal;
	}

	/**
	 * Starts a task, and returns the options that connect its `measure` calls to the state. A large plan waits for a key,
	 * and so does the first plan of a task with an `outline`.
	 */
	startTask(task: TaskKind, outline?: string): Task {
		const signal = this.restart(task);
		const {session} = this;
		const approval = new Approval();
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
				const opening = isFirst ? outline : undefined;
				isFirst = false;
				if (opening !== undefined) return this.confirm(`${opening} ${plan.text} Continue?`, signal);
				return !mustAsk || this.confirm(plan.text, signal);
			},
			onPlan: ({length}) => {
				if (length === 0) this.dispatch({type: 'progressed', task, progress: {finished: 0, total: 0}});
			},
			onProgress: (progress) => {
				const known = this.state.progress[task];
				if (!signal.aborted && (known?.finished !== progress.finished || known.total !== progress.total))
					this.dispatch({type: 'progressed', task, progress});
			},
		};
	}

	private confirm(text: string, signal: AbortSignal): Promise<boolean> {
		const question = {text};
		signal.addEventListener('abort', () => this.state.question === question && this.answer(false));
		return new Promise((resolve) =>
			this.ask(
				question,
				() => resolve(true),
				() => resolve(false),
			),
		);
	}
}
