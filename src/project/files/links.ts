import {lstatSync, readlinkSync, type Stats} from 'node:fs';
import {basename, dirname, isAbsolute, join, parse, resolve, sep} from 'node:path';
import {memoize} from '../../core/memo.ts';
import {orUndefined} from '../../core/or-undefined.ts';
import type {Symlink} from '../../core/snapshot.ts';
import {fromWorkingFolder, homeFolder} from '../../platform/environment.ts';
import {claudeFolder, isInside, pathFrom, realPath} from '../../platform/folders.ts';

export type Route = {
	/** Where the path ends. Nothing needs to exist there. */
	readonly real: string;
	/** Each folder, link and file on the way, in order. None has a link among its parents. */
	readonly visited: readonly string[];
	readonly links: readonly string[];
};

/** A project's folder, and whether `--user` makes the personal skills its own. */
export type Place = {readonly root: string; readonly user: boolean};

// As on Linux, so that a loop ends.
const maxLinks = 40;

export function lstatOf(path: string): Stats | undefined {
	return orUndefined(() => lstatSync(path, {throwIfNoEntry: false}));
}

/** The text of the symlink at a path, if there is one. */
export function readLink(path: string): string | undefined {
	return lstatOf(path)?.isSymbolicLink() ? orUndefined(() => readlinkSync(path)) : undefined;
}

/** Returns a function that resolves absolute paths through the links that `read` reports. It asks once for each place. */
export function makeResolver(read = readLink): (path: string) => Route {
	const step = (route: Route, name: string): Route => {
		const path = join(route.real, name);
		const visited = [...route.visited, path];
		const target = route.links.length < maxLinks ? read(path) : undefined;
		if (target === undefined) return {real: path, visited, links: route.links};
		const {root} = parse(target);
		const start: Route = {real: isAbsolute(target) ? root : route.real, visited, links: [...route.links, path]};
		return target.slice(root.length).split(sep).filter(Boolean).reduce(step, start);
	};
	const follow = memoize((path): Route =>
		dirname(path) === path ? {real: path, visited: [], links: []} : step(follow(dirname(path)), basename(path)),
	);
	return follow;
}

/** Like `realpath`, but also for a dangling link and for a file that is still to be written. */
export function resolveLinks(path: string): string {
	return makeResolver()(fromWorkingFolder(path)).real;
}

/** The folder that holds the skills and hook settings: the project's `.claude`, or with `--user` Claude Code's own. */
export function claudeHome({root, user}: Place): string {
	return user ? claudeFolder() : join(root, '.claude');
}

/** The folders that count as the project. With `--user`, Claude Code's own folder is one. */
export function projectFolders({root, user}: Place): string[] {
	return user ? [root, realPath(claudeFolder())] : [root];
}

export function isInAny(path: string, folders: readonly string[]): boolean {
	return folders.some((folder) => isInside(path, folder));
}

/** The project's symlinks on the way to these paths. */
export function findSymlinks(options: Place, paths: readonly string[]): Symlink[] {
	const follow = makeResolver();
	const folders = projectFolders(options);
	return [...new Set(paths.flatMap((path) => follow(path).links))].sort().flatMap((path) => {
		const target = isInAny(path, folders) ? readLink(path) : undefined;
		return target === undefined ? [] : [{path: pathFrom(options.root, path), target}];
	});
}

/** A path as a user writes it, in which `~/` is the home folder. */
export function resolveWritten(folder: string, name: string): string {
	return /^~[/\\]/.test(name) ? join(homeFolder(), name.slice(2)) : resolve(folder, name);
}
