import {legacyHookDecode} from '@exodus/bytes/encoding-lite.js';

export const notUnicode = 'is not Unicode text. Save the file as UTF-8.';

/** Decodes UTF-8, or UTF-16 with a byte order mark. */
export function decodeText(bytes: Buffer): string {
	return legacyHookDecode(bytes);
}

/** The first line that came from another encoding, which leaves replacement characters or zeros. */
export function garbledLine(text: string): number | undefined {
	// oxlint-disable-next-line no-control-regex
	const place = text.search(/[\0\uFFFD]/);
	return place === -1 ? undefined : text.slice(0, place).split('\n').length;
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
