import {watch, type FSWatcher} from 'node:fs';
import {join} from 'node:path';
import {orUndefined} from '../../core/or-undefined.ts';
import {isFolder} from '../files/disk.ts';
import {git} from './refs.ts';
import {findTop} from './status.ts';

// A commit or a rebase is many writes.
const settleMs = 200;

function openWatcher(top: string, onChange: () => void): FSWatcher | undefined {
	// In a worktree or a submodule, .git is a file.
	const folder = isFolder(join(top, '.git')) ? join(top, '.git') : git(top, ['rev-parse', '--absolute-git-dir']);
	if (folder === undefined) return undefined;
	return orUndefined(() => watch(folder, {persistent: false}, onChange).on('error', () => {}));
}

/** Calls back when HEAD may have moved, if the repository can be watched. Returns how to stop. */
export function watchGitFolder(root: string, onSettled: () => void): () => void {
	const top = findTop(root);
	let timer: NodeJS.Timeout | undefined;
	const onChange = (): void => {
		clearTimeout(timer);
		timer = setTimeout(onSettled, settleMs).unref();
	};
	const watcher = top === undefined ? undefined : openWatcher(top, onChange);
	return () => {
		clearTimeout(timer);
		watcher?.close();
	};
}
