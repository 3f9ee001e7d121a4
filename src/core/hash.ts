import {createHash} from 'node:crypto';

export function hashBytes(bytes: Uint8Array | string): string {
	return createHash('sha256').update(bytes).digest('hex').slice(0, 24);
}

export function hashOf(...values: readonly unknown[]): string {
	return hashBytes(JSON.stringify(values));
}
