import {mkdtempSync, rmSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';

/** One cache folder for a whole test run, so that the proof of reuse is made once rather than in every test. */
export function setup(): () => void {
	const folder = mkdtempSync(join(tmpdir(), 'skillwatch-test-cache-'));
	process.env.SKILLWATCH_TEST_CACHE = folder;
	return () => rmSync(folder, {recursive: true, force: true});
}
