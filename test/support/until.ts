import {vi} from 'vitest';

// Read once, since a test may replace the environment.
const longestWait = Number(process.env.UNTIL_MS ?? 60_000);

/** Waits for a condition. The limit only catches a hang. */
export function until<T>(condition: () => T, timeout = longestWait): ReturnType<typeof vi.waitUntil<T>> {
	return vi.waitUntil(condition, {timeout, interval: 50});
}
