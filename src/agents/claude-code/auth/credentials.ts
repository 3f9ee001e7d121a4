import {currentEnv} from '../../../platform/environment.ts';
import type {ProviderConfig} from '../../../project/claude-settings.ts';
import {readEnvironment} from './environment.ts';

/** The credentials in use: those that `claude` and its hooks get, and skillwatch's own key for Daytona. */
export function readCredentials(access: ProviderConfig, passEnv: readonly string[]): string[] {
	const daytona = currentEnv().DAYTONA_API_KEY ?? '';
	return [...readEnvironment(access, passEnv).secrets, ...(daytona.length >= 8 ? [daytona] : [])];
}
