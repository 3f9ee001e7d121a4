// The login stays where it is. Codex reaches it through a link, which it follows when it refreshes the tokens too.
import {existsSync, readdirSync} from 'node:fs';
import {basename, dirname, join} from 'node:path';
import {realPath} from '../../platform/folders.ts';
import {runIn} from '../../sandbox/run-once.ts';
import type {Setup, SetupContext} from '../driver/driver.ts';
import {baseVariables} from '../driver/environment.ts';
import {commandOf, linkTo, type Start} from './app-server.ts';

export type Account = Pick<Setup, 'billing' | 'account'>;

export const loginFile = 'auth.json';
export const apiKey: Account = {billing: 'key', account: 'API key'};
export const noAccount: Account = {billing: 'none', account: 'no credential'};

/** A refresh makes a lock file beside the login, so its folder is writable. All else in there is not. */
export function loginMounts(userHome: string): Start['mounts'] {
	const file = realPath(join(userHome, loginFile));
	const folder = dirname(file);
	const others = readdirSync(folder, {withFileTypes: true}).filter(
		(entry) => !entry.name.startsWith(basename(file)) && !entry.isSymbolicLink(),
	);
	return {
		writable: [folder],
		readOnly: [...(realPath(userHome) === folder ? [] : [userHome]), ...others.map(({name}) => join(folder, name))],
	};
}

/** Asks Codex which kind of login it has. Its answer can show a part of the key, so it is never passed on. */
export async function findLogin(context: SetupContext, userHome: string): Promise<Account | undefined> {
	const file = join(userHome, loginFile);
	if (!existsSync(file)) return undefined;
	const workspace = await context.sandbox.open();
	try {
		await workspace.put([linkTo(userHome, loginFile)]);
		const start = {env: baseVariables(), mounts: {writable: [], readOnly: [userHome, dirname(realPath(file))]}};
		const command = commandOf(context.binary, workspace, ['login', 'status'], start);
		const {ok, stdout, stderr} = await runIn(workspace, command, context.timeoutMs);
		if (!ok) return undefined;
		return /API key/.test(stdout + stderr) ? apiKey : {billing: 'login', account: 'Codex login'};
	} finally {
		await workspace.dispose();
	}
}
