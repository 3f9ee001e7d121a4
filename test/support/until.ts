import {vi} from 'vitest';

/** Waits for a condition. The limit only catches a hang. */
export function until<T>(condition: () => T, timeout = 60_000): ReturnType<typeof vi.waitUntil<T>> {
	return vi.waitUntil(condition, {timeout, interval: 50});
}
