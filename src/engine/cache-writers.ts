import type {Entries} from './cache-state.ts';

/** The shot that is the first to send some cache entries. */
export type Writer = {
	/** Its agent has the prompt. The others need an agent too, so the time until now was no wait for them. */
	sent(): void;
	/** It has ended, or its reply has begun. */
	release(): void;
};

type Hold = {readonly cancel: AbortSignal; isOver: boolean};

const longestWaitMs = 3000;
// A first start includes one-time tests of the agent, which no shot could go ahead of. This only catches a hang.
const longestStartMs = 15_000;
// A reply to a long history begins later, and a second write of that history costs more.
const msPerToken = 0.2;

/** The cache entries that a shot in flight is writing. A request that is sent before its reply begins writes them again. */
export class CacheWriters {
	private readonly holds = new Map<string, Hold>();

	constructor(private readonly onTimeout: () => void) {}

	get isEmpty(): boolean {
		return this.holds.size === 0;
	}

	private holdOf(entry: string | undefined): Hold | undefined {
		const hold = entry === undefined ? undefined : this.holds.get(entry);
		return hold?.cancel.aborted ? undefined : hold;
	}

	/** Whether a shot with these entries should wait. */
	holdsBack({system, request}: Entries): boolean {
		return this.holdOf(system)?.isOver === false || this.holdOf(request)?.isOver === false;
	}

	/** Makes a shot the writer of those cold entries that have none. After a cancel, another can take its place. */
	claim(cold: readonly string[], cancel: AbortSignal, historyTokens = 0): Writer {
		const own = cold.filter((entry) => !this.holdOf(entry));
		const hold: Hold = {cancel, isOver: false};
		let timer: NodeJS.Timeout | undefined;
		const startTimer = (ms: number): void => {
			clearTimeout(timer);
			if (own.length === 0 || hold.isOver) return;
			timer = setTimeout(() => {
				hold.isOver = true;
				this.onTimeout();
			}, ms);
		};
		for (const entry of own) this.holds.set(entry, hold);
		startTimer(longestStartMs + historyTokens * msPerToken);
		return {
			sent: () => startTimer(longestWaitMs + historyTokens * msPerToken),
			release: () => {
				clearTimeout(timer);
				hold.isOver = true;
			},
		};
	}

	/** Call when the entries can be read, whichever shot wrote them. */
	written({system, request}: Entries): void {
		for (const entry of [system, request]) if (entry !== undefined) this.holds.delete(entry);
	}

	/** An entry whose writer was too slow or failed is not waited for again, until this is called. */
	forgetFailures(): void {
		for (const [entry, {isOver}] of this.holds) if (isOver) this.holds.delete(entry);
	}
}
