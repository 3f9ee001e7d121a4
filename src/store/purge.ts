import {chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeSync} from 'node:fs';
import {join} from 'node:path';
import * as z from 'zod';
import {encodingsOf, holdsCredential, maskCredentials} from '../core/credentials.ts';
import {hashOf} from '../core/hash.ts';
import {unique} from '../core/lists.ts';
import {codeOf, messageOf} from '../core/problem.ts';
import {probeSchema} from '../core/runner.ts';
import type {FileEntry, Manifest} from '../core/snapshot.ts';
import {parseJson} from '../core/text.ts';
import {withOpenFile} from '../platform/files.ts';
import {pathFrom, realPath} from '../platform/folders.ts';
import {readIfThere} from '../project/edit/write-file.ts';
import {findIgnored} from '../project/files/ignored-files.ts';
import {lstatOf} from '../project/files/links.ts';
import {markPrivateFiles, pathsToCheck} from '../project/files/private-files.ts';
import {planShotEdits, Redactor} from './redactor.ts';
import {checkFormat, writableStores, writeAtomically} from './store-folder.ts';
import {parseManifest, serializeManifest, withoutCredentials} from './stored-variant.ts';

const stateSchema = z.object({
	/** A short hash of the credentials, and of which of `paths` git ignored, at the last check. */
	key: z.string(),
	/** A short hash of the private values that the shots were last redacted for. */
	shotsKey: z.string().optional(),
	paths: z.array(z.string()),
	/** The blobs that were checked. */
	checked: z.array(z.string()),
	/** What is being removed, kept until the user has been told. */
	unreported: z.array(z.string()),
});

type State = z.infer<typeof stateSchema>;
/** `secrets` are the credentials in use, and `privateValues` the secrets in the project's private files. */
type PrivateData = {readonly secrets: readonly string[]; readonly privateValues: readonly string[]};
type Scope = PrivateData & {readonly root: string; readonly folder: string};

/** By the names of their blobs. A damaged one is undefined. */
type Manifests = ReadonlyMap<string, Manifest | undefined>;

type PurgePlan = {
	/** Manifests and probes with their new content. */
	readonly rewrites: ReadonlyMap<string, string>;
	readonly removals: readonly string[];
	/** What was removed, named for the user. */
	readonly names: readonly string[];
};

const blobName = /^[\da-f]{24}(?:\.json)?$/;
const temporaryName = /^[\da-f]{24}(?:\.json)?\.(\d+)\.tmp$/;
const noState: State = {key: '', paths: [], checked: [], unreported: []};

function listFiles(folder: string): string[] {
	if (!lstatOf(folder)?.isDirectory()) return [];
	return readdirSync(folder, {withFileTypes: true}).flatMap((entry) => (entry.isFile() ? [entry.name] : []));
}

function isAbandonedTemporary(name: string): boolean {
	const pid = temporaryName.exec(name)?.[1];
	try {
		return pid !== undefined && !process.kill(Number(pid), 0);
	} catch (error) {
		return codeOf(error) === 'ESRCH';
	}
}

function readManifests(folder: string, names: readonly string[]): Manifests {
	const manifests = names.filter((name) => name.endsWith('.json'));
	return new Map(manifests.map((name) => [name, parseManifest(readIfThere(join(folder, 'blobs', name)))]));
}

function filesOf(manifests: Manifests): FileEntry[] {
	return [...manifests.values()].flatMap((manifest) => manifest?.files ?? []).filter(({link}) => !link);
}

function inspect(scope: Scope, blobs: readonly string[], manifests: Manifests, ignored: Set<string>): PurgePlan {
	const {root, folder, secrets} = scope;
	const read = (name: string): Buffer => readIfThere(join(folder, 'blobs', name)) ?? Buffer.alloc(0);
	const leaking = new Set(blobs.filter((name) => holdsAny(join(folder, 'blobs', name), secrets)));
	const rewrites = new Map<string, string>();
	const cleaned = new Map<string, Manifest>();
	const names: string[] = [];
	for (const [name, manifest] of manifests) {
		if (!manifest) continue;
		const files = markPrivateFiles(root, manifest, ignored);
		const leakedContent = (hash: string): Buffer | undefined => (leaking.has(hash) ? read(hash) : undefined);
		const clean = withoutCredentials({...manifest, files}, leakedContent, secrets);
		cleaned.set(name, clean);
		if (JSON.stringify(clean) !== JSON.stringify(manifest)) rewrites.set(name, serializeManifest(clean));
		if (leaking.has(name)) names.push('hook commands, settings or descriptions');
	}

	const files = filesOf(cleaned);
	const needed = new Set(files.filter((file) => !file.private).map(({hash}) => hash));
	const origins = new Map(files.map(({hash, origin}) => [hash, origin]));
	const removals: string[] = [];
	for (const name of blobs.filter((blob) => !cleaned.has(blob) && !needed.has(blob))) {
		const origin = origins.get(name);
		const probe = origin === undefined ? probeSchema.safeParse(parseJson(read(name).toString())).data : undefined;
		if (probe) {
			if (leaking.has(name)) rewrites.set(name, JSON.stringify(maskCredentials(probe, secrets)));
		} else if (origin !== undefined || leaking.has(name)) {
			removals.push(name);
			names.push(origin ?? 'a file that belongs to no variant');
		} else if (cleaned.size === manifests.size) {
			// A killed process left this blob. It is kept only while a damaged manifest might refer to it.
			removals.push(name);
		}
	}
	return {rewrites, removals, names: unique(names).sort()};
}

