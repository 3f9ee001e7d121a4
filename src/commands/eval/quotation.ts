import {unique} from '../../core/lists.ts';

// A trace holds its text as JSON, and a model seldom copies escapes or Markdown's signs.
function plain(text: string): string {
	return text.toLowerCase().replaceAll(/\\[nrt]|[\s\\*_`"'“”‘’\u2060]/g, '');
}

/** Whether a quotation occurs in a text, whatever became of its spacing, emphasis and quote marks. */
export function occursIn(quotation: string, text: string): boolean {
	const parts = quotation
		.split(/…|\.{3}/)
		.map(plain)
		.filter(Boolean);
	const whole = plain(text);
	return parts.length > 0 && unique(parts).every((part) => whole.includes(part));
}
