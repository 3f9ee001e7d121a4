import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {messageOf} from '../core/problem.ts';
import {pathFrom} from '../platform/folders.ts';
import {restrictToOwner} from './permissions.ts';
import {purgeStore, type PrivateData} from './purge.ts';
import {checkFormat, writableStores} from './store-folder.ts';

/** Makes a project's existing stores private to their owner, and removes private files and credentials from them. */
export function protectStores(root: string, data: PrivateData, warn: (message: string) => void): void {
	for (const folder of writableStores(root)) {
		const name = pathFrom(root, folder);
		const attempt = (work: () => void, failure: string): boolean => {
			try {
				work();
				return true;
			} catch (error) {
				warn(`${name} ${failure} (${messageOf(error)}). Check its owner and the free space, or delete it.`);
				return false;
			}
		};
		if (!attempt(() => checkFormat(folder), 'was not checked for secrets')) continue;
		// A folder without the format file may hold something else.
		const withContents = existsSync(join(folder, 'format.json'));
		attempt(() => restrictToOwner(folder, {withContents}), 'could not be made private');
		attempt(
			() =>
				purgeStore({root, folder, ...data}, (names) =>
					warn(
						`Removed private data from ${name}. If that folder was cached or shared, delete the copies and rotate the secrets in: ${names.join(', ')}.`,
					),
				),
			'could not be cleared of secrets',
		);
	}
}
