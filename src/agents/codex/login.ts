// The login stays where it is. Codex reaches it through a link, which it follows when it refreshes the tokens too.
import {existsSync} from 'node:fs';
import {dirname, join} from 'node:path';
import * as z from 'zod';
import {parseJson} from '../../core/text.ts';
import {realPath} from '../../platform/folders.ts';
import {runIn, withWorkspace} from '../../sandbox/run-once.ts';
import type {Setup, SetupContext} from '../driver/driver.ts';
import {baseVariables} from '../driver/environment.ts';
import {commandOf, linkTo} from './app-server.ts';

export type Account = Pick<Setup, 'billing' | 'account'>;

export const loginFile = 'auth.json';
export const apiKey: Account = {billing: 'key', account: 'API key'};
export const noAccount: Account = {billing: 'none', account: 'no credential'};

const claimsSchema = z.object({exp: z.number()});

/** Codex refreshes five minutes before the access token expires. A token without an expiry may be due at any time. */
export const dueTimesSchema = z.object({tokens: z.object({access_token: z.string()})}).transform(({tokens}) => {
	const claims = Buffer.from(tokens.access_token.split('.')[1] ?? '', 'base64url').toString();
	return [(claimsSchema.safeParse(parseJson(claims)).data?.exp ?? 0) * 1000 - 300_000];
});

/** Asks Codex which kind of login it has. Its answer can show a part of the key, so it is never passed on. */
export async function findLogin(context: SetupContext, userHome: string): Promise<Account | undefined> {
	const file = join(userHome, loginFile);
	if (!existsSync(file)) return undefined;
	return withWorkspace(context.sandbox, async (workspace) => {
		await workspace.put([linkTo(userHome, loginFile)]);
		const start = {env: baseVariables(), mounts: {writable: [], readOnly: [userHome, dirname(realPath(file))]}};
		const command = commandOf(context.binary, workspace, ['login', 'status'], start);
		const {ok, stdout, stderr} = await runIn(workspace, command, context.timeoutMs);
		if (!ok) return undefined;
		return /API key/.test(stdout + stderr) ? apiKey : {billing: 'login', account: 'Codex login'};
	});
}
