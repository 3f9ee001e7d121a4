import type {Problem} from './problem.ts';

/** A file as the user wrote it. `origin` is relative to the project. */
export type WrittenFile = {readonly origin: string; readonly hash: string; readonly content: Buffer};

export type MarketplaceEntry = {
	readonly name: string;
	/** Its place in the `plugins` list. */
	readonly index: number;
	/** Whether its source is a path. Any other source would have to be downloaded. */
	readonly isLocal: boolean;
	readonly hasFolder: boolean;
};

export type DistributedPlugin = {
	readonly name: string;
	/** Relative to the project. */
	readonly folder: string;
	/** The name that the marketplace installs it under. */
	readonly entry?: string;
	/** The plugins that installing it brings along. */
	readonly dependencies: readonly string[];
	/** A dependency that is outside this repository, without which it does not load. */
	readonly needs?: string;
};

/** How a project reaches its users: all that staging rewrites or leaves out. It is not stored with a variant. */
export type Distribution = {
	/** Manifests, settings and hook files, unmodified. */
	readonly files: readonly WrittenFile[];
	/** The origins of the settings files, by the scope that they are tested in. */
	readonly settings: {readonly shared?: string; readonly local?: string};
	readonly marketplace?: {readonly file: string; readonly name: string; readonly entries: readonly MarketplaceEntry[]};
	readonly plugins: readonly DistributedPlugin[];
	/** Skills that staging moves to where the agent looks, with what would make the agent find them in place. */
	readonly misplaced: readonly {readonly file: string; readonly fix: string}[];
};

/** What the install test found. Its `skills` are those that a real session cannot use. */
export type InstallProblem = Problem & {
	/** Set when a real session lacks something that every shot has: the project's hooks, or its settings. */
	readonly lacks?: 'hooks' | 'settings';
	/** Set when a real session goes on without this whole plugin. */
	readonly plugin?: string;
};
