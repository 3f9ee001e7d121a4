import {watchGitFolder} from '../project/git-watcher.ts';
import {followRef} from './arms.ts';
import type {WatchLoop} from './loop.ts';

/** A commit changes no watched file, so without this the baseline would only follow it at the next save. */
export function followCommits(loop: WatchLoop): void {
	const {session} = loop;
	if (session.settings.user) return;
	session.onClose(watchGitFolder(session.root, () => !session.closed && loop.attempt(() => followRef(loop))));
}
