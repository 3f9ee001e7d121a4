import {delimiter, dirname} from 'node:path';
import which from 'which';
import {currentEnv, fromWorkingFolder} from './environment.ts';

// Windows ignores the case of a variable's name, but a copy of its environment does not.
function readVariable(name: string): string | undefined {
	const env = currentEnv();
	return (
		env[name] ?? Object.entries(env).find(([key]) => process.platform === 'win32' && key.toUpperCase() === name)?.[1]
	);
}

/** The program at a path, if it can be run. On Windows the path may leave out an extension from PATHEXT, such as `.cmd`. */
export function executableAt(path: string): string | undefined {
	return which.sync(fromWorkingFolder(path), {nothrow: true, pathExt: readVariable('PATHEXT')}) ?? undefined;
}

/** Every program of this name on PATH, in order. Each folder is tried alone, or Windows would search the working folder first. */
export function findOnPath(name: string): string[] {
	const folders = (readVariable('PATH') ?? '').split(delimiter).filter(Boolean);
	return folders.flatMap((folder) => executableAt(fromWorkingFolder(folder.replace(/^"(.*)"$/, '$1'), name)) ?? []);
}

export function isPackageBin(folder: string): boolean {
	return /node_modules[\\/]\.bin[\\/]?$/.test(folder);
}

/** For skillwatch's own tools. npm puts a project's bin folders first on PATH, and a copy there is not the user's. */
export function findTools(name: string): string[] {
	return findOnPath(name).filter((path) => !isPackageBin(dirname(path)));
}
