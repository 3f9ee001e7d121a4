import {resolve} from 'node:path';
import {holdsCredential, holdsPlaceholder, maskCredentials, unmaskCredentials} from '../core/credentials.ts';
import {fromFormat1Path, toFormat1Path} from '../core/format-1.ts';
import {hashBytes} from '../core/hash.ts';
import {unique} from '../core/lists.ts';
import {memoize} from '../core/memo.ts';
import {
	manifestSchema,
	mapPaths,
	originsKey,
	toManifest,
	type FileEntry,
	type Manifest,
	type Snapshot,
	type SnapshotFile,
} from '../core/snapshot.ts';
import {parseJson, present} from '../core/text.ts';
import {Disk} from '../project/files/disk.ts';
import {manifestPath} from '../project/skills/plugin.ts';
import {StoreFolder} from './store-folder.ts';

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
	contentOf: (hash: string) => Buffer | undefined,
	secrets: readonly string[],
): Manifest {
	const leaks = memoize((hash) => holdsCredential(contentOf(hash) ?? '', secrets));
	const files = manifest.files.map((file): FileEntry => {
		const content = !file.link && !file.private && leaks(file.hash) && contentOf(file.hash);
		return content ? {...file, private: 'credential', excerpt: excerptOf(file, content)} : file;
	});
	return maskCredentials({...manifest, files}, secrets);
}

/** A private file with its current content and hash, so that shots of other content are never reused. */
function readPrivateFile(file: FileEntry, root: string): SnapshotFile | undefined {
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
	const drift = `${label} uses ${names.join(', ')} as on disk today, because private files are not stored.`;
	const masked = `${label} has a placeholder for a credential that is no longer set. Set it again to measure ${label} exactly.`;
	return present(names.length > 0 && drift, holdsPlaceholder(toManifest(snapshot)) && masked).join(' ') || undefined;
}

/** The manifests and files of variants. Private files and credentials are never written. */
export class VariantFiles {
	/** The private files that this process has seen, by hash. They stay in memory. */
	private readonly privateContents = new Map<string, Buffer>();

	constructor(
		private readonly folder: StoreFolder,
		private readonly root: string,
	) {}

	write(snapshot: Snapshot, secrets: readonly string[]): void {
		const name = `${snapshot.id}.json`;
		const contents = new Map(snapshot.files.filter(({link}) => !link).map((file) => [file.hash, file.content]));
		const current = withoutCredentials(toManifest(snapshot), (hash) => contents.get(hash), secrets);
		const stored = parseManifest(this.folder.readBlob(name));

		const addsLinks = stored && !stored.symlinks && current.symlinks && originsKey(stored) === originsKey(current);
		const linked = addsLinks ? {...stored, symlinks: current.symlinks} : (stored ?? current);
		const manifest =
			!linked.context && current.context ? {...linked, context: {...current.context, isLate: true}} : linked;
		// The manifest goes first, or a purge in another process would remove the blobs as unused.
		if (manifest !== stored) this.folder.writeBlob(name, Buffer.from(serializeManifest(manifest)));

		const storable = [manifest, current].map(
			({files}) => new Set(files.filter((file) => !file.private).map((file) => file.hash)),
		);
		for (const [hash, content] of contents) {
			if (!storable.every((hashes) => hashes.has(hash))) this.privateContents.set(hash, content);
			else if (!this.folder.hasBlob(hash)) this.folder.writeBlob(hash, content);
		}
	}

	/** Undefined if its manifest, or a file that is not private, is missing or damaged. */
	read(id: string, secrets: readonly string[]): Snapshot | undefined {
		const stored = parseManifest(this.folder.readBlob(`${id}.json`));
		if (!stored) return undefined;
		const manifest = unmaskCredentials(stored, secrets);
		const contentOf = memoize((hash) => this.contentOf(hash));
		const files: SnapshotFile[] = [];
		const drifted: string[] = [];
		for (const file of manifest.files) {
			const content = file.link ? Buffer.alloc(0) : contentOf(file.hash);
			if (!content && !file.private) return undefined;
			const today = content ? {...file, content} : readPrivateFile(file, this.root);
			if (today?.hash !== file.hash) drifted.push(file.origin);
			if (today) files.push(today);
		}
		return {...manifest, id, files, drifted};
	}

	private contentOf(hash: string): Buffer | undefined {
		const content = this.privateContents.get(hash) ?? this.folder.readBlob(hash);
		return content && hashBytes(content) === hash ? content : undefined;
	}
}
