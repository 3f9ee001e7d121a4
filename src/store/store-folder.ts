import {
	accessSync,
	appendFileSync,
	constants,
	existsSync,
	mkdirSync,
	readFileSync,
	renameSync,
	rmSync,
	writeFileSync,
} from 'node:fs';
import {dirname, join} from 'node:path';
import * as z from 'zod';
import {hashOf} from '../core/hash.ts';
import {orUndefined} from '../core/or-undefined.ts';
import {messageOf, UserError} from '../core/problem.ts';
import {parseJson} from '../core/text.ts';
import {readFrom, withOpenFile} from '../platform/files.ts';
import {dataFolder} from '../platform/folders.ts';
import {readIfThere} from '../project/edit/write-file.ts';
import {isFolder, sizeOf} from '../project/files/disk.ts';

const formatVersion = 1;
const folderMode = 0o700;
export const fileMode = 0o600;

function canWrite(path: string): boolean {
	try {
		accessSync(path, constants.W_OK);
		return true;
	} catch {
		return false;
	}
}

function candidates(root: string): [own: string, fallback: string] {
	return [join(root, '.skillwatch'), join(dataFolder(), 'stores', hashOf(root))];
}

/** A project that used to be read-only may have a store in both places. */
export function writableStores(root: string): string[] {
	return candidates(root).filter((folder) => isFolder(folder) && canWrite(folder));
}

/** `.skillwatch/` in the project, or a folder among the user's data when the project is read-only. */
export function storeFolder(root: string): string {
	const [own, fallback] = candidates(root);
	return canWrite(existsSync(own) ? own : root) ? own : fallback;
}

export function storeFailed(message: string): UserError {
	return new UserError(message, {code: 'STORE_FAILED'});
}

export function checkFormat(folder: string): void {
	const path = join(folder, 'format.json');
	if (!existsSync(path)) return;
	const version = z.object({version: z.number()}).safeParse(parseJson(readFileSync(path, 'utf8'))).data?.version;
	if (version !== undefined && version <= formatVersion) return;
	const fault =
		version === undefined
			? `is damaged. Restore it to {"version": ${formatVersion}}`
			: `this store has format ${version}, from a newer skillwatch. Upgrade skillwatch`;
	throw storeFailed(`${path}:1: ${fault}, or move the folder away.`);
}

/** The file is written completely or not at all. */
export function writeAtomically(path: string, content: Buffer | string): void {
	const temporary = `${path}.${process.pid}.tmp`;
	try {
		writeFileSync(temporary, content, {mode: fileMode});
		renameSync(temporary, path);
	} catch (error) {
		rmSync(temporary, {force: true});
		throw error;
	}
}

/** Writes a store's files in order. A failed write stays queued, and is retried with each later write. */
export class StoreFolder {
	private readonly backlog: (() => void)[] = [];
	private readonly unwrittenBlobs = new Map<string, Buffer>();
	private isFailing = false;
	/** Stays set until `onCreated` has succeeded, which it may not on a full disk. */
	private isNew = false;

	/** `warn` is called once for each series of failures, and `onCreated` whenever the folder had to be made. */
	constructor(
		readonly path: string,
		private readonly warn: (message: string) => void,
		private readonly onCreated?: () => void,
	) {}

	/** `name` is the file's path in the folder. Returns whether the write succeeded. */
	write(name: string, put: (path: string) => void): boolean {
		this.backlog.push(() => {
			mkdirSync(dirname(join(this.path, name)), {recursive: true, mode: folderMode});
			put(join(this.path, name));
		});
		return this.flush();
	}

	/** Retries failed writes one last time. */
	close(): void {
		if (this.backlog.length > 0) this.flush();
	}

	flush(): boolean {
		try {
			this.prepare();
			for (; this.backlog[0]; this.backlog.shift()) this.backlog[0]();
			this.isFailing = false;
		} catch (error) {
			const message = `Results cannot be saved in ${this.path} (${messageOf(error)}). Check the folder, its permissions and the free space; they are saved if you fix that before skillwatch exits.`;
			if (!this.isFailing) this.warn(message);
			this.isFailing = true;
		}
		return !this.isFailing;
	}

	/** Creates the folder and its .gitignore if needed. It throws rather than recreate a deleted project. */
	private prepare(): void {
		const {path} = this;
		if (path.endsWith('.skillwatch') && !existsSync(dirname(path))) throw new Error(`${dirname(path)} is gone`);
		if (mkdirSync(path, {recursive: true, mode: folderMode}) !== undefined) this.isNew = true;
		const files = {'.gitignore': '*\n', 'format.json': `${JSON.stringify({version: formatVersion})}\n`};
		for (const [name, text] of Object.entries(files))
			if (!existsSync(join(path, name))) writeAtomically(join(path, name), text);
		if (this.isNew) this.onCreated?.();
		this.isNew = false;
	}

	/** A blob is a file whose name is made from its content. */
	hasBlob(name: string): boolean {
		return this.unwrittenBlobs.has(name) || existsSync(join(this.path, 'blobs', name));
	}

	readBlob(name: string): Buffer | undefined {
		return this.unwrittenBlobs.get(name) ?? readIfThere(join(this.path, 'blobs', name));
	}

	writeBlob(name: string, content: Buffer): void {
		this.unwrittenBlobs.set(name, content);
		this.write(join('blobs', name), (path) => {
			writeAtomically(path, content);
			this.unwrittenBlobs.delete(name);
		});
	}
}

export function parseLines<Entry>(text: string, schema: z.ZodType<Entry>): Entry[] {
	return text.split('\n').flatMap((line) => (line && schema.safeParse(parseJson(line)).data) || []);
}

/**
 * An append-only file of JSON lines that several processes share without a lock. Each entry is one write that starts
 * with a line break, so a partial line from a crash affects no other. Unknown entries are ignored.
 */
export class Journal<Entry> {
	private offset = 0;
	private readonly path: string;

	constructor(
		private readonly folder: StoreFolder,
		private readonly name: string,
		private readonly schema: z.ZodType<Entry>,
		private readonly apply: (entry: Entry) => unknown,
	) {
		this.path = join(folder.path, name);
	}

	/** Loads the entries that any process has appended since the last call. */
	refresh(): void {
		const size = sizeOf(this.path);
		if (size < this.offset) this.offset = 0;
		const read = (descriptor: number): Buffer => readFrom(descriptor, this.offset, size - this.offset);
		const bytes = orUndefined(() => withOpenFile(this.path, 'r', read)) ?? Buffer.alloc(0);
		const whole = bytes.lastIndexOf('\n') + 1;
		this.offset += whole;
		for (const entry of parseLines(bytes.toString('utf8', 0, whole), this.schema)) this.apply(entry);
	}

	/** Writes at once, bypassing the queue, or throws. */
	writeNow(entry: Entry): void {
		appendFileSync(this.path, `\n${JSON.stringify(entry)}\n`, {mode: fileMode});
	}

	/** If the write fails, the entry still applies in this process. */
	append(entry: Entry): void {
		const put = (): void => {
			this.refresh();
			this.writeNow(entry);
			this.refresh();
		};
		if (!this.folder.write(this.name, put)) this.apply(entry);
	}
}

/** A hash becomes a file's name, so nothing else may pass for one. */
export const hashSchema = z.string().regex(/^[\da-f]+$/);
