import {hashOf} from './hash.ts';
import type {WiredHook, HookConfig} from './hook-config.ts';
import type {Skill, SnapshotFile} from './snapshot.ts';

export type StagedFile = Pick<SnapshotFile, 'path' | 'hash' | 'executable' | 'link'> & {readonly read: () => Buffer};

/** What a prompt's @-mentions need in the copy. */
export type Mentioned = {
	readonly files: readonly StagedFile[];
	/** Empty files that stand for the entries of a mentioned folder. */
	readonly entries: readonly StagedFile[];
	/** Changes with what is attached. Empty if nothing is staged for it. */
	readonly key: string;
	/** A sentence for each mention that is not staged. */
	readonly notes: readonly string[];
};

/** All that an MCP server says before a tool is called. */
export type Recording = {
	readonly instructions?: string;
	readonly tools: readonly object[];
	readonly hasResources: boolean;
};

export type StagedServers = {
	readonly key: string;
	readonly names: readonly string[];
	/** Asks those that have not been asked. It has the ones that answered, by name, and never rejects. */
	readonly record: () => Promise<ReadonlyMap<string, Recording>>;
	/** The servers that are known by now not to answer. */
	readonly failures: () => readonly {readonly name: string; readonly reason: string}[];
};

/** A variant, a hook and a context, laid out as the files that the agent will see. */
export type Staging = {
	readonly id: string;
	readonly files: readonly StagedFile[];
	readonly skills: readonly Skill[];
	/** The folders to pass as `--plugin-dir`. */
	readonly plugins: readonly string[];
	readonly hooks: readonly WiredHook[];
	/** How many of `hooks` are a plugin's. */
	readonly pluginHookCount?: number;
	/** The plugins' part of `hooks` and `invalidHooks`, by the folders in `plugins`. */
	readonly pluginHookConfigs?: readonly {readonly folder: string; readonly wirings: readonly HookConfig[]}[];
	readonly invalidHooks: readonly string[];
	/** Covers the hooks' config and every file that they may read. */
	readonly hookKey: string;
	/** Covers everything that a process reads only once, at startup. */
	readonly startKey: string;
	/** Whether every hook is known to keep no state between prompts. */
	readonly stateless: boolean;
	readonly withMemory: boolean;
	/** The project's `defaultMode`, where its settings are part of the context. */
	readonly permissionMode?: string;
	/** What a personal context adds to the listing, and its settings for it. */
	readonly around?: {readonly rivals: readonly Skill[]; readonly settings: Record<string, unknown>};
	readonly isRepository?: boolean;
	readonly servers?: StagedServers;
	/** The files of `prompts` are staged too. They are not part of `id`, so that a change to one retakes only its cases. */
	readonly mentions?: {readonly prompts: readonly string[]; readonly of: (prompt: string) => Mentioned};
	/** The agent leaves skills out by rules of its own, so a listing that lacks one is still that of a real session. */
	readonly dropsSkills?: boolean;
};

export type StagedHooks = Pick<Staging, 'hooks' | 'invalidHooks' | 'pluginHookConfigs'>;

/** The hooks that are left when the plugins in these folders are not loaded. */
export function hooksWithout(
	{hooks, invalidHooks, pluginHookConfigs = []}: StagedHooks,
	folders: readonly string[],
): StagedHooks {
	const absent = pluginHookConfigs.flatMap(({folder, wirings}) => (folders.includes(folder) ? wirings : []));
	return {
		hooks: hooks.filter((hook) => !absent.some((config) => config.hooks.includes(hook))),
		invalidHooks: invalidHooks.filter((message) => !absent.some(({file}) => message.startsWith(`${file}: `))),
	};
}

export function withoutPlugins(staging: Staging, folders: readonly string[]): Staging {
	return {
		...staging,
		...hooksWithout(staging, folders),
		id: hashOf(staging.id, folders),
		startKey: hashOf(staging.startKey, folders),
		plugins: staging.plugins.filter((folder) => !folders.includes(folder)),
	};
}

export function toStaged({path, hash, executable, link, content}: SnapshotFile): StagedFile {
	return {path, hash, executable, link, read: () => content};
}
