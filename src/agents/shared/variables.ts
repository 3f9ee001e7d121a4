import {delimiter, dirname} from 'node:path';
import {currentEnv} from '../../platform/environment.ts';

export type Variables = Readonly<Record<string, string>>;

/** The variables that pass the test, by default among those of this process. */
export function pickVariables(isWanted: (name: string, value: string) => boolean, env = currentEnv()): Variables {
	const entries = Object.entries(env).flatMap(([name, value]) =>
		value !== undefined && isWanted(name, value) ? [[name, value] as const] : [],
	);
	return Object.fromEntries(entries);
}

/** An agent that npm installed starts with "#!/usr/bin/env node". */
export function pathWithNode({PATH}: Variables): string {
	return [PATH, dirname(process.execPath)].filter(Boolean).join(delimiter);
}
