// The library. docs/library.md is its manual.
import {check as runCheck, checkAgents, readCheck} from './app/check.ts';
import {compare as runCompare, readCompare} from './app/compare.ts';
import {evaluate as runEvaluate, readEval} from './app/evaluate.ts';
import {agentsJson, checkJson} from './app/json/check.ts';
import {evalJson} from './app/json/eval.ts';
import {measurementJson} from './app/json/measurement.ts';
import type {PlanReport} from './app/json/plan.ts';
import type {CheckReport} from './app/json/check-schema.ts';
import type {EvalReport, RunReport} from './app/json/schemas.ts';
import {callLibrary} from './app/library-call.ts';
import type {
	CheckOptions,
	CompareOptions,
	DryRun,
	EitherRun,
	EvalOptions,
	LiveOptions,
	RealRun,
	RunOptions,
	TryOptions,
} from './app/library-options.ts';
import {readRun, run as runSuite} from './app/run.ts';
import {readTry, tryPrompt as runTry} from './app/try-prompt.ts';
import {comparisonJson} from './report/comparison-json.ts';
import {prepareEvalReports, prepareReports} from './report/write-files.ts';
import type {LiveReport} from './app/json/live.ts';
import {checkLive, readLive} from './app/live-check.ts';

export type {RunEvent} from './app/events.ts';
export type {PlanReport} from './app/json/plan.ts';
export type {CheckReport} from './app/json/check-schema.ts';
export type {EvalReport, RunReport} from './app/json/schemas.ts';
export type {
	CheckOptions,
	CompareOptions,
	EvalOptions,
	LiveOptions,
	RunOptions,
	TryOptions,
} from './app/library-options.ts';
export type {LiveReport} from './app/json/live.ts';
export {UserError as SkillwatchError, type ErrorCode} from './core/problem.ts';

const reportFiles = ['junit', 'markdown', 'html'];

/** Measures every selected case, as `skillwatch run --json` does. */
export function run(options: RunOptions & DryRun): Promise<PlanReport>;
export function run(options?: RunOptions & RealRun): Promise<RunReport>;
export function run(options?: RunOptions & EitherRun): Promise<RunReport | PlanReport>;
export function run(options: RunOptions & EitherRun = {}): Promise<RunReport | PlanReport> {
	return callLibrary(options, ['variant', 'after', ...reportFiles], async (flags, host) => {
		const request = readRun(flags, host);
		const writeReports = prepareReports(flags, host);
		const measurement = await runSuite(request, host);
		host.signal?.throwIfAborted();
		writeReports(measurement);
		return measurementJson(measurement);
	});
}

/** Takes new shots of one prompt, as `skillwatch try --json` does. */
export function tryPrompt(options: TryOptions & DryRun): Promise<PlanReport>;
export function tryPrompt(options: TryOptions & RealRun): Promise<RunReport>;
export function tryPrompt(options: TryOptions & EitherRun): Promise<RunReport | PlanReport>;
export function tryPrompt(options: TryOptions & EitherRun): Promise<RunReport | PlanReport> {
	return callLibrary(options, ['variant', 'after', 'prompt', 'expect', 'forbid', 'save'], async (flags, host) => {
		const request = readTry(flags, host);
		return measurementJson(await runTry(request, host), request.hasExpectation);
	});
}

/** Measures several arms side by side, as `skillwatch compare --json` does. */
export function compare(options: CompareOptions & DryRun): Promise<PlanReport>;
export function compare(options: CompareOptions & RealRun): Promise<RunReport>;
export function compare(options: CompareOptions & EitherRun): Promise<RunReport | PlanReport>;
export function compare(options: CompareOptions & EitherRun): Promise<RunReport | PlanReport> {
	return callLibrary(
		options,
		['variant', 'after', 'against', 'changed', 'agents', 'hooks', 'models', ...reportFiles],
		async (flags, host) => {
			const request = readCompare(flags, host);
			const writeReports = prepareReports(flags, host);
			const measurement = await runCompare(request, host);
			host.signal?.throwIfAborted();
			writeReports(measurement);
			return comparisonJson(measurement);
		},
	);
}

/** Says what the model will see and what is wrong, as `skillwatch check --json` does. Only `live` spends. */
export function check(options: (CheckOptions | LiveOptions) & DryRun): Promise<PlanReport>;
export function check(options: LiveOptions & RealRun): Promise<LiveReport>;
export function check(options?: CheckOptions & RealRun): Promise<CheckReport>;
export function check(options?: CheckOptions & EitherRun): Promise<CheckReport | PlanReport>;
export function check(options: CheckOptions & EitherRun = {}): Promise<CheckReport | LiveReport | PlanReport> {
	return callLibrary(options, ['agents', 'hooks', 'live', 'strict', 'verbose'], async (flags, host) => {
		if (flags.live) return checkLive(readLive(flags), host);
		const request = readCheck(flags);
		if (request.agents.size > 0) return agentsJson(await checkAgents(request, host), request.strict);
		return checkJson(await runCheck(request, host), request.strict);
	});
}

/** Grades final answers, as `skillwatch eval --json` does. */
export function evaluate(options: EvalOptions & DryRun): Promise<PlanReport>;
export function evaluate(options?: EvalOptions & RealRun): Promise<EvalReport>;
export function evaluate(options?: EvalOptions & EitherRun): Promise<EvalReport | PlanReport>;
export function evaluate(options: EvalOptions & EitherRun = {}): Promise<EvalReport | PlanReport> {
	const own = ['variant', 'ablation', 'against', 'judgeModel', 'runs', 'allowTools', 'scaffold', 'showHoldout'];
	return callLibrary(options, [...own, ...reportFiles], async (flags, host) => {
		const request = readEval(flags, host);
		const writeReports = prepareEvalReports(flags, host);
		const result = await runEvaluate(request, host);
		host.signal?.throwIfAborted();
		writeReports(result);
		return evalJson(result);
	});
}
