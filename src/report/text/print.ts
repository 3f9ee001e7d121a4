import type {Settings} from '../../core/settings.ts';
import {plainText, textOf, toneOf, type Line, type Span, type Tone} from './line.ts';

// CI runners execute some lines of a job's output. The escape is a visible backslash, because they are .NET programs,
// whose default string comparison skips invisible characters.

// GitHub Actions: "::name::" at the start of a line, after any white space. Colour codes may be stripped on the way.
// oxlint-disable-next-line no-control-regex
const indent = /[\s\u0085\p{Cf}]+|\u001B\[\d+m/uy;
// GitHub's older "##[name]", Azure's "##vso[name]" and TeamCity's "##teamcity[name]", anywhere in a line.
const bracketCommand = /(##(?:vso|teamcity)?)\[/gi;

function escapeLine(line: string): string {
	let start = 0;
	for (indent.lastIndex = 0; indent.test(line);) start = indent.lastIndex;
	return line.startsWith('::', start) ? `${line.slice(0, start)}\\${line.slice(start)}` : line;
}

/** Text that no CI runner takes for a command. Pass whole lines. */
export function escapeLogCommands(text: string): string {
	return text.replaceAll(/[^\n\r]+/g, escapeLine).replaceAll(bracketCommand, String.raw`$1\[`);
}

/** The same for JSON, which still parses to the same values. None of its lines can start inside a string. */
export function escapeLogCommandsInJson(json: string): string {
	return json.replaceAll(bracketCommand, String.raw`$1\u005b`);
}

/** A GitHub Actions command of our own, whose values stay text. Write it as it is, on a line of its own. */
export function workflowCommand(name: string, properties: Readonly<Record<string, string>>, message: string): string {
	const encode = (text: string, special: RegExp): string =>
		escapeLogCommands(text).replaceAll(special, encodeURIComponent);
	const values = Object.entries(properties).map(([key, value]) => `${key}=${encode(value, /[%\r\n:,]/g)}`);
	return `::${name} ${values.join(',')}::${encode(message, /[%\r\n]/g)}`;
}

// The terminal's own palette, which suits its background. Node's styleText would judge by stdout even for stderr.
const styles: Readonly<Record<Tone, readonly [number, number]>> = {
	good: [32, 39],
	bad: [31, 39],
	warn: [33, 39],
	accent: [36, 39],
	dim: [2, 22],
	strong: [1, 22],
};

export function widthFor(stream: NodeJS.WriteStream): number {
	return stream.isTTY && stream.columns > 0 ? Math.max(40, stream.columns) : 120;
}

const asciiSigns = new Map(
	Array.from('╭╮╰╯─│█░▸▹▲▼✓✗◌●○•·…→↔↑↓↵⚠‖▏−–±×', (sign, index) => [
		sign,
		'++++-|#.>>^v+xo*o*-~><^v<!=|--+x'.charAt(index),
	]),
);

/** On a terminal whose locale names another encoding than UTF-8, our own signs become ASCII of the same width. */
function forLocale(text: string): string {
	const {LC_ALL, LC_CTYPE, LANG} = process.env;
	const locale = LC_ALL || LC_CTYPE || LANG;
	return !locale || /utf-?8/i.test(locale) ? text : text.replaceAll(/[^ -~]/g, (sign) => asciiSigns.get(sign) ?? sign);
}

/** A line with its colours, unless the user has asked for none. Bold and dim are not colours, and stay. */
export function paint(line: Line): string {
	const paintSpan = (span: Span): string => {
		const [tone, text] = [toneOf(span), forLocale(textOf(span))];
		const wanted = tone === 'dim' || tone === 'strong' || !process.env.NO_COLOR;
		return tone && wanted && text !== '' ? `\u001B[${styles[tone][0]}m${text}\u001B[${styles[tone][1]}m` : text;
	};
	return line.map(paintSpan).join('');
}

/** All text for stdout and stderr goes through here, so that none of it becomes a command to a CI runner. */
export function writeText(stream: NodeJS.WriteStream, text: string): void {
	stream.write(escapeLogCommands(text));
}

export function print(stream: NodeJS.WriteStream, lines: readonly Line[]): void {
	const draw = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb' ? paint : plainText;
	const text = lines.map((line) => `${draw(line).trimEnd()}\n`).join('');
	writeText(stream, stream.isTTY ? forLocale(text) : text);
}

/** A message for the user, on stderr. */
export function say(message: string, tone?: Tone): void {
	const lines = message.split('\n').map((text) => [{text, tone}]);
	print(process.stderr, lines);
}

/** Prints what a person needs in order to answer the next question. With `--json`, stdout is kept for the result. */
export function show({json}: Pick<Settings, 'json'>, toText: (width: number) => readonly Line[]): void {
	const stream = json ? process.stderr : process.stdout;
	print(stream, toText(widthFor(stream)));
}

let printedJson = false;

export function hasPrintedJson(): boolean {
	return printedJson;
}

/**
 * JSON escapes the low control characters by itself; the high ones can also drive a terminal or end a line.
 * An `indent` of 0 gives one line.
 */
export function printJson(value: object, indent = 2): void {
	const text = JSON.stringify(value, null, indent).replaceAll(
		/[\u007F-\u009F\u2028\u2029]/g,
		(control) => String.raw`\u` + control.charCodeAt(0).toString(16).padStart(4, '0'),
	);
	printedJson = true;
	process.stdout.write(`${escapeLogCommandsInJson(text)}\n`);
}
