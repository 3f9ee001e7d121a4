export type Table = Readonly<Record<string, unknown>>;

// JSON's escapes are TOML's too, but TOML also forbids a bare DEL.
function quote(text: string): string {
	return JSON.stringify(text).replaceAll('\u007F', String.raw`\u007F`);
}

// TOML has no null. The order is fixed because Codex reports settings in one that changes, and the text is hashed.
function assignments(table: object): string[] {
	return Object.entries(table)
		.filter(([, value]) => value !== null && value !== undefined)
		.map(([key, value]) => `${quote(key)} = ${toTomlValue(value)}`)
		.sort();
}

/** JSON data as a TOML value on one line. */
export function toTomlValue(value: unknown): string {
	if (typeof value === 'string') return quote(value);
	if (Array.isArray(value)) return `[${value.map(toTomlValue).join(', ')}]`;
	return typeof value === 'object' && value !== null ? `{${assignments(value).join(', ')}}` : JSON.stringify(value);
}

export function toToml(table: Table): string {
	return `${assignments(table).join('\n')}\n`;
}
