import {statfsSync} from 'node:fs';
import {dirname} from 'node:path';
import {watch, type FSWatcher} from 'chokidar';
import {orUndefined} from '../core/or-undefined.ts';
import {realPath} from '../platform/folders.ts';
import {isFolder, statOf} from './files/disk.ts';
import {isNoise} from './files/walk.ts';

// The magic numbers of 9p, as which WSL 2 mounts a Windows drive, and of WSL 1's drvfs.
const silentFileSystems = new Set([0x01_02_19_97, 0x53_46_48_46]);

/** Whether the folder must be polled, because its file system reports no save that a Windows program makes. */
export function lacksFileEvents(folder: string, statfs: (path: string) => {type: number} = statfsSync): boolean {
	return process.platform === 'linux' && silentFileSystems.has(orUndefined(() => statfs(folder).type) ?? 0);
}

// An editor's save is a few writes close together. After one save, the next waits longer, so that a burst runs once.
const settleMs = 30;
const burstMs = 300;
const burstWindowMs = 700;

function foldersFor(touched: ReadonlySet<string>): Set<string> {
	const folders = new Set<string>();
	for (const path of touched) {
		let folder = path;
		while (!isFolder(folder) && dirname(folder) !== folder) folder = dirname(folder);
		folders.add(realPath(folder));
		// Through a symlink, the write happens where the link points.
		if (folder !== path && statOf(path)) folders.add(dirname(realPath(path)));
	}
	return folders;
}

// Changes with every write, even one of the same bytes.
function stampOf(path: string): string {
	const stats = statOf(path);
	return stats?.isFile() ? `${stats.ino} ${stats.mtimeMs}` : '';
}

/**
 * Watches the folders that the last read looked at, each one level deep, and calls back once they are quiet.
 * The callback says whether it found a change; it is also called when there is none.
 */
export class ProjectWatcher {
	private readonly watchers = new Map<string, {readonly inode: number | undefined; readonly watcher: FSWatcher}>();
	private stamps = new Map<string, string>();
	private timer: NodeJS.Timeout | undefined;
	private lastSave = 0;
	private closed = false;

	constructor(
		private readonly onSettled: (paths: readonly string[]) => boolean,
		private readonly onError: (error: unknown) => void,
	) {}

	follow(touched: ReadonlySet<string>): void {
		if (this.closed) return;
		this.stamps = new Map([...touched].map((path) => [path, stampOf(path)]));
		const folders = foldersFor(touched);
		for (const [folder, {inode, watcher}] of this.watchers) {
			if (folders.has(folder) && statOf(folder)?.ino === inode) continue;
			this.watchers.delete(folder);
			void watcher.close();
		}
		for (const folder of folders) if (!this.watchers.has(folder)) this.open(folder);
	}

	private open(folder: string): void {
		const watcher = watch(folder, {
			depth: 0,
			ignoreInitial: true,
			atomic: false,
			usePolling: lacksFileEvents(folder),
			ignored: (path, stats) => path !== folder && (isNoise(path) || stats?.isSocket() === true),
		});
		watcher.on('all', () => this.notice());
		// Chokidar drops a change that comes within 50 ms of the last; its raw events miss none.
		watcher.on('raw', (_event, name) => !isNoise(name ?? '') && this.notice());
		// What was written while the watcher was starting would otherwise go unseen.
		watcher.on('ready', () => this.notice());
		watcher.on('error', this.onError);
		this.watchers.set(folder, {inode: statOf(folder)?.ino, watcher});
	}

	private notice(): void {
		if (this.closed) return;
		clearTimeout(this.timer);
		const wait = Date.now() - this.lastSave < burstWindowMs ? burstMs : settleMs;
		this.timer = setTimeout(() => {
			// An event may come late, for a save that has been read already, so the files say what was saved.
			const paths = [...this.stamps].flatMap(([path, stamp]) => (stampOf(path) === stamp ? [] : [path]));
			if (this.onSettled(paths)) this.lastSave = Date.now();
		}, wait);
	}

	async close(): Promise<void> {
		this.closed = true;
		clearTimeout(this.timer);
		await Promise.all([...this.watchers.values()].map(({watcher}) => watcher.close()));
	}
}
