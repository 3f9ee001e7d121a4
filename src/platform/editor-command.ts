import {executableAt} from './find-executable.ts';

/** The program and the first arguments for a value of `$EDITOR`, such as `code --wait`. The files to open follow them. */
export function editorCommand(editor: string, platform = process.platform): [string, ...string[]] {
	if (platform !== 'win32') return ['/bin/sh', '-c', `${editor} "$@"`, 'sh'];
	// cmd.exe would expand "%" and "&" in the name of a file, so no shell splits the words.
	const words = (editor.match(/(?:"[^"]*"|'[^']*'(?!\S)|\S)+/g) ?? []).map((word) =>
		word.replace(/^'(.*)'$/, '$1').replaceAll('"', ''),
	);
	// A path with spaces is often given without quotes.
	const last = words.findIndex((_, index) => executableAt(words.slice(0, index + 1).join(' ')) !== undefined);
	const length = Math.max(last, 0) + 1;
	return [words.slice(0, length).join(' '), ...words.slice(length)];
}
