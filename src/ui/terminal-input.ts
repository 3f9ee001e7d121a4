import {Readable} from 'node:stream';
import {MouseFilter} from './input/mouse-filter.ts';

const escapeMs = 10;

/** The terminal's input as Ink reads it: keys as they came, and mouse reports only in the form that `parseMouse` reads. */
export class TerminalInput extends Readable {
	readonly isTTY = true;
	private readonly mouse = new MouseFilter();
	private timer: NodeJS.Timeout | undefined;

	constructor(private readonly terminal: NodeJS.ReadStream) {
		// In object mode, a report is never joined to the keys around it.
		super({objectMode: true, read() {}});
		// A terminal that has closed fails every call, and SIGHUP then ends the program.
		terminal.on('error', () => {});
	}

	/** The parts are text already. */
	override setEncoding(): this {
		return this;
	}

	/** Outside raw mode the terminal belongs to the shell or the editor, so nothing is read. */
	setRawMode(isRaw: boolean): this {
		this.terminal.off('data', this.onData).setRawMode(isRaw);
		if (isRaw) this.terminal.on('data', this.onData).resume();
		else this.terminal.pause();
		return this;
	}

	private readonly onData = (bytes: Buffer): void => {
		clearTimeout(this.timer);
		this.forward(this.mouse.push(bytes));
		if (this.mouse.holdsEscape) this.timer = setTimeout(() => this.forward(this.mouse.flush()), escapeMs);
	};

	private forward(parts: readonly string[]): void {
		for (const part of parts) this.push(part);
	}
}
