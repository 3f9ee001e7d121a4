import {resolve} from 'node:path';
import {holdsCredential, holdsPlaceholder, maskCredentials} from '../core/credentials.ts';
import {hashBytes} from '../core/hash.ts';
import {unique} from '../core/lists.ts';
import {
	manifestSchema,
	toManifest,
	type FileEntry,
	type Manifest,
	type Snapshot,
	type SnapshotFile,
} from '../core/snapshot.ts';
import {parseJson} from '../core/text.ts';
import {Disk} from '../project/files/disk.ts';
import {manifestPath} from '../project/skills/plugin.ts';
import {fromFormat1Path, toFormat1Path} from '../core/format-1.ts';
import {mapPaths} from '../core/variant-paths.ts';

const frontmatter = /^\uFEFF?---[^]*?\n---[^\n]*\n?/;

export function parseManifest(content: Buffer | undefined): Manifest | undefined {
	const stored = manifestSchema.safeParse(parseJson(content?.toString() ?? '')).data;
	return stored && mapPaths(stored, fromFormat1Path);
}

export function serializeManifest(manifest: Manifest): string {
	return JSON.stringify(mapPaths(manifest, toFormat1Path));
}

// The listing is made from a skill's frontmatter. A plugin's manifest is generated, so no file on disk can replace it.
function excerptOf({role, path}: FileEntry, content: Buffer): string | undefined {
	if (role === 'skill') return frontmatter.exec(content.toString())?.[0];
	return path.endsWith(manifestPath) ? content.toString() : undefined;
}

/** A manifest as it may be stored: files that hold a credential are marked private, and other mentions are masked. */
export function withoutCredentials(
	manifest: Manifest,
	contentOf: (file: FileEntry) => Buffer | undefined,
	secrets: readonly string[],
): Manifest {
	const files = manifest.files.map((file): FileEntry => {
		const content = file.link || file.private ? undefined : contentOf(file);
		return content && holdsCredential(content, secrets)
			? {...file, private: 'credential', excerpt: excerptOf(file, content)}
			: file;
	});
	return maskCredentials({...manifest, files}, secrets);
}

/** A private file with its current content and hash, so that shots of other content are never reused. */
export function readPrivateFile(file: FileEntry, root: string): SnapshotFile | undefined {
	const {excerpt} = file;
	const isGenerated = file.path.endsWith(manifestPath);
	const today = isGenerated ? undefined : new Disk(root).load(resolve(root, file.origin));
	if (today?.hash === file.hash) return {...file, content: today.content};
	if (excerpt === undefined) return today && {...file, ...today};
	const content = Buffer.from(excerpt + (today?.content.toString().replace(frontmatter, '') ?? ''));
	return {...file, content, hash: hashBytes(content)};
}

/** A warning for a variant that could not be loaded exactly as it was. */
export function describeDrift(label: string, snapshot: Snapshot): string | undefined {
	const names = unique(snapshot.drifted ?? []);
	const parts = [
		...(names.length > 0
			? [`${label} uses ${names.join(', ')} as on disk today, because private files are not stored.`]
			: []),
		...(holdsPlaceholder(toManifest(snapshot))
			? [`${label} has a placeholder for a credential that is no longer set. Set it again to measure ${label} exactly.`]
			: []),
	];
	return parts.length > 0 ? parts.join(' ') : undefined;
}
