import * as z from 'zod';
import {toFormat1Path} from './format-1.ts';
import {hashOf} from './hash.ts';
import {hookConfigSchema, type HookConfig} from './hook-config.ts';
import type {Distribution} from './install.ts';
import {memo} from './memo.ts';
import {oneLine} from './text.ts';

/** The fields of a manifest or a snapshot that hold logical paths. */
type VariantPaths = Pick<Manifest, 'skills' | 'hookPaths' | 'hooks'> & {readonly files: readonly FileEntry[]};

/** A copy with every logical path converted. The order of files and of keys stays the same. */
export function mapPaths<T extends VariantPaths>(variant: T, convert: (path: string) => string): T {
	return {
		...variant,
		skills: variant.skills.map((skill) => ({...skill, staged: convert(skill.staged)})),
		files: variant.files.map((file) => ({...file, path: convert(file.path)})),
		hookPaths: variant.hookPaths.map(convert),
		hooks: variant.hooks.map((hook) => ({...hook, paths: hook.paths.map(convert)})),
	};
}

const skillSchema = z.object({
	/** The name in the listing, with any `plugin:` prefix. */
	name: z.string(),
	aliases: z.array(z.string()),
	kind: z.enum(['skill', 'command']),
	/** The Markdown file, relative to the project. */
	file: z.string(),
	/** The `path` of that file among the snapshot's or the staging's files. */
	staged: z.string(),
	/** The text that the author wrote, which is not always the text that the model gets. */
	description: z.string(),
	whenToUse: z.string().optional(),
	/** A hash of the fields that should reach the listing. It predicts, without a probe, whether a save matters. */
	surface: z.string(),
	/** Why the skill's own file or the settings keep it out of the listing. */
	hidden: z.string().optional(),
});

const fileEntrySchema = z.object({
	/**
	 * The logical path, which each agent maps to its own layout. It starts with `skills/`, `commands/`, `agents/`,
	 * `plugins/<name>/`, `parent/` (skills of the folders above the project), `config/` (the rest of the agent's folder, such as hook scripts) `servers/` (MCP configuration, never staged) or `project/` (any other file).
	 */
	path: z.string(),
	/** The user's file, relative to the project. */
	origin: z.string(),
	role: z.enum(['skill', 'support', 'hook', 'plugin', 'agent', 'memory', 'servers']),
	hash: z.string(),
	executable: z.boolean(),
	/** Set for a file that is too large or too private to copy. The sandbox gets a link to this path. */
	link: z.string().optional(),
	/** Why the file is staged but never stored or restored: git ignores it, or it holds a credential. */
	private: z.enum(['ignored', 'credential']).optional(),
	/** The part of a private file that the listing depends on, with its credentials masked. */
	excerpt: z.string().optional(),
});

/** A symlink among the user's files: its real place, relative to the project, and its text. */
const symlinkSchema = z.object({path: z.string(), target: z.string()});

const namedHookSchema = z.object({name: z.string(), wiring: hookConfigSchema, paths: z.array(z.string())});

/** A file of MCP servers, by its logical path. `entry` is the plugin's name in a marketplace's file. */
const serverFileSchema = z.object({
	path: z.string(),
	plugin: z.object({name: z.string(), origin: z.string()}).optional(),
	entry: z.string().optional(),
});

/** The keys of the `permissions` setting that choose the mode. */
export const modeKeys = ['defaultMode', 'disableAutoMode'];

const settingsSchema = z.array(z.object({file: z.string(), values: z.record(z.string(), z.unknown())}));

/** What the users of the skills have beside them. */
const contextSchema = z.object({
	/** Whether they work in this project, and so have its instructions, permission mode and MCP servers. */
	inProject: z.boolean(),
	/** The logical paths of CLAUDE.md, its imports and the rules. */
	memory: z.array(z.string()),
	modes: settingsSchema,
	servers: z.array(serverFileSchema),
	/** Set when the variant was first stored without a context, so that it may have had another. */
	isLate: z.boolean().optional(),
});

