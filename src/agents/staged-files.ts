import {basename} from 'node:path';
import {hashBytes, hashOf} from '../core/hash.ts';
import type {StagedFile} from '../core/staging.ts';
import {presetHooks} from '../project/hooks/find-hook.ts';

export function generatedJson(path: string, value: unknown): StagedFile {
	const content = Buffer.from(JSON.stringify(value, null, 2));
	return {path, hash: hashBytes(content), executable: false, read: () => content};
}

// A preset's script is rebuilt with every release. Change its value here only when the text that it prints changes.
const scriptVersions: Readonly<Record<string, string>> = {
	'rules.cjs': 'f28ec832f59a87e9e840e13d',
	'llm-eval.cjs': '04289c432e7d66597ac93f9d',
};

/** The value used for a shipped script in fingerprints, so that an upgrade keeps its stored shots. */
function scriptVersion(hash: string): string | undefined {
	const shipped = presetHooks().files.find((file) => file.hash === hash);
	return shipped && scriptVersions[basename(shipped.path)];
}

export function filesKey(files: readonly Pick<StagedFile, 'path' | 'hash' | 'executable'>[]): string {
	return hashOf(files.map(({path, hash, executable}) => [path, scriptVersion(hash) ?? hash, executable]));
}
