import {existsSync, realpathSync} from 'node:fs';
import {dirname, isAbsolute, join, relative, sep} from 'node:path';
import {fileURLToPath} from 'node:url';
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

// Absolute, with no empty, "." or ".." part.
const normalPath = /^(?:\/(?!\.\.?(?:\/|$))[^/]+)+$/;

// Reading a project compares thousands of paths, and `relative` normalises both each time.
function areNormal(path: string, folder: string): boolean {
	return sep === '/' && normalPath.test(path) && normalPath.test(folder);
}

export function isInside(path: string, folder: string): boolean {
	if (areNormal(path, folder)) return path === folder || path.startsWith(`${folder}/`);
	const way = relative(folder, path);
	return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

export function realPath(path: string): string {
	try {
		return realpathSync.native(path);
	} catch {
		return path;
	}
}

/** With forward slashes: relative inside the folder, and absolute outside it. */
export function pathFrom(folder: string, path: string): string {
	if (areNormal(path, folder)) return isInside(path, folder) ? path.slice(folder.length + 1) : path;
	return (isInside(path, folder) ? relative(folder, path) : path).split(sep).join('/');
}