export const manifestSchema = z.object({
	skills: z.array(skillSchema),
	files: z.array(fileEntrySchema),
	/** The settings that shape the listing, and the file that each came from. */
	settings: settingsSchema,
	/** The project's own prompt hooks, and the logical paths of the files that they use. */
	wirings: z.array(hookConfigSchema),
	hookPaths: z.array(z.string()),
	plugins: z.array(z.object({name: z.string(), folder: z.string(), wirings: z.array(hookConfigSchema)})),
	/** Hooks that `--hook` can name: the project's hook folders, and a script given by path. */
	hooks: z.array(namedHookSchema),
	/** The symlinks through which the project was read. They are not part of the id, and a manifest may lack them. */
	symlinks: z.array(symlinkSchema).optional(),
	/** A variant without one, such as that of an earlier release, is measured in today's. */
	context: contextSchema.optional(),
});

export type Skill = z.infer<typeof skillSchema>;
export type FileEntry = z.infer<typeof fileEntrySchema>;
export type NamedHook = z.infer<typeof namedHookSchema>;
export type Symlink = z.infer<typeof symlinkSchema>;
export type ServerFile = z.infer<typeof serverFileSchema>;
export type Manifest = z.infer<typeof manifestSchema>;
export type SnapshotFile = FileEntry & {readonly content: Buffer};

/** The content of a variant: everything that is staged from the project's skills and hooks. */
export type Snapshot = Omit<Manifest, 'files'> & {
	readonly id: string;
	readonly files: readonly SnapshotFile[];
	/** For a stored variant: the origins of the private files that have changed or gone since it was made. */
	readonly drifted?: readonly string[];
	/** For a variant that was read from a folder. It is not part of the id. */
	readonly distribution?: Distribution;
};

export function toManifest(snapshot: Omit<Snapshot, 'id'>): Manifest {
	const {skills, files, settings, wirings, hookPaths, plugins, hooks, symlinks, context} = snapshot;
	const entries = files.map(({content: _content, ...entry}) => entry);
	return {skills, files: entries, settings, wirings, hookPaths, plugins, hooks, symlinks, context};
}

export function sealSnapshot(parts: Omit<Snapshot, 'id'>): Snapshot {
	const {files, settings, wirings, plugins, hooks} = mapPaths(parts, toFormat1Path);
	const contents = files.map(({path, hash, executable}) => [path, hash, executable]);
	const modes = parts.context?.modes ?? [];
	return {...parts, id: hashOf(contents, settings, wirings, plugins, hooks, ...modes)};
}

/** Whether the file is in the variant only as part of its context. */
export function isContextFile({role}: FileEntry): boolean {
	return role === 'memory' || role === 'servers';
}

export function withoutContext(snapshot: Snapshot): Snapshot {
	return {...snapshot, context: undefined, files: snapshot.files.filter((file) => !isContextFile(file))};
}

/** Changes when one of the user's files moves. The id does not, because it covers only the content. */
export function originsKey({files}: {readonly files: readonly FileEntry[]}): string {
	return hashOf(files.map(({origin}) => origin));
}

export const parentPrefix = 'parent/';

/** Whether a skill or a file belongs to a folder above the project, such as the root of a monorepo. */
export function isFromParent(path: string): boolean {
	return path.startsWith(parentPrefix);
}

/** Inside a sandbox, the agent's working directory. Plugins and our own files are next to it. */
export const workFolder = 'project';

export const emptySnapshot = sealSnapshot({
	skills: [],
	files: [],
	settings: [],
	wirings: [],
	hookPaths: [],
	plugins: [],
	hooks: [],
});

/** The limit of the skill format. Claude Code itself lists somewhat more. */
export const longestDescription = 1024;

export function writtenText({description, whenToUse}: Skill): string {
	return oneLine(whenToUse ? `${description} - ${whenToUse}` : description);
}

// A project may have hundreds of skills, and tens of thousands of files.
const fileIndexes = new WeakMap<readonly SnapshotFile[], Map<string, SnapshotFile>>();

/** The text of a skill's Markdown file. */
export function fileTextOf({files}: Snapshot, {staged}: Skill): string {
	const byPath = memo(fileIndexes, files, () => new Map(files.map((file) => [file.path, file])));
	return byPath.get(staged)?.content.toString() ?? '';
}

/** The project's own hook settings, and then those of its plugins. */
export function allHookConfigs({wirings, plugins}: Pick<Manifest, 'wirings' | 'plugins'>): HookConfig[] {
	return [...wirings, ...plugins.flatMap((plugin) => plugin.wirings)];
}
