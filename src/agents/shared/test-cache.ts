import {mkdirSync} from 'node:fs';
import {join} from 'node:path';
import * as z from 'zod';
import {hashOf} from '../../core/hash.ts';
import {parseJson} from '../../core/text.ts';
import {cacheFolder, realPath} from '../../platform/folders.ts';
import {replaceAtomically} from '../../platform/write-files.ts';
import {readIfThere} from '../../project/edit/write-file.ts';
import {statOf} from '../../project/files/disk.ts';

export const proofSchema = z.object({holds: z.boolean(), reason: z.string().optional()});

/** The result of a free test of an agent against the loopback recorder. */
export type Proof = z.infer<typeof proofSchema>;

/** `inputs` is all else that the result depends on, such as a number that changes with the test itself. */
export type TestName = {
	readonly kind: string;
	readonly binary: {readonly path: string; readonly version: string};
	readonly inputs: unknown;
};

// A wrapper script may report the same version and behave otherwise, so the file itself is part of the name.
function resultPath({kind, binary: {path, version}, inputs}: TestName): string {
	const stats = statOf(path);
	const hash = hashOf(realPath(path), stats?.size, stats?.mtimeMs, inputs);
	return join(cacheFolder(), `${kind}-${version.replaceAll(/[^\w.]/g, '')}-${hash}.json`);
}

export function loadResult<T>(name: TestName, schema: z.ZodType<T>): T | undefined {
	return schema.safeParse(parseJson(readIfThere(resultPath(name))?.toString() ?? '')).data;
}

export function saveResult(name: TestName, result: unknown): void {
	try {
		mkdirSync(cacheFolder(), {recursive: true});
		replaceAtomically(resultPath(name), JSON.stringify(result));
	} catch {
		// Without a cache folder the test runs again next time.
	}
}

/** The saved result of a test, or else that of running it now. */
export async function cachedResult<T>(name: TestName, schema: z.ZodType<T>, test: () => Promise<T>): Promise<T> {
	const known = loadResult(name, schema);
	if (known !== undefined) return known;
	const result = await test();
	saveResult(name, result);
	return result;
}
