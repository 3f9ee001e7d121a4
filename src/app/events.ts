import type {Outcome} from '../core/shot.ts';
import type {PlanFigures} from './json/plan.ts';

export type Spending = {
	readonly spentUsd: number;
	/** The part that is an estimate, for shots that did not report their whole cost. */
	readonly estimatedUsd: number;
	readonly capUsd: number;
	/** On a login nothing is charged by the token, so dollars are only what the API would have cost. */
	readonly listPrice: boolean;
	/** Set once there are shots of an agent whose price is not known ahead. `tokens` are those that had no dollars reported. */
	readonly unpriced?: {readonly tokens: number; readonly shots: number; readonly capShots: number};
};

/** `status` says what is going on, and `warning` is about the results. */
export type Message = {
	readonly type: 'message';
	readonly level: 'status' | 'info' | 'warning' | 'error';
	readonly text: string;
};

export type ProgressEvent = {
	readonly type: 'progress';
	readonly finished: number;
	readonly total: number;
	readonly spending: Spending;
	/** Set while the API has asked a shot to wait. `until` is in milliseconds since 1970. */
	readonly wait?: {readonly until: number; readonly reason: string};
};

/** What a use case reports while it runs. Kinds and fields may be added. */
export type RunEvent =
	| Message
	| ProgressEvent
	| {readonly type: 'start'}
	| ({readonly type: 'plan'; readonly text: string} & PlanFigures)
	| {readonly type: 'end'; readonly spending: Spending}
	| {
			readonly type: 'shot';
			readonly caseId: string;
			readonly variant: string;
			readonly outcome: Outcome;
			readonly skills: readonly string[];
			readonly reason?: string;
	  };
