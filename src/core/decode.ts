/** Decodes UTF-8 or UTF-16, with or without a byte order mark, and falls back to Windows-1252. */
export function decodeText(bytes: Buffer): string {
	const [first, second] = bytes;
	if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0))
		return new TextDecoder('utf-16le').decode(bytes);
	if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0))
		return new TextDecoder('utf-16be').decode(bytes);
	try {
		return new TextDecoder('utf-8', {fatal: true}).decode(bytes);
	} catch {
		// Some versions of Node decode "windows-1252" as Latin-1, which loses the curly quotes and dashes.
		const upper = '€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008DŽ\u008F\u0090‘’“”•–—˜™š›œ\u009DžŸ';
		return bytes.toString('latin1').replaceAll(/[\u0080-\u009F]/g, (byte) => upper.charAt(byte.charCodeAt(0) - 0x80));
	}
}

/** Decodes a data file, removes byte order marks and a Markdown fence, and normalizes line endings. Line numbers stay. */
export function decodeData(bytes: Buffer): string {
	const text = decodeText(bytes)
		.replace(/^\uFEFF+/, '')
		.replaceAll(/\r\r?\n|\r/g, '\n');
	const whole = text.endsWith('\u001A') ? text.slice(0, -1) : text;
	return /^```\w*(\n[^]*\n)```$/.exec(whole.trimEnd())?.[1] ?? whole;
}

/** Text copied from a web page has no-break spaces where YAML needs plain ones: in the indent, and after a key. */
export function withPlainSpaces(yaml: string): string {
	return yaml.replaceAll(/^[ \u00A0]*(?:-[ \u00A0]+)?(?:\w[\w-]*:\u00A0+)?/gm, (lead) =>
		lead.replaceAll('\u00A0', ' '),
	);
}
