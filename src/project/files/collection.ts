import {posix} from 'node:path';
import {hashOf} from '../../core/hash.ts';
import type {FileEntry, SnapshotFile} from '../../core/snapshot.ts';
import {isFolder, statOf, type Disk, type Loaded} from './disk.ts';
import {pathFrom} from '../../platform/folders.ts';
import {walk} from './walk.ts';

type Role = FileEntry['role'];

// What a folder holds about its tests stays out, or a model that reads files could find the answers.
const testFiles = /^(?:cases|evals|skillwatch\.ya?ml)$/;

/** The files of a snapshot, as they are gathered. The first to claim a place in the sandbox keeps it. */
export class Collection {
	private readonly files = new Map<string, SnapshotFile>();

	constructor(
		readonly disk: Disk,
		private readonly caseFiles: ReadonlySet<string> = new Set(),
	) {}

	add(source: string, path: string, role: Role, loaded: Loaded | undefined = this.disk.load(source)): string[] {
		if (!loaded) return [];
		const {content, hash, executable} = loaded;
		if (!this.files.has(path))
			this.files.set(path, {path, origin: this.disk.name(source), role, content, hash, executable});
		return [path];
	}

	/** Adds a folder, or a single file, and returns the places that were filled. */
	addTree(source: string, path: string, role: Role, skip: (path: string) => boolean = () => false): string[] {
		if (!isFolder(source)) return this.add(source, path, role);
		const passOver = (found: string): boolean =>
			skip(found) || this.caseFiles.has(found) || testFiles.test(pathFrom(source, found));
		return walk(this.disk, source, passOver).flatMap((found) => {
			const place = posix.join(path, pathFrom(source, found.path));
			return found.linked ? this.link(found.path, place, role) : this.add(found.path, place, role);
		});
	}

	private link(source: string, path: string, role: Role): string[] {
		const stats = statOf(source);
		const hash = hashOf('link', stats?.isFile() ? [stats.size, stats.mtimeMs] : null);
		if (!this.files.has(path)) {
			const origin = this.disk.name(source);
			this.files.set(path, {path, origin, role, hash, executable: false, link: source, content: Buffer.alloc(0)});
			this.disk.leaveOut(source, 'large or private: linked, not copied');
		}
		return [path];
	}

	all(): SnapshotFile[] {
		return [...this.files.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
	}
}
