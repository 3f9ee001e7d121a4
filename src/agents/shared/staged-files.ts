import {basename, join} from 'node:path';
import {hashBytes, hashOf} from '../../core/hash.ts';
import type {StagedFile, Staging} from '../../core/staging.ts';
import {packageFolder, realPath} from '../../platform/folders.ts';
import {readIfThere} from '../../project/edit/write-file.ts';

export function generatedFile(path: string, text: string | Buffer): StagedFile {
	const content = Buffer.from(text);
	return {path, hash: hashBytes(content), executable: false, read: () => content};
}

/** A link to one of the user's files, which is never read here. */
export function linkedFile(path: string, target: string): StagedFile {
	return {...generatedFile(path, ''), hash: hashOf(target), link: realPath(target)};
}

export function generatedJson(path: string, value: unknown): StagedFile {
	return generatedFile(path, JSON.stringify(value, null, 2));
}

/** Files with no hook, plugin or memory among them. */
export function plainStaging(id: string, files: readonly StagedFile[], skills: Staging['skills'] = []): Staging {
	const noHooks = {hooks: [], invalidHooks: [], hookKey: '', stateless: true};
	return {...noHooks, id, files, skills, plugins: [], startKey: '', withMemory: false};
}

// A preset's script is rebuilt with every release. Change its value here only when the text that it prints changes.
const scriptVersions: Readonly<Record<string, string>> = {
	'rules.cjs': 'f28ec832f59a87e9e840e13d',
	'llm-eval.cjs': '04289c432e7d66597ac93f9d',
};

let versionsByHash: ReadonlyMap<string, string> | undefined;

function readShippedScripts(): Map<string, string> {
	return new Map(
		Object.entries(scriptVersions).flatMap(([name, version]) => {
			const script = readIfThere(join(packageFolder(), 'hooks', basename(name, '.cjs'), name));
			return script ? [[hashBytes(script), version] as const] : [];
		}),
	);
}

/** A shipped script counts by its version, so that an upgrade keeps its stored shots. */
export function filesKey(files: readonly Pick<StagedFile, 'path' | 'hash' | 'executable'>[]): string {
	const versions = (versionsByHash ??= readShippedScripts());
	return hashOf(files.map(({path, hash, executable}) => [path, versions.get(hash) ?? hash, executable]));
}
