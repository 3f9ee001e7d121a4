import {hashOf} from '../core/hash.ts';
import {UserError} from '../core/problem.ts';
import type {Snapshot} from '../core/snapshot.ts';
import {localKeys, mayDiffer, readWithLocalFiles} from '../project/git-overlay.ts';
import {checkOut} from '../project/git-snapshot.ts';
import type {GitStatus} from '../project/git-status.ts';
import type {Project} from '../project/project.ts';
import type {Store} from '../store/store.ts';
import {readCopy} from './find-variant.ts';

function readCommit(project: Project, status: GitStatus): Snapshot {
	const {options} = project;
	const checkout = checkOut(options.root, status.head);
	if (!checkout) throw new UserError(`The commit ${status.head} could not be read.`, {code: 'NOT_FOUND'});
	try {
		return readWithLocalFiles(status, project, checkout, () => readCopy(options, checkout.folder).snapshot);
	} finally {
		checkout.remove();
	}
}

/**
 * The skills and hooks of the commit that `status` is against, with today's local files. A commit is checked out once at
 * most, and never if it was seen while the files were equal to it.
 */
export function commitSnapshot(store: Store, project: Project, status: GitStatus): Snapshot {
	const {options, snapshot: files} = project;
	// The first part keeps out the commits that were read without their context.
	const key = hashOf('context', status.head, options.hookFiles, options.hooks, localKeys(status, options.root, files));
	const known = store.commitId(key);
	if (known === files.id) return files;
	// The store lacks the commit's own private files, such as its .mcp.json, once they have changed on disk.
	const stored = (): Snapshot | undefined => [store.tryLoad(known)].find((one) => !one?.drifted?.length);
	const snapshot = mayDiffer(status, project) ? (stored() ?? readCommit(project, status)) : files;
	store.keepCommit(key, snapshot);
	return snapshot.id === files.id ? files : snapshot;
}
