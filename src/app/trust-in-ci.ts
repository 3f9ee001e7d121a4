import {currentEnv} from '../platform/environment.ts';
import type {Flags} from './host.ts';

/** A CI job runs the project's code anyway, and has nobody to ask. */
export function withTrustInCi(flags: Flags, hasTerminal: boolean): Flags {
	const isJob = !hasTerminal && /^(?:true|1)$/i.test(currentEnv().CI ?? '');
	return isJob ? {...flags, trust: flags.trust ?? true} : flags;
}
