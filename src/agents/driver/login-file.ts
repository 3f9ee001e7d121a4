// A login stays in the user's home. The agent reaches it through a link, and skillwatch looks only at when it expires.
import {readdirSync} from 'node:fs';
import {basename, dirname, join} from 'node:path';
import type * as z from 'zod';
import {parseJson} from '../../core/text.ts';
import {realPath} from '../../platform/folders.ts';
import {readIfThere} from '../../project/edit/write-file.ts';
import type {Command} from '../../sandbox/sandbox.ts';

/** Makes a setup's `dueTimes` from a schema that finds them in the file. */
export function dueTimesIn(file: string, schema: z.ZodType<readonly number[]>): () => readonly number[] {
	return () => {
		try {
			return schema.safeParse(parseJson(readIfThere(file)?.toString() ?? '')).data ?? [];
		} catch {
			// The agent reports a login that it cannot read.
			return [];
		}
	};
}

/** A refresh makes a lock or a temporary file beside the login, so its folder is writable. All else in there is not. */
export function loginMounts(path: string): NonNullable<Command['mounts']> {
	const file = realPath(path);
	const folder = dirname(file);
	const others = readdirSync(folder, {withFileTypes: true}).filter(
		(entry) => !entry.name.startsWith(basename(file)) && !entry.isSymbolicLink(),
	);
	const linkedFrom = realPath(dirname(path)) === folder ? [] : [dirname(path)];
	return {writable: [folder], readOnly: [...linkedFrom, ...others.map(({name}) => join(folder, name))]};
}
