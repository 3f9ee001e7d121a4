import * as z from 'zod';
import {listingSchema} from './listing.ts';
import type {Step, Trace} from './shot.ts';
import type {Staging} from './staging.ts';
import type {Task} from './task.ts';

/** All that is the same for each shot of an arm. Arms in one lane take turns in one staged folder. */
export type Setup = {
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
});

export type Probe = z.infer<typeof probeSchema>;

export type ShotRequest = {
	readonly setup: Setup;
	readonly prompt: string;
	readonly draw: number;
	/** How many more shots of this arm are queued, so that processes can be started ahead for them. */
	readonly waiting: number;
	readonly signal: AbortSignal;
	/** Called with all steps so far, each time that they grow. */
	readonly onSteps: (steps: readonly Step[]) => void;
};

/** A failure that is not this shot's own: the next one would meet it too, or, for `lost`, its sandbox went away. */
export type Fault = 'login' | 'billing' | 'model' | 'limit' | 'busy' | 'sandbox' | 'server' | 'mute' | 'lost';

export type Attempt = {
	readonly trace: Trace;
	/** Whether the model may have been paid for it, whatever cost was reported. */
	readonly billable: boolean;
	readonly fault?: Fault;
	/** `claude` did not start, crashed or timed out, with no word from the model. A run of these is a fault. */
	readonly mute?: boolean;
	/** The API asked us to slow down, though the shot may have got through. */
	readonly throttled?: boolean;
};

export type Runner = {
	/** All about the runner that can change a result: provider, endpoint and version. */
	identity(setup: Setup): string;
	probe(setup: Setup): Promise<Probe>;
	shoot(request: ShotRequest): Promise<Attempt>;
	warm(setup: Setup, processes: number): void;
};

export const offlineModel = 'offline';
export const offlineLabel = 'offline estimate, not Claude';
export const localLabel = 'local model, not Claude';
