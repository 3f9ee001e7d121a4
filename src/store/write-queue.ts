import {mkdirSync} from 'node:fs';
import {folderMode} from './permissions.ts';

/** Writes a store's files in order. A failed write stays queued, and is retried with each later write. */
export class WriteQueue {
	private readonly backlog: (() => void)[] = [];
	private failing = false;

	/** `prepare` creates the store's folder, or throws. `onFailure` is called once for each series of failures. */
	constructor(
		private readonly prepare: () => void,
		private readonly onFailure: (error: unknown) => void,
	) {}

	/** Returns whether the write succeeded. */
	write(folder: string, put: () => void): boolean {
		this.backlog.push(() => {
			mkdirSync(folder, {recursive: true, mode: folderMode});
			put();
		});
		return this.flush();
	}

	get isBehind(): boolean {
		return this.backlog.length > 0;
	}

	flush(): boolean {
		try {
			this.prepare();
			for (; this.backlog[0]; this.backlog.shift()) this.backlog[0]();
			this.failing = false;
		} catch (error) {
			if (!this.failing) this.onFailure(error);
			this.failing = true;
		}
		return !this.failing;
	}
}
