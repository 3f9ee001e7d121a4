import {resolve} from 'node:path';
import {codeOf, didYouMean, messageOf, UserError} from '../core/problem.ts';
import {settingsSchema} from '../core/settings.ts';
import {withEnvironment} from '../platform/environment.ts';
import type {RunEvent} from './events.ts';
import type {Flags, Host} from './host.ts';
import type {SharedOptions} from './library-options.ts';

// A mistyped option, such as a cap, must not be ignored.
function requireKnown(flags: Flags, own: readonly string[]): void {
	const known = [...Object.keys(settingsSchema.shape), 'C', ...own];
	const unknown = Object.keys(flags).find((name) => flags[name] !== undefined && !known.includes(name));
	if (unknown !== undefined) throw new UserError(`There is no option "${unknown}".${didYouMean(unknown, known)}`);
}

/** Runs a use case with its own environment and working folder, and returns the data that `--json` would print. */
export async function callLibrary<Report>(
	{cwd = '.', env = process.env, signal, onEvent, ...flags}: SharedOptions,
	ownFlags: readonly string[],
	useCase: (flags: Flags, host: Host) => Promise<Report>,
): Promise<Report> {
	requireKnown(flags, ownFlags);
	// A listener that throws would otherwise break the scheduler in the middle of a step.
	const listenerFailure = new AbortController();
	const emit = (event: RunEvent): void => {
		try {
			onEvent?.(event);
		} catch (error) {
			listenerFailure.abort(error);
		}
	};
	const host = {onEvent: emit, signal: AbortSignal.any([listenerFailure.signal, ...(signal ? [signal] : [])])};
	try {
		host.signal.throwIfAborted();
		const report = await withEnvironment({cwd: resolve(cwd), env: {...env}}, () => useCase(flags, host));
		host.signal.throwIfAborted();
		return JSON.parse(JSON.stringify(report)) as Report;
	} catch (error) {
		listenerFailure.signal.throwIfAborted();
		if (signal?.aborted)
			throw new UserError('The call was aborted. Finished shots are stored.', {code: 'ABORTED', cause: signal.reason});
		if (/^E[A-Z]+$/.test(codeOf(error) ?? ''))
			throw new UserError(messageOf(error), {code: 'SYSTEM_ERROR', cause: error});
		throw error;
	}
}
