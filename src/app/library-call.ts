import {resolve} from 'node:path';
import * as z from 'zod';
import {didYouMean, isSystemError, messageOf, UserError} from '../core/problem.ts';
import {settingsSchema} from '../core/settings.ts';
import {withEnvironment} from '../platform/environment.ts';
import {isFolder} from '../project/files/disk.ts';
import {DryRunEnd, withDryRun} from './dry-run.ts';
import type {RunEvent} from './events.ts';
import type {Flags, Host} from './host.ts';
import type {PlanReport} from './json/plan.ts';
import type {EitherRun, SharedOptions} from './library-options.ts';
import {withTrustInCi} from './trust-in-ci.ts';

const text = z.string('must be text').optional();
const envRule = 'must be an object of strings';

// The options that no use case checks: either they are the library's own, or the command line can only give the right type.
const optionTypes = z.object(
	{
		cwd: text,
		// A plain copy, since zod does not take `process.env` for a record.
		env: z
			.looseObject({}, envRule)
			.pipe(z.record(z.string(), z.string(envRule).optional()))
			.optional(),
		signal: z.instanceof(AbortSignal, {error: 'must be an AbortSignal'}).optional(),
		onEvent: z.custom((value) => typeof value === 'function', 'must be a function').optional(),
		reuse: z.boolean('must be true or false').optional(),
		dryRun: z.boolean('must be true or false').optional(),
		variant: text,
		after: text,
		live: z.boolean('must be true or false').optional(),
		junit: text,
		markdown: text,
		html: text,
	},
	'must be an object',
);

const sharedNames = [
	...Object.keys(settingsSchema.shape).filter((name) => name !== 'json' && name !== 'mouse'),
	'cwd',
	'env',
	'signal',
	'onEvent',
];

// A mistyped option, such as a cap, must not be ignored.
function requireValid(options: Flags, ownFlags: readonly string[]): void {
	const [issue] = optionTypes.safeParse(options).error?.issues ?? [];
	if (issue) {
		const [name] = issue.path;
		throw new UserError(`${name === undefined ? 'The options' : `The option "${String(name)}"`} ${issue.message}.`);
	}
	const known = [...sharedNames, ...ownFlags];
	const unknown = Object.keys(options).find((name) => options[name] !== undefined && !known.includes(name));
	if (unknown !== undefined) throw new UserError(`There is no option "${unknown}".${didYouMean(unknown, known)}`);
}

function planOf(error: unknown): PlanReport {
	if (error instanceof DryRunEnd) return error.report;
	throw error;
}

/** Runs a use case with its own environment and working folder, and returns the data that `--json` would print. */
export async function callLibrary<Report>(
	options: SharedOptions & EitherRun,
	ownFlags: readonly string[],
	useCase: (flags: Flags, host: Host) => Promise<Report>,
): Promise<Report | PlanReport> {
	requireValid(options, ownFlags);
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
		const report = await withEnvironment({cwd: resolve(cwd), env: {...env}}, () =>
			useCase(withTrustInCi(withDryRun(flags), false), host),
		).catch(planOf);
		host.signal.throwIfAborted();
		// This drops the keys whose value is undefined, as printing does.
		return JSON.parse(JSON.stringify(report)) as Report | PlanReport;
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
