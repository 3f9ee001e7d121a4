import {mkdirSync} from 'node:fs';
import {folderMode} from './permissions.ts';

/** How the files of a store reach the disk. What the disk refuses waits, in order, and is tried again with each later write. */
export class WriteQueue {
	private readonly backlog: (() => void)[] = [];
	private troubled = false;

	/** `prepare` makes the store's own folder, or throws. `onTrouble` is called once for each spell of failures. */
	constructor(
		private readonly prepare: () => void,
		private readonly onTrouble: (error: unknown) => void,
	) {}

	/** Returns whether it is on the disk. */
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
			this.troubled = false;
		} catch (error) {
			if (!this.troubled) this.onTrouble(error);
			this.troubled = true;
		}
		return !this.troubled;
	}
}
