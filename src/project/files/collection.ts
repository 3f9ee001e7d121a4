import {posix} from 'node:path';
import {inFormat1Order} from '../../core/format-1.ts';
import {hashOf} from '../../core/hash.ts';
import {memoize} from '../../core/memo.ts';
import type {FileEntry, SnapshotFile} from '../../core/snapshot.ts';
import {pathFrom} from '../../platform/folders.ts';
import {toLogicalPath} from '../claude-settings.ts';
import {isFolder, statOf, type Disk, type Loaded} from './disk.ts';
import {makeWalker, type Skip} from './walk.ts';

type Role = FileEntry['role'];

// Test files are excluded, or a model that reads files could find the answers.
const testFiles = /^(?:cases|evals|skillwatch\.ya?ml)$/;

/** Collects the files of a snapshot. The first file added at a path keeps it. */
export class Collection {
	private readonly files = new Map<string, SnapshotFile>();
	// Many plugins may share one folder, and each gets its files.
	private readonly walkerOf = memoize((folder) => makeWalker(this.disk, folder));
	private readonly load = memoize((source) => this.disk.load(source));

	constructor(
		readonly disk: Disk,
		private readonly caseFiles: ReadonlySet<string> = new Set(),
		/** Without trees only the skills' own files are read, which is enough to know their names. */
		private readonly withTrees = true,
	) {}

	add(source: string, path: string, role: Role, loaded: Loaded | undefined = this.load(source)): string[] {
		if (!loaded) return [];
		const {content, hash, executable} = loaded;
		if (!this.files.has(path))
			this.files.set(path, {path, origin: this.disk.name(source), role, content, hash, executable});
		return [path];
	}

	/** Adds a folder, or a single file, and returns the paths that were added. */
	addTree(source: string, path: string, role: Role, skip?: Skip): string[] {
		return this.withTrees ? this.addEach(source, (name) => posix.join(path, name), role, skip) : [];
	}

	/** Adds a folder or a file that a hook must find at this path relative to the project. */
	addForHook(source: string, projectPath: string): string[] {
		return this.addEach(source, (name) => toLogicalPath(posix.join(projectPath, name)), 'hook');
	}

	private addEach(source: string, pathOf: (name: string) => string, role: Role, skip?: Skip): string[] {
		if (!isFolder(source)) return this.add(source, pathOf(''), role);
		const isExcluded = (found: string): boolean =>
			skip?.(found) || this.caseFiles.has(found) || testFiles.test(pathFrom(source, found));
		return this.walkerOf(source)(isExcluded).flatMap((found) => {
			const path = pathOf(pathFrom(source, found.path));
			return found.linked ? this.link(found.path, path, role) : this.add(found.path, path, role);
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
		return inFormat1Order([...this.files.values()]);
	}
}
