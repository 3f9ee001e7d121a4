import {count} from './text.ts';

const hourMs = 3_600_000;
export const dayMs = 24 * hourMs;

/** An older shot counts in no rate. The model behind an id can change without notice. */
export const longestAgeMs = 14 * dayMs;

/** Shots that are further apart are never compared. */
export const longestGapMs = dayMs;

/** Such as "3 days ago". */
export function ageText(at: number): string {
	const ms = Date.now() - at;
	if (ms < hourMs) return `${Math.max(1, Math.floor(ms / 60_000))} min ago`;
	return `${ms < dayMs ? count(Math.floor(ms / hourMs), 'hour') : count(Math.floor(ms / dayMs), 'day')} ago`;
}

export function dollars(amount: number): string {
	if (amount > 0 && amount < 0.00005) return '<$0.0001';
	return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}
