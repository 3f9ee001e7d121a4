import {delimiter, dirname} from 'node:path';
import {currentEnv} from '../../platform/environment.ts';

const basics =
	/^(?:PATH|PATHEXT|LANG|LC_\w+|TZ|USER|LOGNAME|SHELL|SYSTEMROOT|COMSPEC|(?:HTTPS?|ALL|NO)_PROXY|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS)$/i;

/** The variables of this process whose names pass the test. */
export function pickVariables(isWanted: (name: string) => boolean): Record<string, string> {
	const entries = Object.entries(currentEnv()).flatMap(([name, value]) =>
		value !== undefined && isWanted(name) ? [[name, value] as const] : [],
	);
	return Object.fromEntries(entries);
}

/** What any program needs, with no home and no credential. Our own loopback servers are reached without a proxy. */
export function baseVariables(passEnv: readonly string[] = []): Record<string, string> {
	const env = pickVariables((name) => basics.test(name) || passEnv.includes(name));
	const direct = [env.NO_PROXY ?? env.no_proxy, '127.0.0.1'].filter(Boolean).join(',');
	// An agent that npm installed starts with "#!/usr/bin/env node".
	const PATH = [env.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter);
	return {...env, PATH, NO_PROXY: direct, no_proxy: direct};
}
