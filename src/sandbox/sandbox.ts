import type {StagedFile} from '../core/staging.ts';

/** Turns a finished file into one line of output. It returns undefined for a file that is still being written. */
export type Summarize = (
	file: {readonly name: string; readonly text: string},
	workspaceRoot: string,
) => string | undefined;

/** A private folder in which a process writes JSON files. Each is summarized in the sandbox, and then deleted. */
export type Log = {
	/** Relative to the workspace's root. */
	readonly folder: string;
	readonly summarize: Summarize;
};

export type Command = {
	readonly program: string;
	readonly args: readonly string[];
	readonly env: Readonly<Record<string, string>>;
	/** Relative to the workspace's root. */
	readonly folder: string;
	/** Where confined: `state` keeps Claude Code's record of skill use read-only, and `project` also hides the project. */
	readonly seal?: 'state' | 'project';
	readonly log?: Log;
	readonly onLine: (line: string) => void;
};

export type Exit = {
	readonly how: string;
	readonly ok: boolean;
	readonly stderr: string;
	/** The sandbox failed, which says nothing about the process or its shot. */
	readonly lost?: boolean;
	/** The program does not exist. */
	readonly notFound?: boolean;
};

export type Child = {
	write(line: string): void;
	/** Kills the process and its descendants. */
	kill(): void;
	/** Settles after the last line of output, and never rejects. */
	readonly exited: Promise<Exit>;
};

/** A staged folder that belongs to one worker pool. */
export type Workspace = {
	/** The path that processes see. */
	readonly root: string;
	/** Makes the folder contain exactly these files, writing only what changed. */
	put(files: readonly StagedFile[]): Promise<void>;
	start(command: Command): Child;
	dispose(): Promise<void>;
};

export type Sandbox = {
	/** For the header, such as "local, confined". */
	readonly label: string;
	open(): Promise<Workspace>;
};
