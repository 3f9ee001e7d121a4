import {memo} from './memo.ts';

export function unique<T>(items: Iterable<T>): T[] {
	return [...new Set(items)];
}

/** The first item with each key. */
export function uniqueBy<T>(items: Iterable<T>, keyOf: (item: T) => string): T[] {
	return [...groupBy(items, (item) => [keyOf(item)]).values()].flatMap((same) => same.slice(0, 1));
}

/** The distinct names in texts such as "a, b". */
export function commaList(...texts: readonly string[]): string[] {
	return unique(texts.flatMap((text) => text.split(',')).map((name) => name.trim())).filter(Boolean);
}

export function sum(values: readonly number[]): number {
	return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number | null {
	return values.length === 0 ? null : sum(values) / values.length;
}

/** Groups in order of first appearance. An item may belong to several groups, or to none. */
export function groupBy<T>(items: Iterable<T>, keysOf: (item: T) => readonly string[]): Map<string, T[]> {
	const groups = new Map<string, T[]>();
	for (const item of items) {
		for (const key of keysOf(item)) memo(groups, key, () => []).push(item);
	}
	return groups;
}

/** Each distinct value with its count, most frequent first. */
export function tally(values: readonly string[]): [string, number][] {
	const counts = [...groupBy(values, (value) => [value])].map(([key, all]): [string, number] => [key, all.length]);
	return counts.sort((a, b) => b[1] - a[1]);
}

/** The rows to draw so that the cursor is among them. Drawing only these keeps a frame's cost apart from a list's length. */
export function windowAround<T>(items: readonly T[], cursor: number, room: number): [index: number, item: T][] {
	const first = Math.max(0, Math.min(cursor - Math.floor(room / 2), items.length - room));
	return items.slice(first, first + Math.max(0, room)).map((item, offset) => [first + offset, item]);
}
