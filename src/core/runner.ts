import * as z from 'zod';
import type {AgentId} from './agent-names.ts';
import type {Expectation} from './case.ts';
import type {History} from './history.ts';
import type {InstallProblem} from './install.ts';
import {listingSchema} from './listing.ts';
import {requestPriceSchema, type SentRequest, type Unlogged, type Unverifiable} from './request.ts';
import type {Step, Trace} from './shot.ts';
import type {Snapshot} from './snapshot.ts';
import type {Staging} from './staging.ts';
import type {Task} from './task.ts';

/** What the user's settings files say about reaching a model. It is held in memory only. */
export type ProviderSettings = {
	/** Every `env` entry, the later file winning. */
	readonly env: Readonly<Record<string, string>>;
	/** The names that the project's own files set, which its hooks may rely on. */
	readonly projectNames: readonly string[];
	readonly helpers: Record<string, unknown>;
	/** The model that the user's own sessions use, if they chose one. */
	readonly model?: string;
	/** The user's own settings for a session, such as the effort and the permission mode. */
	readonly preferences?: Record<string, unknown>;
};

/** Whose request a shot is: a person's, or that of `claude -p`. */
export type SessionConfig = {
	readonly kind: 'interactive' | 'headless';
	readonly mode: 'default' | 'auto' | 'plan';
	readonly canFork: boolean;
	/** The user's settings for effort and thinking. */
	readonly settings: Record<string, unknown>;
};

/** All that a runner needs for the shots of an arm. */
export type RunConfig = {
	readonly agent: AgentId;
	/** Arms with one key take turns in one staged folder, and share its processes. */
	readonly poolKey: string;
	/** Keep one process for the next save, however long the pool is idle. */
	readonly keepsWarm?: boolean;
	readonly staging: Staging;
	readonly providerConfig: ProviderSettings;
	readonly model: string;
	readonly turns: number;
	readonly task?: Task;
	/** Unset for a task, for other agents, and for `claude -p` without any of the user's or the project's settings. */
	readonly session?: SessionConfig;
	/** The URL of an OpenAI-compatible server. */
	readonly endpoint?: string;
};

export const probeSchema = z.object({
	/** A hash of the first request, without the prompt, the date and our own paths. */
	requestKey: z.string(),
	model: z.string(),
	listing: listingSchema,
	contextWindow: z.number().optional(),
	price: requestPriceSchema.optional(),
	/** The prediction that each shot's real request is compared with. See `SentRequest`. */
	traits: z.record(z.string(), z.string()).optional(),
	context: z.string().optional(),
	/** How real requests normally differ from a probe's: the traits that have another value, and the skills that they add. */
	unpredicted: z.object({traits: z.array(z.string()), skills: z.array(z.string())}).optional(),
	/** The plugins overflow the listing together, so each case gets its own. This listing has no budget. */
	isSplit: z.boolean().optional(),
	/** The plugins that shots run without, because the agent cannot load them. */
	leftOut: z.array(z.object({plugin: z.string(), reason: z.string().optional()})).optional(),
});

export type Probe = z.infer<typeof probeSchema>;

/** The API has asked a shot to wait before it tries again. */
export type Wait = {readonly until: number; readonly reason: string};

export type ShotRequest = {
	readonly config: RunConfig;
	readonly prompt: string;
	/** Given only to a provider that takes one. */
	readonly history?: History;
	/** With several turns, the shot ends as soon as this is decided. */
	readonly goal?: Expectation;
	/** Numbers the shots of a prompt. The offline model uses it as its seed. */
	readonly sampleIndex: number;
	/** How many more shots of this arm are queued, so that processes can be started ahead for them. */
	readonly waiting: number;
	readonly signal: AbortSignal;
	/** An answer with no call is ended at this many characters, by an agent whose models are known to call early. */
	readonly longestAnswer?: number;
	/** Use a process that is started for this shot. */
	readonly newProcess?: boolean;
	/** Called with all steps so far, each time that they grow. */
	readonly onSteps: (steps: readonly Step[]) => void;
	/** Called with an estimate of the dollars spent so far, while the reply arrives. */
	readonly onCost?: (usd: number) => void;
	readonly onWait?: (wait: Wait) => void;
	/** Called when the agent is ready and has been given the prompt. */
	readonly onSent?: () => void;
	/** Called when a reply begins. From then on, other requests can read what this one wrote to the prompt cache. */
	readonly onReply?: () => void;
};

/** Names the parts of an arm's requests that the API caches. Requests with equal names can read each other's entries. */
export type CachePrefixes = {
	/** What comes before the prompt and the listing: the tools and the system prompt. */
	readonly system?: string;
	/** Together with a case's input, this names the whole request. */
	readonly request: string;
	/** The request of a shorter prompt is too small to be cached. */
	readonly shortestPrompt?: number;
};

/** What an agent whose API has a prompt cache offers, so that its shots can be sent in the order that costs least. */
export type PromptCache = {
	/** Undefined when the arm's requests are not cached. */
	prefixesOf(config: RunConfig): CachePrefixes | undefined;
	/** This many shots of the arm are about to run at once. Prepares processes for them, until `signal` aborts. */
	startAhead(config: RunConfig, shots: number, signal: AbortSignal): void;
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
	| 'noResponse'
	| 'lost';

/** Why a shot measured nothing, where that decides what happens next. */
export type Failure =
	| {readonly kind: 'cancelled'}
	/** The reply began and was not whole, so another try may succeed. */
	| {readonly kind: 'broken'}
	/** The agent did not start, crashed or timed out. A run of these with no word from the model is a fault. */
	| {readonly kind: 'noResponse'}
	/** The API rejected the request, for a reason that may or may not be this prompt's own. */
	| {readonly kind: 'rejected'}
	/** `retryAfterMs` is how long a busy API asked us to wait. */
	| {readonly kind: 'fault'; readonly fault: Fault; readonly retryAfterMs?: number};

export type Attempt = {
	readonly trace: Trace;
	/** Whether the model may have been paid for it, whatever cost was reported. */
	readonly billable: boolean;
	/** Unset for a measured shot, and for a failure that is the shot's own and final. */
	readonly failure?: Failure;
	/** A subscription has reached its limit, and the reply was billed as extra usage. */
	readonly overage?: boolean;
	/** The API asked us to slow down, though the shot may have got through. */
	readonly throttled?: boolean;
	/** The request that was really sent. A runner that writes its own requests has nothing to report. */
	readonly request?: SentRequest | Unlogged | Unverifiable;
};

/** Takes shots. The engine knows nothing else about an agent. */
export type Runner = {
	/** Without it, shots go in the order planned and never wait for each other. */
	readonly promptCache?: PromptCache;
	probe(config: RunConfig): Promise<Probe>;
	/** Finds out for free whether the variant works as its users get it. It never rejects. */
	testInstall?(config: RunConfig, snapshot: Snapshot): Promise<readonly InstallProblem[]>;
	/** It never rejects: a failure is an attempt like any other. */
	shoot(request: ShotRequest): Promise<Attempt>;
	warm(config: RunConfig, processes: number): void;
	/** A reused process sent another request than a new one. Returns whether processes were still being reused. */
	stopReuse(config: RunConfig, reason: string): boolean;
};
