// A refresh token works once. These agents take no lock while they refresh, so two processes would send the same token,
// and a process that is ended before it has saved the new one loses the login.
import {mkdirSync, rmSync, writeFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';
import {cacheFolder} from '../../platform/folders.ts';
import {statOf} from '../../project/files/disk.ts';

/** `answered` shows that the login works. After `cancelled` a refresh may still be running. */
export type Leave = (how: 'answered' | 'failed' | 'cancelled') => void;

const pollMs = 50;
// A token that is valid now may be due by the time that a process has started.
const slackMs = 30_000;
// A cancelled shot may never have begun its refresh, so the wait for it must end.
const afterCancelMs = 15_000;
// The holder renews the lock at each poll.
const staleMs = 5000;

/** While a login is due, lets one shot through at a time, and holds a lock that keeps its process from being ended. */
export class RefreshGate {
	readonly lock: string;
	/** When the last shot began that went alone and was answered, by model. A token due before then is not in use. */
	private readonly provedAt = new Map<string, number>();
	private isHeld = false;

	constructor(
		agent: string,
		private readonly dueTimes: () => readonly number[],
	) {
		this.lock = join(cacheFolder(), `${agent}-refresh.lock`);
	}

	isDue(model: string): boolean {
		const since = this.provedAt.get(model) ?? -Infinity;
		return this.dueTimes().some((time) => time > since && time < Date.now() + slackMs);
	}

	async enter(model: string, signal: AbortSignal): Promise<Leave> {
		while (this.isDue(model)) {
			// Another skillwatch may hold it.
			if (!this.isHeld && Date.now() - (statOf(this.lock)?.mtimeMs ?? 0) > staleMs) return this.hold(model);
			await sleep(pollMs, undefined, {signal});
		}
		return () => {};
	}

	private hold(model: string): Leave {
		const [startedAt, before] = [Date.now(), this.dueTimes().join()];
		let deadline = Infinity;
		const poll = (): void => {
			// The file has no times while it is being written.
			const isRefreshed = ![before, ''].includes(this.dueTimes().join());
			this.setHeld(!isRefreshed && Date.now() < deadline);
			if (this.isHeld) setTimeout(poll, pollMs);
		};
		poll();
		return (how) => {
			if (how === 'answered') this.provedAt.set(model, Math.max(startedAt, this.provedAt.get(model) ?? 0));
			deadline = Math.min(deadline, Date.now() + (how === 'cancelled' ? afterCancelMs : 0));
		};
	}

	private setHeld(isHeld: boolean): void {
		this.isHeld = isHeld;
		try {
			mkdirSync(dirname(this.lock), {recursive: true});
			if (isHeld) writeFileSync(this.lock, '');
			else rmSync(this.lock, {force: true});
		} catch {
			// Without a cache folder, the shots of this process still take turns.
		}
	}
}