// In place and at the same length, because other processes may be appending to the file.
function overwriteCredentials(path: string, secrets: readonly string[]): void {
	const content = readFileSync(path);
	withOpenFile(path, 'r+', (descriptor) => {
		for (const encoding of encodingsOf(secrets)) {
			for (let at = content.indexOf(encoding); at !== -1; at = content.indexOf(encoding, at + 1))
				writeSync(descriptor, '*'.repeat(encoding.length), at);
		}
	});
}

function journalsIn(folder: string): string[] {
	return listFiles(folder).flatMap((name) => (name.endsWith('.jsonl') ? join(folder, name) : []));
}

function holdsAny(path: string, secrets: readonly string[]): boolean {
	return secrets.length > 0 && holdsCredential(readIfThere(path) ?? '', secrets);
}

/** Searching for shapes is slow, so once that is done, only the files that hold a known secret are parsed. */
function shotEdits({folder, secrets, privateValues}: Scope, wasRedacted: boolean): (() => void)[] {
	const known = [...secrets, ...privateValues];
	const paths = journalsIn(join(folder, 'shots')).filter((path) => !wasRedacted || holdsAny(path, known));
	return paths.flatMap((path) => planShotEdits(path, new Redactor(known)));
}

/**
 * Removes what a store must not hold, and reports its names once. Each step can be repeated, so the next call finishes
 * one that was killed. While the credentials and the ignore rules stay the same, only new blobs are read.
 */
function purgeStore(scope: Scope, report: (names: readonly string[]) => void): void {
	const {root, folder, secrets} = scope;
	const [statePath, blobFolder] = [join(folder, 'privacy.json'), join(folder, 'blobs')];
	const state = stateSchema.safeParse(parseJson(readIfThere(statePath)?.toString() ?? '')).data ?? noState;
	const save = (next: State): void => writeAtomically(statePath, JSON.stringify(next));
	const listBlobs = (): string[] => listFiles(blobFolder).filter((name) => blobName.test(name));
	for (const name of listFiles(blobFolder).filter(isAbandonedTemporary)) rmSync(join(blobFolder, name), {force: true});
	const blobs = listBlobs();
	if (blobs.length === 0) return;

	const checked = new Set(state.checked);
	const fresh = blobs.filter((name) => !checked.has(name));
	const freshManifests = readManifests(folder, fresh);
	const paths = unique([...state.paths, ...pathsToCheck(root, filesOf(freshManifests))]);
	const ignored = findIgnored(root, paths);
	const isIgnored = (path: string): boolean => ignored.has(path);
	const keyOf = (among: readonly string[]): string =>
		hashOf(root, secrets.toSorted(), among.filter(isIgnored)).slice(0, 8);
	const isClean = (): boolean => {
		const {rewrites, removals} = inspect(scope, fresh, freshManifests, ignored);
		return rewrites.size + removals.length === 0;
	};
	const shotsKey = hashOf(root, scope.privateValues.toSorted()).slice(0, 8);
	if (state.key === keyOf(state.paths) && state.shotsKey === shotsKey && isClean()) {
		if (fresh.length > 0) save({key: keyOf(paths), shotsKey, paths, checked: blobs, unreported: []});
		return;
	}

	// A manifest is written before its blobs, so a second listing has the manifest of every blob in the first.
	const manifests = readManifests(folder, listBlobs());
	const allPaths = pathsToCheck(root, filesOf(manifests));
	for (const path of findIgnored(root, allPaths)) ignored.add(path);
	const {rewrites, removals, names} = inspect(scope, blobs, manifests, ignored);
	const journals = [folder, join(folder, 'shots')].flatMap(journalsIn).filter((path) => holdsAny(path, secrets));
	const edits =
		state.shotsKey === shotsKey && journals.length === 0 ? [] : shotEdits(scope, state.shotsKey !== undefined);
	const inShots = journals.length + edits.length > 0 ? ['stored shots'] : [];
	const unreported = unique([...state.unreported, ...names, ...inShots]);
	if (unreported.length > 0) save({...noState, unreported});
	// Manifests first, so that no variant ever needs a blob that is gone.
	for (const [name, content] of rewrites) writeAtomically(join(blobFolder, name), content);
	for (const name of removals) rmSync(join(blobFolder, name), {force: true});
	for (const edit of edits) edit();
	for (const path of journals) overwriteCredentials(path, secrets);
	if (unreported.length > 0) report(unreported);
	const removed = new Set(removals);
	const kept = blobs.filter((name) => !removed.has(name));
	save({key: keyOf(allPaths), shotsKey, paths: allPaths, checked: kept, unreported: []});
}

/** Removes the group's and other users' access. */
function restrict(path: string, depth: number): void {
	const stats = lstatOf(path);
	if (!stats || stats.isSymbolicLink()) return;
	try {
		if ((stats.mode & 0o077) !== 0) chmodSync(path, stats.mode & 0o700);
	} catch (error) {
		// Another process may have just renamed its temporary file.
		if (lstatOf(path)) throw error;
	}
	if (stats.isDirectory() && depth > 0) for (const name of readdirSync(path)) restrict(join(path, name), depth - 1);
}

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
		const depth = existsSync(join(folder, 'format.json')) ? 2 : 0;
		if (process.platform !== 'win32') attempt(() => restrict(realPath(folder), depth), 'could not be made private');
		const report = (names: readonly string[]): void =>
			warn(
				`Removed private data from ${name}. If that folder was cached or shared, delete the copies and rotate the secrets in: ${names.join(', ')}.`,
			);
		attempt(() => purgeStore({root, folder, ...data}, report), 'could not be cleared of secrets');
	}
}
