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
