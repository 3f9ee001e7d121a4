import * as z from 'zod';
import {listingSchema} from './listing.ts';
import type {SentRequest, Unlogged} from './sent-request.ts';
import type {Step, Trace} from './shot.ts';
import type {Staging} from './staging.ts';
import type {Task} from './task.ts';

/** All that is the same for each shot of an arm. Arms in one lane take turns in one staged folder. */
export type RunConfig = {
	readonly lane: string;
	readonly staging: Staging;
	readonly model: string;
	readonly turns: number;
	readonly task?: Task;
	/** An OpenAI-compatible server that takes the shots in place of `claude`. */
	readonly endpoint?: string;
};

export const probeSchema = z.object({
	/** A hash of the first request, without the prompt, the date and our own paths. */
	requestKey: z.string(),
	model: z.string(),
	listing: listingSchema,
	contextWindow: z.number().optional(),
	/** The prediction that each shot's real request is compared with. See `SentRequest`. */
	traits: z.record(z.string(), z.string()).optional(),
	context: z.string().optional(),
});

export type Probe = z.infer<typeof probeSchema>;

/** The API has asked a shot to wait before it tries again. */
export type Wait = {readonly until: number; readonly reason: string};

export type ShotRequest = {
	readonly setup: RunConfig;
	readonly prompt: string;
	readonly draw: number;
	/** How many more shots of this arm are queued, so that processes can be started ahead for them. */
	readonly waiting: number;
	readonly signal: AbortSignal;
	/** Use a process that is started for this shot. */
	readonly newProcess?: boolean;
	/** Called with all steps so far, each time that they grow. */
	readonly onSteps: (steps: readonly Step[]) => void;
	/** Called with an estimate of the dollars spent so far, while the reply arrives. */
	readonly onCost?: (usd: number) => void;
	readonly onWait?: (wait: Wait) => void;
};

/** A failure that is not this shot's own: the next one would meet it too, or, for `lost`, its sandbox went away. */
export type Fault =
	| 'login'
	| 'billing'
	| 'model'
	| 'limit'
	| 'busy'
	| 'sandbox'
	| 'server'
	| 'policy'
	| 'rejected'
	| 'mute'
	| 'lost';

export type Attempt = {
	readonly trace: Trace;
	/** Whether the model may have been paid for it, whatever cost was reported. */
	readonly billable: boolean;
	readonly fault?: Fault;
	/** `claude` did not start, crashed or timed out, with no word from the model. A run of these is a fault. */
	readonly mute?: boolean;
	/** The API asked us to slow down, though the shot may have got through. */
	readonly throttled?: boolean;
	/** How long a busy API asked us to wait. */
	readonly retryAfterMs?: number;
	/** The API rejected the request, for a reason that may or may not be this prompt's own. */
	readonly rejected?: boolean;
	/** The reply began and was not whole, so another try may succeed. */
	readonly broken?: boolean;
	/** The request that was really sent. A runner that writes its own requests has nothing to report. */
	readonly request?: SentRequest | Unlogged;
};

export type Runner = {
	/** All about the runner that can change a result: provider, endpoint and version. */
	identity(setup: RunConfig): string;
	probe(setup: RunConfig): Promise<Probe>;
	shoot(request: ShotRequest): Promise<Attempt>;
	warm(setup: RunConfig, processes: number): void;
	/** A reused process sent another request than a new one. Returns whether processes were still being reused. */
	stopReuse(reason: string): boolean;
	/** Why shots that were stored before verification existed must not count, if they must not. */
	oldShotsProblem(setup: RunConfig): string | undefined;
};

export const offlineModel = 'offline';
export const offlineLabel = 'offline estimate, not Claude';
export const localLabel = 'local model, not Claude';
