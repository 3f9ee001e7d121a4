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

/** The program and the first arguments for a value of `$EDITOR`, such as `code --wait`. The files to open follow them. */
export function editorCommand(editor: string, platform = process.platform): [string, ...string[]] {
	if (platform !== 'win32') return ['/bin/sh', '-c', `${editor} "$@"`, 'sh'];
	// cmd.exe would expand "%" and "&" in the name of a file, so no shell splits the words.
	const words = (editor.match(/(?:"[^"]*"|'[^']*'(?!\S)|\S)+/g) ?? []).map((word) =>
		word.replace(/^'(.*)'$/, '$1').replaceAll('"', ''),
	);
	// A path with spaces is often given without quotes.
	const last = words.findIndex((_, index) => executableAt(words.slice(0, index + 1).join(' ')) !== undefined);
	const length = Math.max(last, 0) + 1;
	return [words.slice(0, length).join(' '), ...words.slice(length)];
}
