import {StringDecoder} from 'node:string_decoder';

/** `x` and `y` count from 0, at the top left. */
export type MouseEvent = {readonly kind: 'click' | 'wheelUp' | 'wheelDown'; readonly x: number; readonly y: number};

/** Presses, releases and the wheel, in the SGR form, which has no limit on the column. */
export const mouseOn = '\u001B[?1000h\u001B[?1006h';
export const mouseOff = '\u001B[?1006l\u001B[?1000l';

const kinds: Readonly<Record<number, MouseEvent['kind']>> = {0: 'click', 64: 'wheelUp', 65: 'wheelDown'};
// The bits of Shift, Alt and Ctrl.
const modifiers = 4 + 8 + 16;

/** Reads what `useInput` gets from `TerminalInput` for a left click or the wheel. Anything else is a key. */
export function parseMouse(input: string): MouseEvent | undefined {
	const [, button, column, row] = /^\[<(\d+);(\d+);(\d+)M$/.exec(input) ?? [];
	const kind = button === undefined ? undefined : kinds[Number(button) & ~modifiers];
	return kind && {kind, x: Number(column) - 1, y: Number(row) - 1};
}

const escape = '\u001B';
// After the escape: an SGR report, or its start if something interrupted it; or an X10 report, with three bytes of data.
const report = new RegExp(String.raw`${escape}\[(?:<[\d;-]*[Mm]?|M[\0 -\xFF]{0,3})`, 'g');
const unfinished = new RegExp(String.raw`${escape}(?:\[(?:<[\d;-]*|M[\0 -\xFF]{0,2})?)?$`);
// An X10 report adds this to each number.
const x10Offset = 32;

function toSgr(found: string): string {
	const numbers = Array.from(found.slice(3), (byte) => byte.charCodeAt(0) - x10Offset);
	return found.charAt(2) === 'M' ? `[<${numbers.join(';')}M` : found.slice(1);
}

/**
 * Separates mouse reports from keys, however the reads divide them. Ink would drop a whole SGR report, and take the data
 * of an X10 report, or the rest of a divided one, for keys.
 */
export class MouseFilter {
	private readonly decoder = new StringDecoder();
	private held = '';
	private flushedEscape = false;

	/** A lone escape may be the key or the start of a report. Call `flush` if nothing follows it soon. */
	get holdsEscape(): boolean {
		return this.held === escape;
	}

	/** Returns runs of keys, and each click or turn of the wheel by itself, in the form that `parseMouse` reads. */
	push(bytes: Buffer): string[] {
		// X10 data is not UTF-8, so the reports are found first.
		const fresh = bytes.toString('latin1');
		const input = (this.flushedEscape && /^\[[<M]/.test(fresh) ? escape : this.held) + fresh;
		this.flushedEscape = false;
		this.held = unfinished.exec(input)?.[0] ?? '';
		const whole = input.slice(0, input.length - this.held.length);
		const reports = (whole.match(report) ?? []).map(toSgr);
		return whole
			.split(report)
			.flatMap((keys, index) => {
				const next = reports[index] ?? '';
				return [this.decoder.write(Buffer.from(keys, 'latin1')), parseMouse(next) ? next : ''];
			})
			.filter((part) => part !== '');
	}

	flush(): string[] {
		if (!this.holdsEscape) return [];
		[this.held, this.flushedEscape] = ['', true];
		return [escape];
	}
}
