import {copyFileSync, statSync, symlinkSync} from 'node:fs';
import {dirname, resolve} from 'node:path';
import {codeOf} from '../core/problem.ts';

type Options = {
	/** Whether a copy of a file may take the place of a link that cannot be made. */
	readonly mayCopy: boolean;
	readonly platform?: NodeJS.Platform;
	readonly symlink?: typeof symlinkSync;
};

/** On Windows a symlink needs Developer Mode. A junction does not, but links only folders. */
export function createLink(target: string, path: string, options: Options): void {
	const {mayCopy, platform = process.platform, symlink = symlinkSync} = options;
	try {
		symlink(target, path);
	} catch (error) {
		if (platform !== 'win32' || codeOf(error) !== 'EPERM') throw error;
		const source = resolve(dirname(path), target);
		if (statSync(source, {throwIfNoEntry: false})?.isFile() !== true) symlink(source, path, 'junction');
		else if (mayCopy) copyFileSync(source, path);
		else
			throw new Error('a link to a file needs Developer Mode, which you can turn on in the Windows settings', {
				cause: error,
			});
	}
}
