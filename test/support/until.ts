import {vi} from 'vitest';

/** Waits for a condition. The limit only catches a hang. */
export function until<T>(condition: () => T): ReturnType<typeof vi.waitUntil<T>> {
	return vi.waitUntil(condition, {timeout: 60_000, interval: 50});
}
