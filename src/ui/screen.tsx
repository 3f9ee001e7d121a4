import {Readable} from 'node:stream';
import {render, Text, useInput} from 'ink';
import {MouseFilter} from './input/mouse.ts';
import {useTerminalModes} from './use-terminal-modes.ts';

const escapeMs = 10;

/** The terminal's input as Ink reads it: keys as they came, and mouse reports only in the form that `parseMouse` reads. */
class TerminalInput extends Readable {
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

/** `interrupted` is true for Ctrl-C. */
export type OnQuit = (interrupted: boolean) => void;
export type Screen = {show(draw: (onQuit: OnQuit) => React.JSX.Element): void; close(): void};

function Opening({onQuit}: {readonly onQuit: OnQuit}): React.JSX.Element {
	const {stop} = useTerminalModes({mouse: false});
	useInput((input, key) => {
		if (input === 'q' || (key.ctrl && input === 'c')) onQuit(key.ctrl);
		else if (key.ctrl && input === 'z') stop();
	});
	return (
		<Text>
			<Text bold> skillwatch</Text> <Text dimColor> reading the project and starting the agent…</Text>
		</Text>
	);
}

/** Takes over the terminal, and gives it back on `close` or a crash. */
export async function openScreen(onQuit: OnQuit): Promise<Screen> {
	// Ink would draw nothing live where CI is set, even on a terminal.
	const app = render(<Opening onQuit={onQuit} />, {
		stdin: new TerminalInput(process.stdin),
		alternateScreen: true,
		incrementalRendering: true,
		interactive: true,
		exitOnCtrlC: false,
		patchConsole: false,
		maxFps: 60,
	});
	const close = (): void => app.unmount();
	// First in line, so that the crash is reported on the normal screen, where it stays.
	process.prependListener('uncaughtException', close);
	// An error in rendering rejects this, and so is reported as any other crash.
	void app.waitUntilExit();
	await app.waitUntilRenderFlush();
	return {close, show: (draw) => app.rerender(draw(onQuit))};
}
