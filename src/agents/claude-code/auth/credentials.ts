import {currentEnv} from '../../../platform/environment.ts';
import {readEnvironment} from './environment.ts';
import type {ProviderSettings} from '../../../core/runner.ts';

/** The credentials in use: those that `claude` and its hooks get, and skillwatch's own key for Daytona. */
export function readCredentials(access: ProviderSettings, passEnv: readonly string[]): string[] {
	const daytona = currentEnv().DAYTONA_API_KEY ?? '';
	return [...readEnvironment(access, passEnv).secrets, ...(daytona.length >= 8 ? [daytona] : [])];
}
