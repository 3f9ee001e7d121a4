import type {Settings} from '../core/settings.ts';
import type {RunEvent} from './events.ts';

type Names = string | readonly string[];
type SharedFlags = {
	readonly [
		Name in Exclude<keyof Settings, 'json' | 'mouse' | 'modelChosen' | 'config' | 'dryRun'>
	]?: Settings[Name] extends string[] ? Names : Settings[Name];
};

/** The shared flags in camelCase. `reuse: false` is `--no-reuse`. */
export type SharedOptions = SharedFlags & {
	/** The project, and the folder that relative paths start from. Default: the process's. */
	readonly cwd?: string;
	/** The whole environment of this call. Default: `process.env`. */
	readonly env?: Readonly<Record<string, string | undefined>>;
	/** Stops the call, which then rejects with the code `ABORTED`. */
	readonly signal?: AbortSignal;
	/** If it throws, the call stops and rejects with that error. A promise that it returns is not waited for. */
	readonly onEvent?: (event: RunEvent) => unknown;
};

/** Resolves to the plan, and sends nothing. */
export type DryRun = {readonly dryRun: true};
export type RealRun = {readonly dryRun?: false};
export type EitherRun = {readonly dryRun?: boolean};

type VariantOption = {
	/** A variant, a git ref or a folder to measure in place of the files. */
	readonly variant?: string;
};
type ReportFiles = {readonly junit?: string; readonly markdown?: string; readonly html?: string};

type AfterOption = {
	/** A file with a history, which goes before every case. */
	readonly after?: string;
};

export type RunOptions = SharedOptions & VariantOption & AfterOption & ReportFiles;

export type TryOptions = SharedOptions &
	VariantOption &
	AfterOption & {readonly prompt: string; readonly expect?: Names; readonly forbid?: Names; readonly save?: boolean};

export type CompareOptions = RunOptions & {
	readonly against?: string;
	readonly changed?: boolean;
	readonly agents?: Names;
	readonly hooks?: Names;
	readonly models?: Names;
};

export type CheckOptions = SharedOptions & {
	/** Check each of these, and add the table of skills by agent. */
	readonly agents?: Names;
	/** Also run the hooks, which may spend. */
	readonly hooks?: boolean;
	/** Warnings also make `passed` false. */
	readonly strict?: boolean;
	/** It changes nothing here, since the result always has every problem. */
	readonly verbose?: boolean;
};

/** `check --live`. It spends, so it needs `yes: true`. */
export type LiveOptions = SharedOptions & {readonly live: true};

export type EvalOptions = SharedOptions &
	VariantOption &
	ReportFiles & {
		readonly ablation?: 'none' | 'with-without';
		readonly against?: string;
		readonly judgeModel?: string;
		readonly runs?: number;
		readonly allowTools?: Names;
		readonly scaffold?: boolean;
		readonly showHoldout?: boolean;
	};
