import type {Failure, Fault} from '../../core/runner.ts';

/** `status` is the HTTP status, if the API gave one. */
export type ApiError = {readonly status?: number | null; readonly retryAfterMs?: number};

// Claude Code draws the same line: a longer wait is a usage limit.
const longestWaitMs = 60_000;

function faultOf({status, retryAfterMs = 0}: ApiError, own: Fault | undefined): Fault | undefined {
	if (status === 401) return 'login';
	if (status === 402) return 'billing';
	if (own && own !== 'busy') return own;
	if (retryAfterMs > longestWaitMs) return 'limit';
	return status === 429 ? 'busy' : own;
}

/** Tells a shot's own failure from one that every shot would meet. `own` is what the agent's own patterns have found. */
export function failureOf(error: ApiError, own?: Fault): Failure {
	const fault = faultOf(error, own);
	if (fault) return {kind: 'fault', fault, retryAfterMs: error.retryAfterMs};
	return {kind: error.status === undefined ? 'noResponse' : 'rejected'};
}

/** The wait that a Retry-After header asks for, in seconds or as a date. */
export function retryAfterMsOf(header: string | null | undefined): number | undefined {
	return [Number(header || undefined) * 1000, Date.parse(header ?? '') - Date.now()].find((wait) => wait >= 0);
}
