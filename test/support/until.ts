import {vi} from 'vitest';

/** Waits for a condition. The limit only catches a hang. */
export function until<T>(
	condition: () => T,
	timeout = Number(process.env.UNTIL_MS ?? 60_000),
): ReturnType<typeof vi.waitUntil<T>> {
	return vi.waitUntil(condition, {timeout, interval: 50});
}
