import type {Attempt} from '../../core/runner.ts';
import type {Reply} from './driver.ts';

export type Failure = Pick<Attempt, 'fault' | 'retryAfterMs' | 'rejected' | 'noResponse' | 'throttled'>;

// Google's API rejects a key with HTTP 400, and an agent may notice a missing one before it sends anything.
const badKey = /API key (?:not valid|expired|is missing)/i;
const noCredit = /insufficient[_ ](?:quota|credit|balance|funds)|credit balance|billing/i;
const usedUp = /usage limit|daily quota|per day/i;
const unknownModel = /model.*(?:not found|not exist|not supported)|(?:unknown|invalid|no such) model/i;
// Claude Code draws the same line: a longer wait is a usage limit.
const longestWaitMs = 60_000;

/** Tells a shot's own failure from one that every shot would meet. */
export function failureOf({status, message, retryAfterMs = 0}: Extract<Reply, {end: 'failed'}>): Failure {
	if (status === 401 || status === 403 || badKey.test(message)) return {fault: 'login'};
	if (status === 402 || (status !== undefined && noCredit.test(message) && retryAfterMs === 0))
		return {fault: 'billing'};
	if (status === 404 || unknownModel.test(message)) return {fault: 'model'};
	if (usedUp.test(message) || retryAfterMs > longestWaitMs) return {fault: 'limit'};
	if (status === 429 || (status ?? 0) >= 500) return {fault: 'busy', retryAfterMs};
	return status === undefined ? {noResponse: true} : {rejected: true};
}
