import {readdirSync} from 'node:fs';
import {dirname, join, posix, resolve} from 'node:path';
import {isDeepStrictEqual} from 'node:util';
import {holdsCredential} from '../../core/credentials.ts';
import {invalidFile} from '../../core/problem.ts';
import {isContextFile, isFromParent, withoutContext, type Snapshot, type SnapshotFile} from '../../core/snapshot.ts';
import {isInside, pathFrom} from '../../platform/folders.ts';
import {changedFiles} from '../changes.ts';
import {statOf} from '../files/disk.ts';
import {isInAny, lstatOf, makeResolver, projectFolders, readLink, resolveLinks, type Route} from '../files/links.ts';
import type {Project} from '../project.ts';
import {skillFileName} from '../skills/find-skills.ts';
import {manifestPath} from '../skills/plugin.ts';
import {compareSettings, withValues, type SettingsChange} from './restore-settings.ts';
import {
	applySteps,
	isCleared,
	linkedAt,
	planLinks,
	routeAfter,
	type LinkEdits,
	type RestoreStep,
} from './restore-steps.ts';
import {readIfThere} from './write-file.ts';

/** A file that will still differ from the variant. `path` is its real path. */
export type Kept = {readonly path: string; readonly reason: 'private' | 'linked' | 'unsaved' | 'foreign'};

export type Restore = {
	readonly steps: readonly RestoreStep[];
	readonly kept: readonly Kept[];
	readonly apply: () => void;
};

/** All at a path or below it but folders. Links are not followed. */
function filesAt(path: string): string[] {
	return lstatOf(path)?.isDirectory() ? readdirSync(path).flatMap((name) => filesAt(join(path, name))) : [path];
}

/** Works out a restore from the two variants and the disk. All paths are absolute. */
class Planner {
	readonly steps: RestoreStep[] = [];
	readonly kept = new Map<string, Kept>();
	readonly folders: readonly string[];
	private readonly before = makeResolver();
	private readonly after: (path: string) => Route;
	private readonly edits: LinkEdits;
	/** The current variant's files by their real paths. Only these are stored, so only these may be overwritten. */
	private readonly live: ReadonlyMap<string, SnapshotFile>;
	private readonly removals = new Map<string, RestoreStep>();

	constructor(
		private readonly project: Project,
		private readonly target: Snapshot,
		private readonly madeAt: number,
		private readonly secrets: readonly string[],
	) {
		const {snapshot: now, options} = project;
		this.folders = projectFolders(options);
		this.live = new Map(now.files.map((file) => [this.before(this.pathOf(file)).real, file]));
		const changes = changedFiles(now, target, 'origin');
		const settings = compareSettings(now, target, secrets);
		const extra = changes.flatMap(({before, after}) => (before && !after ? [before] : []));
		const changedSettings = settings.filter(({values}) => values.length > 0);
		const wanted = changes.flatMap(({after}) => (after && !this.skipReason(after) ? [after] : []));
		const unwanted = extra.filter((file) => !this.skipReason(file) && this.wasAdded(file));
		this.edits = planLinks(project, target, madeAt, {
			wanted: [...wanted, ...changedSettings.filter(({isEmpty}) => !isEmpty)].map((file) => this.pathOf(file)),
			unwanted: [...unwanted, ...changedSettings.filter(({isEmpty}) => isEmpty)].map((file) => this.pathOf(file)),
			canReplace: (path) => filesAt(path).every((file) => this.isStored(file)),
		});
		this.after = routeAfter(this.edits);

		const places = new Set(target.files.map((file) => this.after(this.pathOf(file)).real));
		const newLinks = [...this.edits].flatMap(([link, text]) => (text === undefined ? [] : link));
		for (const [path, file] of this.live) if (isInAny(path, newLinks)) this.remove(path, file);
		for (const file of extra) this.planRemoval(file, unwanted.includes(file), places);
		this.steps.push(...this.removals.values());
		for (const [path, to] of this.edits) {
			// A path under a link that will be removed really belongs to the link's target.
			const from = this.before(dirname(path)).real === dirname(path) ? readLink(path) : undefined;
			this.steps.push({kind: 'link', path, from, to});
		}
		const changed = new Set(changes.map(({origin}) => origin));
		for (const file of target.files) if (changed.has(file.origin) || this.isRerouted(file)) this.planWrite(file);
		for (const change of settings) this.planSettings(change);
		for (const origin of target.drifted ?? []) this.keep(this.after(this.pathOf({origin})).real, 'private');
	}

