import {textOf, toneOf, type Line, type Span, type Tone} from './line.ts';
import {escapeLogCommands, escapeLogCommandsInJson} from './log-commands.ts';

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

export function plainText(line: Line): string {
	return line.map(textOf).join('').trimEnd();
}

/** A line with its colours, unless the user has asked for none. Bold and dim are not colours, and stay. */
export function paint(line: Line): string {
	const paintSpan = (span: Span): string => {
		const [tone, text] = [toneOf(span), textOf(span)];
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
	writeText(stream, lines.map((line) => `${draw(line).trimEnd()}\n`).join(''));
}

/** A message for the user, on stderr. */
export function say(message: string, tone?: Tone): void {
	print(
		process.stderr,
		message.split('\n').map((text) => [{text, tone}]),
	);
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
