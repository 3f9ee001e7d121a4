import {inputIn, isFree, type Arm} from '../core/arm.ts';
import {inputKey} from '../core/case.ts';
import {memo} from '../core/memo.ts';
import type {CachePrefixes, PromptCache} from '../core/runner.ts';
import {addTokens, noTokens, totalTokens, type InputTokens, type Shot, type Trace} from '../core/shot.ts';
import type {StoredShots} from '../store/stored-shots.ts';
import {shotKeyOf} from './fingerprint.ts';
import type {Job} from './plan.ts';
import type {Probes} from './probes.ts';
import type {Cached} from './shot-kind.ts';

/** What the paid shots of a session did with the prompt cache, as plain data. Stored shots are not in it. */
export type CacheUse = {
	readonly tokens: InputTokens;
	/** Models that read nothing, although enough shots were sent while their prefix should have been cached. */
	readonly unread: readonly {readonly model: string; readonly shots: number; readonly written: boolean}[];
};

/** The names of a shot's two cache entries. The second includes the first. */
export type Entries = {readonly system?: string; readonly request?: string};

/** What one model at one provider has reported. `chances` counts the shots that should have read something. */
type Endpoint = {readonly model: string; tokens: InputTokens; chances: number};

/** How long the API keeps an entry after its last use, unless the request asks for longer. */
export const entryLifeMs = 300_000;
// A request takes a moment to reach the API, so an entry that is about to expire counts as gone.
const travelMs = 10_000;
const longestLifeMs = 3_600_000;
// The cache is best effort, so a few misses say nothing.
const enoughChances = 5;
// Some models cache no prefix that is shorter.
const cacheableTokens = 4096;
const none: Entries = {};

function sentAt({at, latencyMs}: Shot): number {
	return at - latencyMs;
}

function isUnread({tokens, chances}: Endpoint): boolean {
	return tokens.cacheRead === 0 && chances >= enoughChances;
}

/** What is likely in the API's prompt cache, judged by the shots of this session and those in the store. */
export class CacheState {
	/** Oldest first. */
	private readonly usedAt = new Map<string, number>();
	private readonly endpoints = new Map<string, Endpoint>();
	private readonly prefixes = new WeakMap<Arm, CachePrefixes | undefined>();
	/** Each pool's newest shot, as of the last `readStore` or the pool's first use after it. */
	private newest = new WeakMap<StoredShots, Shot | undefined>();
	private tokens = noTokens;

	constructor(
		private readonly probes: Probes,
		readonly cacheOf: (arm: Arm) => PromptCache | undefined,
	) {}

	get use(): CacheUse {
		const unread = [...this.endpoints.values()].filter(isUnread);
		return {
			tokens: this.tokens,
			unread: unread.map(({model, chances, tokens}) => ({model, shots: chances, written: tokens.cacheWrite > 0})),
		};
	}

	private prefixesOf(arm: Arm): CachePrefixes | undefined {
		if (!this.prefixes.has(arm)) this.prefixes.set(arm, isFree(arm) ? undefined : this.cacheOf(arm)?.prefixesOf(arm));
		return this.prefixes.get(arm);
	}

	private endpointOf({provider, model}: Arm): Endpoint {
		return memo(this.endpoints, `${provider.identity} ${model}`, () => ({model, tokens: noTokens, chances: 0}));
	}

	entriesOf({arm, item}: Job): Entries {
		const prefixes = this.prefixesOf(arm);
		if (!prefixes) return none;
		const {system, request, shortestPrompt = 0} = prefixes;
		const own = item.prompt.length < shortestPrompt ? undefined : `${request} ${inputKey(inputIn(arm, item))}`;
		return {system: system && `${arm.provider.identity} ${system}`, request: own && `${arm.provider.identity} ${own}`};
	}