	private pathOf({origin}: {readonly origin: string}): string {
		return resolve(this.project.options.root, origin);
	}

	private keep(path: string, reason: Kept['reason']): void {
		if (!this.kept.has(path)) this.kept.set(path, {path, reason});
	}

	private remove(path: string, {content}: SnapshotFile): void {
		this.removals.set(path, {kind: 'remove', path, seen: content});
	}

	private isRerouted(file: {readonly origin: string}): boolean {
		return !isDeepStrictEqual(this.before(this.pathOf(file)), this.after(this.pathOf(file)));
	}

	private isBehindLink({real, links}: Route): boolean {
		return links.length > 0 && !isInAny(real, this.folders);
	}

	/** Why a restore never touches a file, if so. */
	private skipReason(file: SnapshotFile): Kept['reason'] | undefined {
		if (isContextFile(file) && !this.target.context) return 'foreign';
		if (file.private || holdsCredential(file.content, this.secrets)) return 'private';
		const isPluginFile = file.role === 'plugin' && !/(?:^|\/)hooks\//.test(file.origin);
		const isForeign = file.link || isFromParent(file.path) || isPluginFile || file.origin.endsWith(manifestPath);
		return isForeign ? 'foreign' : undefined;
	}

	/** Whether the current variant could bring back the file at a real path. */
	private isStored(path: string): boolean {
		const file = this.live.get(path);
		return file !== undefined && !this.skipReason(file);
	}

	/**
	 * Whether a file that the target lacks was added since. One that only came along, with a script that a hook names or
	 * with a new SKILL.md or hooks.json beside it, may have been on disk all the time.
	 */
	private wasAdded({role, origin, path, hash}: SnapshotFile): boolean {
		const {project, target} = this;
		const {real, links} = this.before(this.pathOf({origin}));
		const oldLinks = target.symlinks?.map((link) => this.pathOf({origin: link.path})) ?? [];
		const newLinks = links.filter((link) => !oldLinks.includes(link));
		const isOlder = Math.max(statOf(real)?.birthtimeMs ?? 0, ...newLinks.map(linkedAt)) < this.madeAt;
		if (role !== 'skill' && isOlder && !target.files.some((file) => file.hash === hash)) return false;
		// An imported file is one of the project's own, which an import does not make ours to delete.
		if (role === 'memory') return /(?:^|\/)CLAUDE\.md$|^\.claude\/rules\//.test(origin);
		if (role === 'hook') {
			const folders = project.snapshot.hooks.flatMap(
				(hook) => /^hooks\/[^/]+\/(?=hooks\.json$)/.exec(hook.wiring.file)?.[0] ?? [],
			);
			return ['.claude/hooks/', ...folders].some((folder) => origin.startsWith(folder));
		}
		const top = project.snapshot.skills.find(({file}) => file === skillFileName);
		const isNewTop = top && !target.skills.some(({file}) => file === skillFileName);
		return role !== 'support' || !isNewTop || !path.startsWith(`${posix.dirname(top.staged)}/`);
	}

	private planRemoval(file: SnapshotFile, isAdded: boolean, places: ReadonlySet<string>): void {
		const route = this.before(this.pathOf(file));
		if (this.isRerouted(file) || places.has(route.real)) return;
		if (!isAdded) this.keep(route.real, this.skipReason(file) ?? 'foreign');
		else if (isInAny(route.real, this.folders)) this.remove(route.real, file);
		else this.keep(route.real, 'linked');
	}

	/** What will be at a real path once the links are changed. */
	private contentAt(path: string): Buffer | undefined {
		return isCleared(this.edits, path) ? undefined : readIfThere(path);
	}

