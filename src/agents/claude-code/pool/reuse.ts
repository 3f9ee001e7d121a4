import {mentionsFile} from '../../../core/case.ts';
import type {Staging} from '../../../core/staging.ts';
import type {Exchange} from '../protocol/conclude.ts';

export function hasSessionStart({hooks}: Staging): boolean {
	return hooks.some(({event}) => event === 'SessionStart');
}

/** Why an arm's processes cannot be used twice, if they cannot. */
export function barToReuse(staging: Staging): string | undefined {
	if (hasSessionStart(staging)) return 'a SessionStart hook runs once per process';
	return staging.stateless ? undefined : 'a hook may keep state for a conversation';
}

/**
 * Whether a reset undoes all that this shot did. A file that was mentioned or read can leave a `paths:` skill listed,
 * and after an API error the process may have fallen back to another way of asking.
 */
export function leftNoTrace({result, steps, records, ended, request}: Exchange, prompt: string): boolean {
	const unsound = request && (!('traits' in request) || request.fellBack || request.problem !== undefined);
	const troubled = records.some(
		(record) =>
			(record.type === 'assistant' && record.error !== undefined) ||
			(record.type === 'system' && record.subtype === 'api_retry'),
	);
	return (
		result !== undefined &&
		result.num_turns > 0 &&
		!troubled &&
		!unsound &&
		ended?.failure?.kind !== 'broken' &&
		!mentionsFile(prompt) &&
		!steps.some(({kind}) => kind === 'tool')
	);
}
