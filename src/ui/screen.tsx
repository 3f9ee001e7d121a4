import {render, Text, useInput} from 'ink';
import {TerminalInput} from './terminal-input.ts';
import {useTerminalModes} from './use-terminal-modes.ts';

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