	// A folder where the file belongs, or a file where one of its folders does.
	private isBlocked({real, visited}: Route): boolean {
		const staysAsFile = (path: string): boolean => this.contentAt(path) !== undefined && !this.removals.has(path);
		const isFolder = !isCleared(this.edits, real) && lstatOf(real)?.isDirectory() === true;
		if (isFolder && !filesAt(real).every((path) => this.removals.has(path))) return true;
		return visited.some((path) => path !== real && isInside(real, path) && staysAsFile(path));
	}

	private planWrite(file: SnapshotFile): void {
		const route = this.after(this.pathOf(file));
		const path = route.real;
		const there = this.contentAt(path);
		const live = isCleared(this.edits, path) ? undefined : this.live.get(path);
		const wasExecutable = live?.executable ?? (there !== undefined && ((statOf(path)?.mode ?? 0) & 0o100) !== 0);
		const mode = file.executable === wasExecutable ? undefined : file.executable ? 0o755 : 0o644;
		// A script that was only unwired is still on disk, with the variant's content.
		if (there?.equals(file.content) && (mode === undefined || !live)) return;
		if (this.steps.some((step) => step.kind === 'write' && step.path === path)) return;

		const skipReason = this.skipReason(file) ?? (live && this.skipReason(live));
		if (skipReason) this.keep(path, skipReason);
		else if (this.isBehindLink(route)) this.keep(path, 'linked');
		else if ((there && !live) || this.isBlocked(route)) this.keep(path, 'unsaved');
		else this.steps.push({kind: 'write', path, seen: live?.content, content: file.content, mode});
	}

	private planSettings(change: SettingsChange): void {
		const [from, route] = [this.before(this.pathOf(change)).real, this.after(this.pathOf(change))];
		const path = route.real;
		const seen = this.contentAt(path);
		if (change.hasCredential) this.keep(path, 'private');
		if (seen === undefined ? change.isEmpty : change.values.length === 0) return;

		// A file that takes the place of a link starts as a copy, so that the project keeps its other settings.
		const copied = seen === undefined ? readIfThere(from) : undefined;
		const content = withValues(seen ?? copied, change.values);
		if (seen?.equals(content)) return;
		if (this.isBehindLink(route)) this.keep(path, 'linked');
		else if (seen && path !== from) this.keep(path, 'unsaved');
		else if (copied && holdsCredential(copied, this.secrets)) this.keep(path, 'private');
		else this.steps.push({kind: 'write', path, seen, content, mode: copied && (statOf(from)?.mode ?? 0o600) & 0o666});
	}
}

/**
 * Plans how to restore the project's files to a variant that was created at `madeAt`. A link that differs is
 * changed itself, and no file outside the project is changed through one. `apply` changes nothing unless every file
 * and link is still as planned.
 */
export function planRestore(
	project: Project,
	variant: Snapshot,
	madeAt: number,
	secrets: readonly string[] = [],
): Restore {
	const target = variant.context?.isLate ? withoutContext(variant) : variant;
	const {root} = project.options;
	const {steps, kept, folders} = new Planner(project, target, madeAt, secrets);
	const isStale = (step: RestoreStep): boolean =>
		step.kind !== 'link' && step.seen !== undefined && readIfThere(step.path)?.equals(step.seen) !== true;
	return {
		steps,
		kept: [...kept.values()],
		apply() {
			const again = new Planner(project, target, madeAt, secrets).steps;
			const changed =
				steps.find((step, index) => isStale(step) || !isDeepStrictEqual(step, again[index])) ?? again[steps.length];
			if (changed)
				throw invalidFile(
					`${pathFrom(root, changed.path)} has changed since it was read, so nothing was restored. Check it, and try again.`,
				);
			// A folder that a link leads to stays, even when it is empty.
			const links = [...(project.snapshot.symlinks ?? []), ...(target.symlinks ?? [])];
			const isLinked = (folder: string): boolean =>
				links.some(({path}) => resolveLinks(resolve(root, path)) === folder);
			applySteps(steps, (folder) => isInAny(folder, folders) && !folders.includes(folder) && !isLinked(folder));
		},
	};
}
