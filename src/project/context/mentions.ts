// The files that Claude Code attaches to a prompt for each @-mention.
import {basename, dirname, isAbsolute, join} from 'node:path';
import {hashBytes, hashOf} from '../../core/hash.ts';
import {unique} from '../../core/lists.ts';
import {workFolder} from '../../core/snapshot.ts';
import type {Mentioned, StagedFile} from '../../core/staging.ts';
import {isInside, realPath} from '../../platform/folders.ts';
import {isFile, isFolder, sizeOf, statOf, type Disk} from '../files/disk.ts';
import {findIgnored} from '../files/ignored-files.ts';
import {resolveWritten} from '../files/links.ts';
import {alwaysPrivateName} from '../files/private-files.ts';

type MentionOptions = {
	readonly caseFiles: ReadonlySet<string>;
	/** The user's files that the variant puts in their usual place. */
	readonly staged: ReadonlySet<string>;
};

const largestFile = 20_000_000;
const mostEntries = 1000;
const configuration = /(?:^|\/)(?:\.git|\.claude|\.skillwatch|\.mcp\.json)(?:\/|$)/i;
const testFiles = /^(?:cases\/|skillwatch\.ya?ml$)/;
const empty = Buffer.alloc(0);

/** The paths as written, without a line range or the punctuation that follows. */
function mentionedNames(prompt: string): string[] {
	const found = [...prompt.matchAll(/(?<=^|[\s。、？！])@(?:"([^"]+)"|(\S+\b))/g)];
	return unique(found.map(([, quoted, plain = '']) => (quoted ?? plain).replace(/#.*/s, '')).filter(Boolean));
}

function whyWithheld(disk: Disk, path: string, {caseFiles}: MentionOptions): string | undefined {
	const real = realPath(path);
	const names = [disk.name(path), disk.name(real)];
	if (!isInside(path, disk.root) || !isInside(real, disk.root)) return 'it is outside the project';
	if ([path, real].some((one) => caseFiles.has(one)) || names.some((name) => testFiles.test(name)))
		return 'it holds cases';
	if (names.some((name) => configuration.test(name))) return 'it is configuration';
	if (names.some((name) => alwaysPrivateName.test(basename(name)))) return 'it may hold secrets';
	if (path !== disk.root && findIgnored(disk.root, [path]).size > 0) return 'git ignores it';
	return sizeOf(path) > largestFile ? 'it is larger than 20 MB' : undefined;
}

function copyOf(disk: Disk, path: string): StagedFile[] {
	const file = disk.load(path);
	return file
		? [{path: `${workFolder}/${disk.name(path)}`, hash: file.hash, executable: false, read: () => file.content}]
		: [];
}

// Claude Code sends only the names in a folder, so empty files stand for its entries.
function entriesOf(disk: Disk, folder: string): StagedFile[] {
	const names = disk.list(folder).filter((name) => !configuration.test(name));
	return names.slice(0, mostEntries).map((name) => ({
		path: `${workFolder}/${disk.name(join(folder, name))}${isFolder(join(folder, name)) ? '/.keep' : ''}`,
		hash: hashBytes(empty),
		executable: false,
		read: () => empty,
	}));
}

// A file brings the instructions of the folders that it is in.
function instructionsFor(disk: Disk, path: string): string[] {
	const folder = dirname(path);
	if (folder === disk.root) return [];
	return [...instructionsFor(disk, folder), join(folder, 'CLAUDE.md'), join(folder, 'AGENTS.md')];
}

function readOne(disk: Disk, name: string, options: MentionOptions): Partial<Mentioned> {
	const path = resolveWritten(disk.root, name);
	if (isInside(path, disk.root)) disk.touched.add(path);
	const stats = statOf(path);
	const lacking = (why: string): Partial<Mentioned> => ({notes: [`@${name} is not attached to its prompt: ${why}.`]});
	// Without an extension it may be a person, a package or a subagent.
	if (!stats) return /\/.*\.[a-z]\w*$/i.test(name) ? lacking('there is no such file') : {};
	if (isAbsolute(name) || name.startsWith('~/')) {
		const notes = [`@${name} is not staged. Claude Code attaches it from its own place, if a shot can read that.`];
		return {notes, key: hashOf(stats.size, stats.mtimeMs)};
	}
	if (options.staged.has(disk.name(path))) return {};
	const why = whyWithheld(disk, path, options);
	if (why) return lacking(why);
	if (stats.isDirectory()) return {entries: entriesOf(disk, path)};
	const instructions = instructionsFor(disk, path).filter((one) => isFile(one) && !whyWithheld(disk, one, options));
	return {files: [path, ...instructions].flatMap((one) => copyOf(disk, one))};
}

export function readMentioned(disk: Disk, prompt: string, options: MentionOptions): Mentioned {
	const parts = mentionedNames(prompt).map((name) => readOne(disk, name, options));
	const [files, entries] = [parts.flatMap((part) => part.files ?? []), parts.flatMap((part) => part.entries ?? [])];
	const keys = [...[...files, ...entries].map(({path, hash}) => [path, hash]), ...parts.flatMap(({key}) => key ?? [])];
	return {files, entries, key: keys.length > 0 ? hashOf(keys) : '', notes: parts.flatMap(({notes}) => notes ?? [])};
}

export function leftUnstaged({files, entries, notes}: Mentioned): Mentioned {
	const note = 'With --session headless --context clean, the files that a prompt mentions are not attached.';
	return {files: [], entries: [], key: '', notes: files.length + entries.length > 0 ? [...notes, note] : notes};
}
