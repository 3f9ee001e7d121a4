import {hostname, userInfo} from 'node:os';
import {setTimeout as sleep} from 'node:timers/promises';
import type {Daytona, Sandbox as Handle} from '@daytonaio/sdk';
import * as z from 'zod';
import {hashOf} from '../../core/hash.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import {clip, oneLine} from '../../core/text.ts';
import {currentEnv} from '../../platform/environment.ts';
import {sandboxFailed} from '../sandbox.ts';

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

/** For a `catch` in which a failure with this status is no error. */
export function ignoreStatus(status: number): (error: unknown) => undefined {
	return (error) => {
		if (statusOf(error) !== status) throw error;
	};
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
	const refused = `Daytona refused the key (${detail}). Check DAYTONA_API_KEY.`;
	if (status === 401 || status === 403) return new UserError(refused, {code: 'NO_CREDENTIAL', cause: error});
	const message =
		status === 400
			? `Daytona rejected the request (${detail}). If its quota is used up, lower --sandboxes, or free some with "skillwatch clean". Otherwise use --sandbox local.`
			: `Daytona failed: ${detail}. Try again, or use --sandbox local.`;
	return sandboxFailed(message, error);
}

const publicUrl = 'https://app.daytona.io/api';
const requestTimeoutMs = 60_000;

/** Others in the same organisation may use skillwatch too, and their sandboxes are not ours. */
export function ownLabels(): Record<string, string> {
	return {'created-by': 'skillwatch', 'skillwatch-owner': hashOf(hostname(), userInfo().username)};
}

export function requireKey(): string {
	const key = currentEnv().DAYTONA_API_KEY;
	if (!key)
		throw new UserError('Daytona needs a key. Set DAYTONA_API_KEY, or use --sandbox local.', {code: 'NO_CREDENTIAL'});
	return key;
}

/** Every option is explicit, or the SDK would read .env files. Polling opens no socket that could keep the process alive. */
export async function openService(): Promise<Daytona> {
	const apiKey = requireKey();
	// The SDK takes a third of a second to load, and cannot be bundled.
	const {Daytona} = await import('@daytonaio/sdk');
	const {DAYTONA_API_URL: url, DAYTONA_TARGET: target} = currentEnv();
	return new Daytona({apiKey, apiUrl: url || publicUrl, target, requestTimeoutMs, useDeprecatedPolling: true});
}

/** Undefined if it does not exist or is being deleted. */
export async function lookUp(service: Daytona, idOrName: string): Promise<Handle | undefined> {
	const handle = await withRetry(() => service.get(idOrName)).catch(ignoreStatus(404));
	return handle?.state === 'destroyed' || handle?.state === 'destroying' ? undefined : handle;
}

/** The list can be out of date, so each entry is fetched again and its labels are checked. */
export async function findByLabels(service: Daytona, labels: Readonly<Record<string, string>>): Promise<Handle[]> {
	const ids = await withRetry(async () => {
		const listed: string[] = [];
		for await (const {id} of service.list({labels})) listed.push(id);
		return listed;
	});
	const handles = await Promise.all(ids.map((id) => lookUp(service, id)));
	const hasLabels = (handle: Handle): boolean =>
		Object.entries(labels).every(([name, value]) => handle.labels[name] === value);
	return handles.filter((handle) => handle !== undefined).filter(hasLabels);
}

export async function remove(handle: Handle): Promise<void> {
	// A sandbox that is changing state answers 409 until it has.
	await withRetry(() => handle.delete(), {also: [409]}).catch(ignoreStatus(404));
}
