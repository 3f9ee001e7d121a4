import {resolve} from 'node:path';
import * as z from 'zod';
import {onOrOff, optionalText} from '../core/parse-flags.ts';
import {didYouMean, isSystemError, messageOf, UserError} from '../core/problem.ts';
import {settingsSchema, type Settings} from '../core/settings.ts';
import {withEnvironment} from '../platform/environment.ts';
import {isFolder} from '../project/files/disk.ts';
import {DryRunEnd, withDryRun} from '../session/approval.ts';
import {tell, type Flags, type Host, type RunEvent} from '../session/host.ts';
import type {PlanReport} from '../session/json/plan.ts';
import {withTrustInCi} from '../session/trust.ts';
import {idleFlagWarnings, type Definition, type Usage} from './definition.ts';

type FlagName = Exclude<keyof z.infer<typeof settingsSchema>, 'json' | 'mouse' | 'dryRun'>;

/** The shared flags in camelCase. `reuse: false` is `--no-reuse`. */
type SharedOptions = {
	readonly [Name in FlagName]?: Settings[Name] extends string[] ? string | readonly string[] : Settings[Name];
} & {
	/** The project, and the folder that relative paths start from. Default: the process's. */
	readonly cwd?: string;
	/** The whole environment of this call. Default: `process.env`. */
	readonly env?: Readonly<Record<string, string | undefined>>;
	/** Stops the call, which then rejects with the code `ABORTED`. */
	readonly signal?: AbortSignal;
	/** If it throws, the call stops and rejects with that error. A promise that it returns is not waited for. */
	readonly onEvent?: (event: RunEvent) => unknown;
};

type OwnOptions<Input> = {readonly [Name in keyof Input]: Readonly<Input[Name]>};

export type OptionsOf<Command extends Usage> = SharedOptions & OwnOptions<z.input<Command['options']>>;

/** The options can be left out if none of them is required. */
type Given<Options> = object extends Options ? [options?: Options] : [options: Options];

/** With `dryRun`, a call resolves to the plan, and sends nothing. */
export type LibraryCall<Options, Report> = {
	(options: Options & {readonly dryRun: true}): Promise<PlanReport>;
	(...given: Given<Options & {readonly dryRun?: false}>): Promise<Report>;
	(...given: Given<Options & {readonly dryRun?: boolean}>): Promise<Report | PlanReport>;
};

const envRule = 'must be an object of strings';

// The library's own options. The shared flags are checked together with skillwatch.yaml.
const optionTypes = z.object(
	{
		cwd: optionalText,
		// A plain copy, since zod does not take `process.env` for a record.
		env: z
			.looseObject({}, envRule)
			.pipe(z.record(z.string(), z.string(envRule).optional()))
			.optional(),
		signal: z.instanceof(AbortSignal, {error: 'must be an AbortSignal'}).optional(),
		onEvent: z.custom((value) => typeof value === 'function', 'must be a function').optional(),
		dryRun: onOrOff.optional(),
	},
	'must be an object',
);

const settingNames = Object.keys(settingsSchema.shape).filter((name) => name !== 'json' && name !== 'mouse');

// A mistyped option, such as a cap, must not be ignored.
function requireValid(options: Flags, own: z.ZodObject): void {
	const [issue] = (optionTypes.safeParse(options).error ?? own.safeParse(options).error)?.issues ?? [];
	if (issue) {
		const [name] = issue.path;
		throw new UserError(`${name === undefined ? 'The options' : `The option "${String(name)}"`} ${issue.message}.`);
	}
	const known = [...settingNames, ...Object.keys(optionTypes.shape), ...Object.keys(own.shape)];
	const unknown = Object.keys(options).find((name) => options[name] !== undefined && !known.includes(name));
	if (unknown !== undefined) throw new UserError(`There is no option "${unknown}".${didYouMean(unknown, known)}`);
}

async function reportOf(command: Definition, flags: Flags, host: Host): Promise<object> {
	for (const text of idleFlagWarnings(command, flags)) tell(host, text, 'warning');
	const action = await command.load();
	try {
		const {toJson, writeReports} = await action(withTrustInCi(withDryRun(flags), false), host);
		host.signal?.throwIfAborted();
		writeReports?.();
		return toJson();
	} catch (error) {
		if (error instanceof DryRunEnd) return error.report;
		throw error;
	}
}

async function callLibrary(command: Definition, options: SharedOptions = {}): Promise<unknown> {
	requireValid(options, command.options);
	const {cwd = '.', env = process.env, signal, onEvent, ...flags} = options;
	if (!isFolder(resolve(cwd)))
		throw new UserError(`${cwd} is not a folder. Set "cwd" to the folder of a project.`, {code: 'NOT_FOUND'});
	// A listener that throws would otherwise break the scheduler in the middle of a step.
	const listenerFailure = new AbortController();
	let hasEnded = false;
	const fail = (error: unknown): void => {
		// With no call left to reject, the error must not be lost.
		if (hasEnded && !listenerFailure.signal.aborted) throw error;
		listenerFailure.abort(error);
	};
	const emit = (event: RunEvent): void => {
		if (listenerFailure.signal.aborted) return;
		try {
			const result = onEvent?.(event);
			if (result instanceof Promise) result.catch(fail);
		} catch (error) {
			fail(error);
		}
	};
	const host = {onEvent: emit, signal: AbortSignal.any([listenerFailure.signal, ...(signal ? [signal] : [])])};
	try {
		host.signal.throwIfAborted();
		const report = await withEnvironment({cwd: resolve(cwd), env: {...env}}, () => reportOf(command, flags, host));
		host.signal.throwIfAborted();
		// This drops the keys whose value is undefined, as printing does.
		return JSON.parse(JSON.stringify(report));
	} catch (error) {
		listenerFailure.signal.throwIfAborted();
		if (signal?.aborted)
			throw new UserError('The call was aborted. Finished shots are stored.', {code: 'ABORTED', cause: signal.reason});
		if (isSystemError(error)) throw new UserError(messageOf(error), {code: 'SYSTEM_ERROR', cause: error});
		throw error;
	} finally {
		hasEnded = true;
	}
}

/** A function that runs the command with its own environment and working folder, and returns what `--json` would print. */
export function libraryCall<Options, Report extends object>(command: Definition<Report>): LibraryCall<Options, Report> {
	return ((options?: SharedOptions) => callLibrary(command, options)) as LibraryCall<Options, Report>;
}
