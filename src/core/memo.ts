type Cache<Key, Value> = {
	get(key: Key): Value | undefined;
	set(key: Key, value: Value): unknown;
	delete(key: Key): unknown;
};

/** The value under a key, which is made when it is first asked for. A promise that rejects is made again next time. */
export function memo<Key, Value>(cache: Cache<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
	const known = cache.get(key);
	if (known !== undefined) return known;
	const value = make();
	cache.set(key, value);
	if (value instanceof Promise) value.catch(() => cache.delete(key));
	return value;
}

/** The function with each of its results kept, for as long as the returned one is in use. */
export function memoize<Value>(make: (key: string) => Value): (key: string) => Value {
	const known = new Map<string, Value>();
	return (key) => memo(known, key, () => make(key));
}
