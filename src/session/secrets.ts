import {secretsIn} from '../agents/claude-code/auth/environment.ts';
import {unique} from '../core/lists.ts';
import {redactAndCount} from '../core/redact.ts';
import type {ProviderSettings} from '../core/runner.ts';
import {isSecretName} from '../core/secret-shapes.ts';
import {currentEnv} from '../platform/environment.ts';

/** The values of the credential variables in the environment, and in the settings if they are given. */
export function knownSecrets(settings?: Pick<ProviderSettings, 'env'>): string[] {
	const values = [currentEnv(), settings?.env ?? {}]
		.flatMap((variables) => Object.entries(variables))
		// Under another name, only the password of a URL counts.
		.flatMap(([name, value = '']) =>
			isSecretName(name) ? [value] : secretsIn(name.endsWith('_HEADERS') ? name : '', value),
		);
	return unique(values).filter((value) => value.length >= 8 && !/^(?:[~.]?\/[\w.-]+\/|[A-Z]:\\)/.test(value));
}

/**
 * Hides what has the shape of a credential, and the `known` values. For many texts, or to include the settings, pass
 * `knownSecrets(settings)`. A password in plain prose has no shape, and stays.
 */
export function redactSecrets(text: string, known: readonly string[] = knownSecrets()): string {
	return redactAndCount(text, known).text;
}
