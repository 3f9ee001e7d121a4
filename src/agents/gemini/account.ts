import {existsSync} from 'node:fs';
import {join} from 'node:path';
import * as z from 'zod';
import {hostOf} from '../../core/text.ts';
import type {Setup} from '../driver/driver.ts';
import type {Variables} from '../shared/variables.ts';

export const loginFile = 'oauth_creds.json';

// Google's library refreshes a token five minutes before it expires.
export const dueTimesSchema = z.object({expiry_date: z.number()}).transform(({expiry_date: at}) => [at - 300_000]);

/**
 * Runs inside Gemini CLI, which saves a refreshed login by renaming a file over it. That would replace our link, and leave
 * the new token in the scratch home. It is synchronous, so that no signal handler runs halfway through.
 */
export const saveThroughLinkScript = String.raw`
const fs = require('node:fs');
const {rename} = fs.promises;
fs.promises.rename = async (from, to) => {
	if (!String(to).endsWith('${loginFile}') || !fs.lstatSync(to, {throwIfNoEntry: false})?.isSymbolicLink())
		return rename(from, to);
	const real = fs.realpathSync(to);
	const beside = real + '.' + require('node:crypto').randomUUID() + '.tmp';
	fs.copyFileSync(from, beside);
	fs.renameSync(beside, real);
	fs.rmSync(from);
};
require('node:module').syncBuiltinESMExports();
`;

// How the user signs in, from their settings, their variables and which files exist.
export type Account = Pick<Setup, 'billing' | 'account' | 'gateway'> & {
	/** Gemini CLI's own name for the way to sign in. */
	readonly authType: string;
};

export const keyAuth = 'gemini-api-key';

export const encryptedFile = 'gemini-credentials.json';

/** In `.gemini`. They are linked into the scratch home, where Gemini CLI reads them itself. */
export const loginFiles = [loginFile, 'google_accounts.json', encryptedFile];

/** Choose the provider, and must not reach a probe. */
export const providerVariables =
	/^(?:GEMINI_(?:API_KEY(?:_AUTH_MECHANISM)?|CLI_(?:CUSTOM_HEADERS|USE_COMPUTE_ADC)|FORCE_(?:ENCRYPTED_)?FILE_STORAGE)|GOOGLE_(?:API_KEY|APPLICATION_CREDENTIALS|(?:GEMINI|VERTEX)_BASE_URL|GENAI_\w+|CLOUD_(?:PROJECT(?:_ID)?|QUOTA_PROJECT|LOCATION|ACCESS_TOKEN))|CODE_ASSIST_(?:ENDPOINT|API_VERSION)|CLOUDSDK_CONFIG|CLOUD_SHELL|DBUS_SESSION_BUS_ADDRESS)$/;

export const secretVariables = [
	'GEMINI_API_KEY',
	'GOOGLE_API_KEY',
	'GOOGLE_CLOUD_ACCESS_TOKEN',
	'GEMINI_CLI_CUSTOM_HEADERS',
];

function authTypeOf(env: Variables): string {
	if (env.GOOGLE_GENAI_USE_GCA === 'true') return 'oauth-personal';
	if (env.GOOGLE_GENAI_USE_VERTEXAI === 'true') return 'vertex-ai';
	if (env.GEMINI_API_KEY) return keyAuth;
	if (env.GOOGLE_GEMINI_BASE_URL) return 'gateway';
	const isOnGoogleCloud = env.CLOUD_SHELL === 'true' || env.GEMINI_CLI_USE_COMPUTE_ADC === 'true';
	return isOnGoogleCloud ? 'compute-default-credentials' : keyAuth;
}

/** The file of variables that Gemini CLI would load from this home. It often holds the API key. */
export function findEnvFile(home: string): string | undefined {
	return [join(home, '.gemini', '.env'), join(home, '.env')].find((path) => existsSync(path));
}

export function findAccount(home: string, selectedType: string | undefined, env: Variables): Account {
	const authType = selectedType || authTypeOf(env);
	const none: Account = {authType, billing: 'none', account: 'no credential'};
	if (authType === 'vertex-ai')
		return {authType, billing: 'cloud', account: 'Vertex AI', gateway: hostOf(env.GOOGLE_VERTEX_BASE_URL)};
	if (authType === keyAuth || authType === 'gateway') {
		// A user who has chosen a key in Gemini CLI may have it in the system's keychain.
		const hasKey = authType === 'gateway' || selectedType || env.GEMINI_API_KEY || findEnvFile(home);
		return hasKey ? {authType, billing: 'key', account: 'API key', gateway: hostOf(env.GOOGLE_GEMINI_BASE_URL)} : none;
	}
	const gateway = hostOf(env.CODE_ASSIST_ENDPOINT);
	if (authType !== 'oauth-personal') return {authType, billing: 'cloud', account: 'Google Cloud', gateway};
	const hasLogin =
		existsSync(join(home, '.gemini', loginFile)) ||
		env.GOOGLE_APPLICATION_CREDENTIALS ||
		env.GOOGLE_CLOUD_ACCESS_TOKEN ||
		env.GEMINI_FORCE_ENCRYPTED_FILE_STORAGE;
	return hasLogin ? {authType, billing: 'login', account: 'Google login', gateway} : none;
}