	/** False once the endpoint has shown that it has no cache, and true again if it then reads from one. */
	isWorthUsing(arm: Arm): boolean {
		const prefixes = this.prefixesOf(arm);
		if (!prefixes) return false;
		const endpoint = this.endpointOf(arm);
		const stored = prefixes.system === undefined ? undefined : this.newestStored(arm)?.inputTokens;
		const tokens = totalTokens(endpoint.tokens) > 0 ? endpoint.tokens : stored;
		return !tokens || (tokens.cacheRead + tokens.cacheWrite > 0 && !isUnread(endpoint));
	}

	private newestStored(arm: Arm): Shot | undefined {
		const {pool} = this.probes.of(arm);
		if (!this.newest.has(pool)) this.newest.set(pool, pool.newest());
		return this.newest.get(pool);
	}

	/** Looks again at what is stored for these arms, since one arm's shots may have written the prefix of another. */
	readStore(jobs: readonly Job[]): void {
		this.newest = new WeakMap();
		for (const job of new Map(jobs.map((one) => [one.arm, one])).values()) {
			const {system} = this.entriesOf(job);
			const stored = system === undefined ? undefined : this.newestStored(job.arm);
			if (stored) this.touch({system}, sentAt(stored));
		}
	}

	private isRecent(arm: Arm, at: number | undefined): boolean {
		const lifeMs = this.probes.of(arm).expected?.probe.price?.cache?.lifeMs ?? entryLifeMs;
		return at !== undefined && Date.now() - at < lifeMs - travelMs;
	}

	/** The job's entries that it would have to write. */
	coldEntries(job: Job): string[] {
		const {arm, item} = job;
		const {system, request} = this.entriesOf(job);
		const isCold = (entry: string, stored: () => readonly (Shot | undefined)[]): boolean =>
			!this.isRecent(arm, this.usedAt.get(entry)) && !stored().some((shot) => shot && this.isRecent(arm, sentAt(shot)));
		return [
			...(system !== undefined && isCold(system, () => [this.newestStored(arm)]) ? [system] : []),
			...(request !== undefined && isCold(request, () => this.probes.of(arm).pool.shots(shotKeyOf(arm, item)))
				? [request]
				: []),
		];
	}

	/** Undefined where the request has no known entries, or the endpoint no cache. `written` holds further entries. */
	cachedOf(job: Job, written?: ReadonlySet<string>): Cached | undefined {
		const {system, request} = this.entriesOf(job);
		if (system === undefined || request === undefined || !this.isWorthUsing(job.arm)) return undefined;
		const cold = this.coldEntries(job).filter((entry) => !written?.has(entry));
		return cold.includes(request) ? (cold.includes(system) ? 'nothing' : 'system') : 'request';
	}

	/** What each job will find in the cache, if they are sent in this order. */
	foresee(jobs: readonly Job[]): (Cached | undefined)[] {
		this.readStore(jobs);
		const written = new Set<string>();
		return jobs.map((job) => {
			const cached = this.cachedOf(job, written);
			for (const entry of Object.values(this.entriesOf(job))) written.add(entry);
			return cached;
		});
	}

	/** Notes that a request which was sent at this time has written or read the entries. */
	touch({system, request}: Entries, at: number): void {
		for (const entry of [system, request]) {
			if (entry === undefined || at < (this.usedAt.get(entry) ?? 0)) continue;
			this.usedAt.delete(entry);
			this.usedAt.set(entry, at);
		}
		for (const [entry, last] of this.usedAt) {
			if (Date.now() - last < longestLifeMs) break;
			this.usedAt.delete(entry);
		}
	}

	/** `wasWarm` says whether the system prefix should have been cached when the shot was sent. */
	count(arm: Arm, {inputTokens}: Trace, wasWarm: boolean): void {
		if (!inputTokens || isFree(arm)) return;
		this.tokens = addTokens(this.tokens, inputTokens);
		// A request with no long prefix, such as a judge's, says nothing about the endpoint.
		if (this.prefixesOf(arm)?.system === undefined) return;
		const endpoint = this.endpointOf(arm);
		endpoint.tokens = addTokens(endpoint.tokens, inputTokens);
		if (wasWarm && totalTokens(inputTokens) >= cacheableTokens) endpoint.chances++;
	}
}
