// Tells the values that must be hidden wherever they appear from those, such as "development", that any text may hold.
import {findShapes} from './redact.ts';
import {isSecretName} from './secret-shapes.ts';

const shortName = /(?:^|[_.-])(?:key|pw|pwd|pin|salt|pepper|auth)$|(?:passw(?:or)?d|secret)[_.-]/i;
const commonValue =
	/^(?:true|false|null|none|undefined|(?:en|dis)abled|required|optional|default|development|production|staging|local(?:host)?|test(?:ing)?|example|dummy|pass(?:word)?|secret|token|bearer|basic|admin|root|user|postgres|mysql|redis|redacted|\d{1,5})$/i;
const referenceOrPath = /^(?:\$[{(]|\$[A-Z_]+$|<.*>$|\[redacted]|[*x.]+$|[~.]{0,2}\/[\w.-]+\/[\w./ -]*$|[A-Z]:\\)/;
const url = /^[a-z][a-z\d+.:-]*:\/\/(?:([^\s/:]*)(?::(\S*))?@)?[^\s/?]*(\S*)$/i;

// A number or a date; a few words; a region or a model; a host, a file or an e-mail address.
const ordinary = [
	/^[^a-z]*$|\s/i,
	/^[a-z_./,:-]{1,19}$/i,
	/^[a-z]+(?:[-_.][a-z]+)*(?:[-_.]?v?\d{1,2}[a-z]?)(?:[-_.](?:\d+|[a-z]+))*$(?<=[-_.].*)/i,
	/^[\w@/.-]+\.[a-z]{2,8}(?::\d+)?$/,
];

function decoded(text: string): string {
	try {
		return decodeURIComponent(text);
	} catch {
		return text;
	}
}

function looksGenerated(value: string): boolean {
	return value.length >= 8 && !ordinary.some((form) => form.test(value));
}

/** Whether a credential is unusual enough to be replaced in any text. */
export function isDistinctive(value: string): boolean {
	return value.length >= 4 && !commonValue.test(value) && !referenceOrPath.test(value);
}

export function namesSecret(name: string): boolean {
	return isSecretName(name) || shortName.test(name);
}

function credentialsOfUrl(value: string): string[] | undefined {
	const [isUrl, user = '', password = '', rest = ''] = (/\s/.test(value) ? undefined : url.exec(value)) ?? [];
	const tokens = [user, ...rest.split(/[/?&=#]/)].filter((part) => part.length >= 16 && looksGenerated(part));
	return isUrl ? [password, decoded(password), ...tokens] : undefined;
}

/** The parts of a private setting to hide: all of it if its name or its form suggests a secret, or a URL's credentials. */
export function secretParts(name: string, value: string): string[] {
	const hidesAll = namesSecret(name) || looksGenerated(value);
	// A key may take several lines, of which a hook prints one.
	const lines = value.split('\n').filter((line) => line.length >= 16 && looksGenerated(line));
	const parts = credentialsOfUrl(value) ?? [...(hidesAll ? [value] : []), ...lines];
	return [...parts, ...findShapes(value)].map((part) => part.trim()).filter(isDistinctive);
}

/** The credentials that a text shows by their shape, and that can be recognized without it. */
export function generatedSecretsIn(text: string): string[] {
	return findShapes(text).filter((value) => isDistinctive(value) && looksGenerated(value));
}
