import {watch} from 'node:fs';
import {orUndefined} from '../../core/or-undefined.ts';
import {findTop, gitFolderOf} from './status.ts';

// A commit or a rebase is many writes.
const settleMs = 200;

/** Calls back when HEAD may have moved, if the repository can be watched. Returns how to stop. */
export function watchGitFolder(root: string, onSettled: () => void): () => void {
	const top = findTop(root);
	let timer: NodeJS.Timeout | undefined;
	const onChange = (): void => {
		clearTimeout(timer);
		timer = setTimeout(onSettled, settleMs).unref();
	};
	const watcher = top ? orUndefined(() => watch(gitFolderOf(top), {persistent: false}, onChange)) : undefined;
	watcher?.on('error', () => {});
	return () => {
		clearTimeout(timer);
		watcher?.close();
	};
}
