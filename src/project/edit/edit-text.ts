import {decodeText} from '../../core/decode.ts';

type Encoding = {readonly decode: (bytes: Buffer) => string; readonly encode: (text: string) => Buffer};

function encodingNamed(name: BufferEncoding): Encoding {
	return {decode: (bytes) => bytes.toString(name), encode: (text) => Buffer.from(text, name)};
}

const unicode: readonly Encoding[] = [
	encodingNamed('utf8'),
	encodingNamed('utf16le'),
	{
		decode: (bytes) => new TextDecoder('utf-16be', {ignoreBOM: true}).decode(bytes),
		encode: (text) => Buffer.from(text, 'utf16le').swap16(),
	},
];

/** Each text that `edit` makes of a file's, in the file's encoding and with its byte order mark. */
export function editText(content: Buffer, edit: (text: string) => readonly string[]): Buffer[] {
	const read = decodeText(content);
	// Latin-1 has one character a byte, so it keeps the bytes of any other encoding.
	const {decode, encode} =
		unicode.find((encoding) => encoding.decode(content).replace(/^\uFEFF/, '') === read) ?? encodingNamed('latin1');
	const text = decode(content);
	const marks = /^\uFEFF*/.exec(text)?.[0] ?? '';
	return edit(text.slice(marks.length)).map((edited) => encode(marks + edited));
}
