// The last line of a skill that `skills install` wrote. Its hash tells an older version from a copy that the user has edited.
import {hashBytes} from '../../core/hash.ts';

const mark = /\n<!-- Installed by skillwatch: \w+ -->\n/;

export function withMark(text: string): string {
	return `${text}\n<!-- Installed by skillwatch: ${hashBytes(text)} -->\n`;
}

/** Git may change a file's line endings, which is not an edit. */
export function textOfCopy(content: Buffer): string {
	return content.toString().replaceAll('\r\n', '\n');
}

export function hasMark(content: Buffer): boolean {
	return mark.test(textOfCopy(content));
}

export function isUnedited(content: Buffer): boolean {
	const text = textOfCopy(content);
	return text === withMark(text.replace(mark, ''));
}
