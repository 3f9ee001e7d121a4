// The library. docs/library.md is its manual.
import type {CheckReport} from './commands/check/json.ts';
import type {LiveReport} from './commands/check/live.ts';
import type {FitReport} from './commands/fit/action.ts';
import {libraryCall, type LibraryCall, type OptionsOf} from './commands/library.ts';
import {commands} from './commands/table.ts';
import type {PlanReport} from './session/json/plan.ts';
import type {EvalReport, RunReport} from './session/json/schemas.ts';

export type {RunEvent} from './session/host.ts';
export {UserError as SkillwatchError, type ErrorCode} from './core/problem.ts';
export type {CheckReport, EvalReport, FitReport, LiveReport, PlanReport, RunReport};

export type RunOptions = OptionsOf<typeof commands.run>;
export type TryOptions = OptionsOf<typeof commands.try>;
export type CompareOptions = OptionsOf<typeof commands.compare>;
export type CheckOptions = Omit<OptionsOf<typeof commands.check>, 'live'>;
/** `check --live`. It spends, so it needs `yes: true`. */
export type LiveOptions = Omit<CheckOptions, 'agents' | 'hooks' | 'strict' | 'verbose'> & {readonly live: true};
export type FitOptions = OptionsOf<typeof commands.fit>;
export type EvalOptions = OptionsOf<typeof commands.eval>;

/** Measures every selected case, as `skillwatch run --json` does. */
export const run: LibraryCall<RunOptions, RunReport> = libraryCall(commands.run);

/** Takes new shots of one prompt, as `skillwatch try --json` does. */
export const tryPrompt: LibraryCall<TryOptions, RunReport> = libraryCall(commands.try);

/** Measures several arms side by side, as `skillwatch compare --json` does. */
export const compare: LibraryCall<CompareOptions, RunReport> = libraryCall(commands.compare);

/** Says what the model will see and what is wrong, as `skillwatch check --json` does. Only `live` spends. */
export const check = libraryCall<CheckOptions, CheckReport | LiveReport>(commands.check) as CheckCall;
type CheckCall = LibraryCall<LiveOptions, LiveReport> & LibraryCall<CheckOptions, CheckReport>;

/** Grades final answers, as `skillwatch eval --json` does. */
export const evaluate: LibraryCall<EvalOptions, EvalReport> = libraryCall(commands.eval);

/** Shortens descriptions until the listing fits, as `skillwatch fit --json` does. It writes them only with `yes: true`. */
export const fit: LibraryCall<FitOptions, FitReport> = libraryCall(commands.fit);
