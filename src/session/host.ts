import type {Agent} from '../agents/agent.ts';
import {UserError} from '../core/problem.ts';
import type {Outcome} from '../core/shot.ts';
import {requireUnmoved, type Destination} from '../project/edit/write-file.ts';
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
	/** What `suggest` or `fit` is doing. Their counts are of the whole job. */
	readonly step?: string;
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

/** Options under their camelCase names, not yet checked. Each use case parses its own with zod. */
export type Flags = Record<string, unknown>;

/** Whoever calls a use case: the command line, the library or a test. */
export type Host = {
	readonly onEvent: (event: RunEvent) => void;
	/** Asks a yes-or-no question. It is absent when there is nobody to ask. */
	readonly confirm?: (question: string) => Promise<boolean>;
	/** Asks for a line of text, starting from `text`. Undefined if the user cancels. */
	readonly askText?: (question: string, text?: string) => Promise<string | undefined>;
	readonly signal?: AbortSignal;
	/** Takes the place of Claude Code. */
	readonly agent?: Agent;
};

export function tell({onEvent}: Pick<Host, 'onEvent'>, text: string, level: Message['level'] = 'info'): void {
	onEvent({type: 'message', level, text});
}

type Asker = Pick<Host, 'confirm'>;

async function isConfirmed({confirm}: Asker, yes: boolean, question: string): Promise<boolean> {
	return yes || ((await confirm?.(question)) ?? false);
}

function declined({confirm}: Asker, outcome: string): string {
	return `${outcome}${confirm ? '' : ' There is no terminal to ask on, so add --yes.'}`;
}

/** For a step without which the command has no point: anything but `--yes` or a yes ends it. */
export async function requireYes(asker: Asker, yes: boolean, question: string, outcome: string): Promise<void> {
	if (!(await isConfirmed(asker, yes, question))) throw new UserError(declined(asker, outcome), {code: 'DECLINED'});
}

/** For a change to `destinations` that a command offers after its result. A no is acknowledged, and is no failure. */
export async function isAgreed(
	host: Host,
	yes: boolean,
	question: string,
	destinations: readonly Destination[],
): Promise<boolean> {
	const agreed = !host.signal?.aborted && (await isConfirmed(host, yes, question));
	if (agreed) requireUnmoved(destinations);
	else tell(host, declined(host, 'Nothing was changed.'));
	return agreed;
}

/**
 * For files that the options themselves ask for. Inside the project they need no question. Outside it, a person is
 * asked, and a script is told the real paths.
 */
export async function mayWrite(host: Host, yes: boolean, destinations: readonly Destination[]): Promise<boolean> {
	if (!destinations.some(({isOutside}) => isOutside)) return true;
	const files = destinations.map(({label}) => label).join(' and ');
	if (yes || !host.confirm) tell(host, `This writes ${files}.`, 'warning');
	else if (!(await host.confirm(`Write ${files}?`))) return false;
	requireUnmoved(destinations);
	return true;
}
