import {unmaskCredentials} from '../core/credentials.ts';
import {hashBytes} from '../core/hash.ts';
import {originsKey, toManifest, type Snapshot, type SnapshotFile} from '../core/snapshot.ts';
import type {Blobs} from './blobs.ts';
import {serializeManifest, parseManifest, readPrivateFile, withoutCredentials} from './stored-variant.ts';

/** The manifests and files of variants. Private files and credentials are never written. */
export class VariantFiles {
	/** The private files that this process has seen, by hash. They stay in memory. */
	private readonly privateContents = new Map<string, Buffer>();
	/** Contents known to hold no credential, so that a save searches only the files that changed. */
	private readonly cleanHashes = new Set<string>();
	/** The list of credentials that `cleanHashes` holds for. */
	private checkedFor: readonly string[] | undefined;

	constructor(
		private readonly blobs: Blobs,
		private readonly root: string,
	) {}

	has(id: string): boolean {
		return this.blobs.has(`${id}.json`);
	}

	write(snapshot: Snapshot, secrets: readonly string[]): void {
		if (secrets !== this.checkedFor) this.cleanHashes.clear();
		this.checkedFor = secrets;
		const name = `${snapshot.id}.json`;
		const unchecked = snapshot.files.filter((file) => !this.cleanHashes.has(file.hash));
		const contents = new Map(unchecked.map((file) => [file.hash, file.content]));
		const current = withoutCredentials(toManifest(snapshot), (file) => contents.get(file.hash), secrets);
		for (const file of current.files) if (!file.private) this.cleanHashes.add(file.hash);
		const stored = parseManifest(this.blobs.get(name));

		const addsLinks = stored && !stored.symlinks && current.symlinks && originsKey(stored) === originsKey(current);
		const linked = addsLinks ? {...stored, symlinks: current.symlinks} : (stored ?? current);
		const manifest =
			!linked.context && current.context ? {...linked, context: {...current.context, isLate: true}} : linked;
		// The manifest goes first, or a purge in another process would remove the blobs as unused.
		if (manifest !== stored) this.blobs.replace(name, Buffer.from(serializeManifest(manifest)));

		const storable = [manifest, current].map(
			({files}) => new Set(files.filter((file) => !file.private).map((file) => file.hash)),
		);
		for (const file of snapshot.files.filter(({link}) => !link)) {
			if (storable.every((hashes) => hashes.has(file.hash))) this.blobs.put(file.hash, file.content);
			else this.privateContents.set(file.hash, file.content);
		}
	}

	/** Undefined if its manifest, or a file that is not private, is missing or damaged. */
	read(id: string, secrets: readonly string[]): Snapshot | undefined {
		const stored = parseManifest(this.blobs.get(`${id}.json`));
		if (!stored) return undefined;
		const manifest = unmaskCredentials(stored, secrets);
		const files: SnapshotFile[] = [];
		const drifted: string[] = [];
		for (const file of manifest.files) {
			const content = file.link ? Buffer.alloc(0) : this.contentOf(file.hash);
			if (content) {
				files.push({...file, content});
				continue;
			}
			if (!file.private) return undefined;
			const today = readPrivateFile(file, this.root);
			if (today?.hash !== file.hash) drifted.push(file.origin);
			if (today) files.push(today);
		}
		return {...manifest, id, files, drifted};
	}

	private contentOf(hash: string): Buffer | undefined {
		const content = this.privateContents.get(hash) ?? this.blobs.get(hash);
		return content && hashBytes(content) === hash ? content : undefined;
	}
}
