// The library. docs/library.md is its manual.
import {checkCommand} from './commands/check/command.ts';
import type {CheckReport} from './commands/check/json.ts';
import type {LiveReport} from './commands/check/live-report.ts';
import {compareCommand} from './commands/compare/command.ts';
import {evalCommand} from './commands/eval/command.ts';
import type {FitReport} from './commands/fit/action.ts';
import {fitCommand} from './commands/fit/command.ts';
import {callLibrary, type DryRun, type EitherRun, type OptionsOf, type RealRun} from './commands/library.ts';
import {runCommand, tryCommand} from './commands/run/command.ts';
import type {PlanReport} from './session/json/plan.ts';
import type {EvalReport, RunReport} from './session/json/schemas.ts';

export type {RunEvent} from './session/host.ts';
export {UserError as SkillwatchError, type ErrorCode} from './core/problem.ts';
export type {CheckReport, EvalReport, FitReport, LiveReport, PlanReport, RunReport};

export type RunOptions = OptionsOf<typeof runCommand>;
export type TryOptions = OptionsOf<typeof tryCommand>;
export type CompareOptions = OptionsOf<typeof compareCommand>;
export type CheckOptions = Omit<OptionsOf<typeof checkCommand>, 'live'>;
/** `check --live`. It spends, so it needs `yes: true`. */
export type LiveOptions = Omit<CheckOptions, 'agents' | 'hooks' | 'strict' | 'verbose'> & {readonly live: true};
export type FitOptions = OptionsOf<typeof fitCommand>;
export type EvalOptions = OptionsOf<typeof evalCommand>;

/** Measures every selected case, as `skillwatch run --json` does. */
export function run(options: RunOptions & DryRun): Promise<PlanReport>;
export function run(options?: RunOptions & RealRun): Promise<RunReport>;
export function run(options?: RunOptions & EitherRun): Promise<RunReport | PlanReport>;
export function run(options: RunOptions & EitherRun = {}): Promise<RunReport | PlanReport> {
	return callLibrary(runCommand, options);
}

/** Takes new shots of one prompt, as `skillwatch try --json` does. */
export function tryPrompt(options: TryOptions & DryRun): Promise<PlanReport>;
export function tryPrompt(options: TryOptions & RealRun): Promise<RunReport>;
export function tryPrompt(options: TryOptions & EitherRun): Promise<RunReport | PlanReport>;
export function tryPrompt(options: TryOptions & EitherRun): Promise<RunReport | PlanReport> {
	return callLibrary(tryCommand, options);
}

/** Measures several arms side by side, as `skillwatch compare --json` does. */
export function compare(options: CompareOptions & DryRun): Promise<PlanReport>;
export function compare(options: CompareOptions & RealRun): Promise<RunReport>;
export function compare(options: CompareOptions & EitherRun): Promise<RunReport | PlanReport>;
export function compare(options: CompareOptions & EitherRun): Promise<RunReport | PlanReport> {
	return callLibrary(compareCommand, options);
}

/** Says what the model will see and what is wrong, as `skillwatch check --json` does. Only `live` spends. */
export function check(options: (CheckOptions | LiveOptions) & DryRun): Promise<PlanReport>;
export function check(options: LiveOptions & RealRun): Promise<LiveReport>;
export function check(options?: CheckOptions & RealRun): Promise<CheckReport>;
export function check(options?: CheckOptions & EitherRun): Promise<CheckReport | PlanReport>;
export function check(options: CheckOptions & EitherRun = {}): Promise<CheckReport | LiveReport | PlanReport> {
	return callLibrary(checkCommand, options);
}

/** Grades final answers, as `skillwatch eval --json` does. */
export function evaluate(options: EvalOptions & DryRun): Promise<PlanReport>;
export function evaluate(options?: EvalOptions & RealRun): Promise<EvalReport>;
export function evaluate(options?: EvalOptions & EitherRun): Promise<EvalReport | PlanReport>;
export function evaluate(options: EvalOptions & EitherRun = {}): Promise<EvalReport | PlanReport> {
	return callLibrary(evalCommand, options);
}

/** Shortens descriptions until the listing fits, as `skillwatch fit --json` does. It writes them only with `yes: true`. */
export function fit(options: FitOptions & DryRun): Promise<PlanReport>;
export function fit(options?: FitOptions & RealRun): Promise<FitReport>;
export function fit(options?: FitOptions & EitherRun): Promise<FitReport | PlanReport>;
export function fit(options: FitOptions & EitherRun = {}): Promise<FitReport | PlanReport> {
	return callLibrary(fitCommand, options);
}
