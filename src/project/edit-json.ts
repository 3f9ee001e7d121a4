import {applyEdits, modify, type JSONPath} from 'jsonc-parser';

/** Sets one value in JSON text, or removes it, and keeps the rest of the text as it is. An index of -1 appends. */
export function editJson(text: string, path: JSONPath, value: unknown): string {
	const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
	const formattingOptions = {
		insertSpaces: !indent.includes('\t'),
		tabSize: indent.length,
		eol: text.includes('\r\n') ? '\r\n' : '\n',
	};
	const mark = text.startsWith('\uFEFF') ? '\uFEFF' : '';
	const body = text.slice(mark.length);
	return mark + applyEdits(body, modify(body, path, value, {formattingOptions}));
}
