// The build puts this in place of the string-width package in all bundled code, Ink's included.
import measure, {type Options} from 'string-width';

// oxlint-disable-next-line no-control-regex
const styles = /\u001B\[[\d;]*m/g;
// Printable ASCII, Latin letters, punctuation, arrows, box drawing, shapes and marks: one column each, and no emoji.
const narrow = /^[ -~\u00A0-\u00AC\u00AE-\u017F\u2010-\u2027\u2190-\u21FF\u2500-\u25FC\u26A0\u2713-\u2718]*$/;

/** The package tests each grapheme against several large patterns, unless the whole text is ASCII. A frame has borders. */
export default function stringWidth(text: string, options?: Options): number {
	if (options !== undefined || typeof text !== 'string') return measure(text, options);
	const plain = text.replaceAll(styles, '');
	return narrow.test(plain) ? plain.length : measure(text);
}
