import * as z from 'zod';
import {parseJson} from '../../core/text.ts';
import type {Reply} from '../driver/driver.ts';

export const turnErrorSchema = z.object({
	message: z.string(),
	additionalDetails: z.string().nullish(),
	codexErrorInfo: z.unknown().optional(),
});

const withStatusSchema = z.record(z.string(), z.object({httpStatusCode: z.number()}));
const apiErrorSchema = z.object({error: z.object({message: z.string()})});

// For these, Codex gives a name in place of the status.
const statuses: Readonly<Record<string, number>> = {
	badRequest: 400,
	contextWindowExceeded: 400,
	cyberPolicy: 400,
	bioPolicy: 400,
	unauthorized: 401,
	apiKeySpendLimitExceeded: 402,
	projectSpendLimitExceeded: 402,
	organizationSpendLimitExceeded: 402,
	modelNotFound: 404,
	usageLimitExceeded: 429,
	rateLimitExceeded: 429,
	flexUnavailable: 429,
	internalServerError: 500,
	serverOverloaded: 503,
};

// Codex does not pass on a Retry-After header, but the API's message often has the time too.
function retryAfterOf(message: string): number | undefined {
	const [, amount, unit] = /try again in (\d+(?:\.\d+)?) ?(ms|s)/i.exec(message) ?? [];
	return amount === undefined ? undefined : Math.ceil(Number(amount) * (unit === 'ms' ? 1 : 1000));
}

/** `hasBegun` is whether any of the reply had arrived. */
export function endOfError(error: z.infer<typeof turnErrorSchema>, hasBegun: boolean): Reply {
	const {codexErrorInfo: info, additionalDetails} = error;
	// The message of an error that Codex would retry is only "Reconnecting".
	const text = additionalDetails && error.message.startsWith('Reconnecting') ? additionalDetails : error.message;
	const body = parseJson(text);
	const message = apiErrorSchema.safeParse(body).data?.error.message ?? text.replace(/^unexpected status \d+ /, '');
	const given =
		typeof info === 'string'
			? statuses[info]
			: Object.values(withStatusSchema.safeParse(info).data ?? {})[0]?.httpStatusCode;
	// Only for a 400 is the message the bare body of the response.
	const status = given ?? (body === undefined ? undefined : 400);
	const isCutShort = /Incomplete response|disconnected before completion(?!: error sending request)/.test(text);
	if (status === undefined && (hasBegun || isCutShort)) return {end: 'broken', message};
	return {end: 'failed', message, status, retryAfterMs: retryAfterOf(message)};
}
