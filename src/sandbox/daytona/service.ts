// The only file that imports the Daytona SDK, which takes a third of a second to load and cannot be bundled.
import {hostname, userInfo} from 'node:os';
import type {Daytona, Sandbox} from '@daytonaio/sdk';
import {hashOf} from '../../core/hash.ts';
import {UserError} from '../../core/problem.ts';
import {isMissing, withRetry} from './retry.ts';
import {currentEnv} from '../../platform/environment.ts';

export type Service = Daytona;
export type Handle = Sandbox;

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
export async function openService(): Promise<Service> {
	const apiKey = requireKey();
	const {Daytona} = await import('@daytonaio/sdk');
	const {DAYTONA_API_URL: url, DAYTONA_TARGET: target} = currentEnv();
	return new Daytona({apiKey, apiUrl: url || publicUrl, target, requestTimeoutMs, useDeprecatedPolling: true});
}

/** Undefined if it does not exist or is being deleted. */
export async function lookUp(service: Service, idOrName: string): Promise<Handle | undefined> {
	try {
		const handle = await withRetry(() => service.get(idOrName));
		return handle.state === 'destroyed' || handle.state === 'destroying' ? undefined : handle;
	} catch (error) {
		if (isMissing(error)) return undefined;
		throw error;
	}
}

/** The list can be out of date, so each entry is fetched again and its labels are checked. */
export async function findByLabels(service: Service, labels: Readonly<Record<string, string>>): Promise<Handle[]> {
	const ids = await withRetry(async () => {
		const listed: string[] = [];
		for await (const {id} of service.list({labels})) listed.push(id);
		return listed;
	});
	const handles = await Promise.all(ids.map((id) => lookUp(service, id)));
	return handles.filter(
		(handle): handle is Handle =>
			handle !== undefined && Object.entries(labels).every(([name, value]) => handle.labels[name] === value),
	);
}

export async function remove(handle: Handle): Promise<void> {
	// A sandbox that is changing state answers 409 until it has.
	await withRetry(() => handle.delete(), {also: [409]}).catch((error: unknown) => {
		if (!isMissing(error)) throw error;
	});
}
