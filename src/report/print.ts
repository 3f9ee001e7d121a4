import {styleText} from 'node:util';
import {textOf, toneOf, type Line, type Tone} from './line.ts';

const styles: Readonly<Record<Tone, Parameters<typeof styleText>[0]>> = {
	good: 'green',
	bad: 'red',
	warn: 'yellow',
	dim: 'dim',
	strong: 'bold',
	accent: 'cyan',
};

export function widthFor(stream: NodeJS.WriteStream): number {
	return stream.isTTY && stream.columns > 0 ? Math.max(40, stream.columns) : 120;
}

export function plainText(line: Line): string {
	return line.map(textOf).join('').trimEnd();
}

export function print(stream: NodeJS.WriteStream, lines: readonly Line[]): void {
	const paint = (line: Line): string =>
		line
			.map((span) => {
				const tone = toneOf(span);
				return tone && textOf(span) !== '' ? styleText(styles[tone], textOf(span)) : textOf(span);
			})
			.join('')
			.trimEnd();
	const draw = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb' ? paint : plainText;
	stream.write(lines.map((line) => `${draw(line)}\n`).join(''));
}

/** A message for the user, on stderr. */
export function say(message: string, tone?: Tone): void {
	print(
		process.stderr,
		message.split('\n').map((text) => [{text, tone}]),
	);
}

/** JSON escapes the low control characters by itself; the high ones can also drive a terminal. */
export function printJson(value: object): void {
	const text = JSON.stringify(value, null, 2).replaceAll(
		/[\u007F-\u009F]/g,
		(control) => String.raw`\u00` + control.charCodeAt(0).toString(16),
	);
	process.stdout.write(`${text}\n`);
}
