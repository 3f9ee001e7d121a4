// What needs trust in a project and in a variant. To add a kind, add its reader to `projectItems` or `variantItems`.
import {readFileSync} from 'node:fs';
import {join, posix} from 'node:path';
import type {ArmSpec} from '../../core/arm.ts';
import type {Case} from '../../core/case.ts';
import {promptEvents} from '../../core/hook-config.ts';
import {memo} from '../../core/memo.ts';
import type {Snapshot, SnapshotFile} from '../../core/snapshot.ts';
import {trustItem, type TrustItem} from '../../core/trust.ts';
import {pickKeys, type SettingsFile} from '../claude-settings.ts';
import {serversOf} from '../context/servers.ts';
import {isFile, isFolder, type Disk} from '../files/disk.ts';
import {objectsIn, stringsIn, type JsonObject} from '../files/json-file.ts';
import {readFrontmatter} from '../skills/frontmatter.ts';
import {keyItems, serverItems, valuesOf} from './config-items.ts';
import {namedHookItems, wiredHookItems} from './hook-items.ts';

type Scanned = Pick<SnapshotFile, 'path' | 'origin' | 'content' | 'executable' | 'link'>;

const pluginFile = /\/(?:\.claude-plugin\/plugin|hooks\/hooks|monitors\/monitors|\.mcp|\.lsp)\.json$/i;
const pluginProgram = /^plugins\/[^/]+\/bin\/[^/]+$/i;
const activeFolder =
	/(?:^|\/)(?:agents|commands)(?:\/|$)|\/(?:hooks|monitors|bin|\.claude(?:-plugin)?)$|^(?:parent\/)?(?:plugins|skills)(?:\/[^/]+)?$/i;
const inlineCommand = /(?<!\S)!`[^`]+`|```![^]*?```/g;

/** The frontmatter's hooks and servers. `isUnread` says that it may have more. */
type ActiveFields = {readonly fields: JsonObject; readonly isUnread: boolean};

function readActiveFields(content: Buffer): ActiveFields {
	const block = /^\s*---[^]*?\n---/.exec(content.toString())?.[0] ?? '';
	// A key can also be spelled with escapes.
	if (!/hooks|mcpServers|\\/.test(block)) return {fields: {}, isUnread: false};
	const {fields, error, found} = readFrontmatter(block);
	// Claude Code may read what we cannot.
	const isUnread = (error !== undefined || !found || '<<' in fields) && /(?:hooks|mcpServers)["']?\s*:/.test(block);
	return {fields: pickKeys(fields, ['hooks', 'mcpServers']), isUnread};
}

// Plugins that share a folder have the same content, and so has a file that a save leaves unchanged.
const activeFields = new WeakMap<Buffer, ActiveFields>();

function frontmatterItems(root: string, origin: string, content: Buffer): TrustItem[] {
	const {fields, isUnread} = memo(activeFields, content, () => readActiveFields(content));
	const items = keyItems(root, origin, fields);
	return isUnread ? [...items, trustItem('hook', origin, 'its frontmatter may hold hooks or servers')] : items;
}

// Staging withholds a plugin's active files, but a skill's folder may be a plugin too, and a store may come with a clone.
function fileItems(root: string, file: Scanned): TrustItem[] {
	const path = posix.normalize(file.path);
	const {link} = file;
	const read = (): Buffer => (link && isFile(link) ? readFileSync(link) : file.content);
	if (link && isFolder(link) && activeFolder.test(path))
		return [trustItem('program', file.origin, 'is too large to be searched for hooks and programs')];
	if (pluginProgram.test(path) && (file.executable || file.link))
		return [trustItem('program', file.origin, "is put on the agent's PATH")];
	if (/\.md$/i.test(path)) return frontmatterItems(root, file.origin, read());
	if (!pluginFile.test(path)) return [];
	const values = valuesOf(path, read());
	const named = stringsIn(values.hooks).map((name) => trustItem('hook', file.origin, `hooks in ${name}`));
	return [...keyItems(root, file.origin, values), ...named];
}

/** Inline commands run only in an eval that has Bash. */
function inlineItems({files}: Snapshot): TrustItem[] {
	return files.flatMap(({role, origin, content}) => {
		const commands = role === 'skill' ? (content.toString().match(inlineCommand) ?? []) : [];
		return commands.map((text) => trustItem('script', origin, `an eval runs ${text}`));
	});
}

function scaffoldItems({file, grading}: Case): TrustItem[] {
	const script = grading?.settings?.scaffold_script;
	return typeof script === 'string' && script !== '' ? [trustItem('script', file, `an eval runs ${script}`)] : [];
}

/** What the files of a variant can run, wherever it comes from: the disk, a git ref, a folder or the store. */
export function variantItems(root: string, snapshot: Snapshot): TrustItem[] {
	return [
		...wiredHookItems(snapshot),
		...serversOf(snapshot).flatMap(({file, key, config}) => serverItems(file, 'mcpServers', {[key]: config})),
		...snapshot.files.flatMap((file) => fileItems(root, file)),
		...snapshot.settings.flatMap(({file, values}) => keyItems(root, file, values)),
	];
}

export function armItems(root: string, {snapshot, hook, task, inputs = []}: ArmSpec): TrustItem[] {
	// An eval's input files are staged in the working folder, where they can be skills and subagents too.
	const active = inputs.filter(({path}) => /\/\.claude(?:\/|$)/i.test(path));
	const hasShell = task?.kind === 'answer' && task.tools.includes('Bash');
	return [
		...variantItems(root, snapshot),
		...namedHookItems(snapshot, hook),
		...active.flatMap((file) => fileItems(root, {...file, origin: `the input ${file.path}`, content: file.read()})),
		...(hasShell ? inlineItems(snapshot) : []),
	];
}

/** The variant without the files that would give it hooks or servers as a plugin. */
export function withoutPluginItems(root: string, snapshot: Snapshot): Snapshot {
	const isActive = (file: SnapshotFile): boolean =>
		file.role === 'servers' || (!file.path.endsWith('.md') && fileItems(root, file).length > 0);
	return {...snapshot, files: snapshot.files.filter((file) => !isActive(file))};
}

function manifestItems(root: string, {distribution}: Snapshot): TrustItem[] {
	const {files = [], plugins = [], marketplace, settings = {}} = distribution ?? {};
	const loadedEntries = (values: JsonObject): JsonObject[] =>
		objectsIn(values.plugins).filter(({name}) => plugins.some(({entry}) => entry === name));
	return files
		.filter(({origin}) => !Object.values(settings).includes(origin))
		.flatMap(({origin, content}) => {
			const values = valuesOf(origin, content);
			const parts = origin === marketplace?.file ? loadedEntries(values) : [values];
			return parts.flatMap((part) => keyItems(root, origin, part, promptEvents));
		});
}

/** What a project names outside its variant. Prompt hooks are part of the variant. */
export function projectItems(
	disk: Disk,
	own: readonly SettingsFile[],
	snapshot: Snapshot,
	cases: readonly Case[],
): TrustItem[] {
	const {root} = disk;
	const servers = disk.load(join(root, '.mcp.json'));
	const tools = cases.map(({grading}) => grading?.settings.allowed_tools);
	return [
		...own.flatMap(({path, values}) => keyItems(root, disk.name(path), values, promptEvents)),
		...(servers ? keyItems(root, '.mcp.json', valuesOf('.mcp.json', servers.content)) : []),
		...manifestItems(root, snapshot),
		...cases.flatMap(scaffoldItems),
		...(JSON.stringify(tools).includes('Bash') ? inlineItems(snapshot) : []),
	];
}
