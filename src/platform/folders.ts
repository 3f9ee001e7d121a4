import {existsSync, realpathSync} from 'node:fs';
import {dirname, isAbsolute, join, relative, sep} from 'node:path';
import {fileURLToPath} from 'node:url';
import {orUndefined} from '../core/or-undefined.ts';
import {currentEnv, fromWorkingFolder, homeFolder} from './environment.ts';

function folderFromEnv(variable: string, ...defaultInHome: readonly string[]): string {
	const folder = currentEnv()[variable] || join(homeFolder(), ...defaultInHome);
	return isAbsolute(folder) ? folder : fromWorkingFolder(folder);
}

/** Claude Code's own folder. Only `--user` writes there, and only after the user confirms. */
export function claudeFolder(): string {
	return folderFromEnv('CLAUDE_CONFIG_DIR', '.claude');
}

export function dataFolder(): string {
	return join(folderFromEnv('XDG_DATA_HOME', '.local', 'share'), 'skillwatch');
}

export function cacheFolder(): string {
	return join(folderFromEnv('XDG_CACHE_HOME', '.cache'), 'skillwatch');
}

/** Where skillwatch itself is installed, whether this runs from the bundle or from the source. */
export function packageFolder(): string {
	let folder = dirname(fileURLToPath(import.meta.url));
	while (!existsSync(join(folder, 'package.json')) && dirname(folder) !== folder) folder = dirname(folder);
	return folder;
}

// A save asks this of every file, and `relative` is slow.
function isPlainlyInside(path: string, folder: string): boolean {
	return (
		path.startsWith(folder) && path[folder.length] === sep && !/[\\/]\.{0,2}(?:[\\/]|$)/.test(path.slice(folder.length))
	);
}

export function isInside(path: string, folder: string): boolean {
	if (isPlainlyInside(path, folder)) return true;
	const way = relative(folder, path);
	return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

export function realPath(path: string): string {
	return orUndefined(() => realpathSync.native(path)) ?? path;
}

/** With forward slashes: relative inside the folder, and absolute outside it. */
export function pathFrom(folder: string, path: string): string {
	if (isPlainlyInside(path, folder)) return path.slice(folder.length + 1).replaceAll(sep, '/');
	return (isInside(path, folder) ? relative(folder, path) : path).replaceAll(sep, '/');
}
