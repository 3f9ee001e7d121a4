import {setTimeout as sleep} from 'node:timers/promises';
import * as z from 'zod';
import {messageOf, UserError} from '../../core/problem.ts';
import {clip, oneLine} from '../../core/text.ts';

const maxAttempts = 6;
const firstWaitMs = 200;
const longestWaitMs = 60_000;
const retryHeaders = ['', '-authenticated', '-sandbox-create', '-sandbox-lifecycle', '-anonymous'].map(
	(suffix) => `retry-after${suffix}`,
);
const failureSchema = z
	.object({statusCode: z.number().optional(), headers: z.custom<{get?: (name: string) => unknown}>().optional()})
	.catch({});

export function statusOf(error: unknown): number | undefined {
	return failureSchema.parse(error).statusCode;
}

export function isMissing(error: unknown): boolean {
	return statusOf(error) === 404;
}

function retryAfterMs(error: unknown): number {
	const {headers} = failureSchema.parse(error);
	return 1000 * Math.max(...retryHeaders.map((name) => Number(headers?.get?.(name)) || 0));
}

/** The SDK does not retry. This waits after a 429 as long as its header asks, and retries after a 5xx or no response. */
export async function withRetry<T>(
	request: () => Promise<T>,
	{also = [], only}: {also?: readonly number[]; only?: readonly number[]} = {},
): Promise<T> {
	for (let attempt = 1; ; attempt++) {
		try {
			return await request();
		} catch (error) {
			const status = statusOf(error);
			const isTransient =
				status === undefined
					? error instanceof Error && /Connection/.test(error.name)
					: status === 429 || status >= 500 || also.includes(status);
			const wait = Math.max(retryAfterMs(error), firstWaitMs * 2 ** (attempt - 1));
			if (!(only?.includes(status ?? 0) ?? isTransient) || attempt === maxAttempts || wait > longestWaitMs) throw error;
			await sleep(wait);
		}
	}
}

/** Turns a Daytona failure into an error that says how to fix it. */
export function explain(error: unknown): UserError {
	if (error instanceof UserError) return error;
	const [status, detail] = [statusOf(error), clip(oneLine(messageOf(error)), 300).replace(/\.$/, '')];
	if (status === 401 || status === 403)
		return new UserError(`Daytona refused the key (${detail}). Check DAYTONA_API_KEY.`, {
			code: 'NO_CREDENTIAL',
			cause: error,
		});
	const message =
		status === 400
			? `Daytona rejected the request (${detail}). If its quota is used up, lower --sandboxes, or free some with "skillwatch clean". Otherwise use --sandbox local.`
			: `Daytona failed: ${detail}. Try again, or use --sandbox local.`;
	return new UserError(message, {code: 'SANDBOX_FAILED', cause: error});
}
