import {useSyncExternalStore} from 'react';
import {Box, Text, useInput, usePaste, useWindowSize} from 'ink';
import type {WatchLoop} from '../watch/loop.ts';
import type {KeyContext} from './actions/context.ts';
import {PaneBox} from './components/pane.tsx';
import {Rows} from './components/rows.tsx';
import {frameOf} from './frame.ts';
import {handleInput, handlePaste} from './input/handle-input.ts';
import {ScreenStore} from './screen-store.ts';
import type {OnQuit} from './screen.tsx';
import {useRedrawOnResize} from './use-redraw-on-resize.ts';
import {useTerminalModes} from './use-terminal-modes.ts';

const smallest = {width: 56, height: 16};

function Workbench({loop, screen, onQuit}: Pick<KeyContext, 'loop' | 'screen' | 'onQuit'>): React.JSX.Element {
	const modes = useTerminalModes({mouse: loop.session.settings.mouse, loop});
	const {columns, rows} = useWindowSize();
	useRedrawOnResize(columns, rows);
	const size = {width: Math.max(columns, smallest.width), height: Math.max(rows, smallest.height)};
	const {header, footer, body, panes} = useSyncExternalStore(screen.subscribe, () => screen.frame(size));
	const context = {loop, screen, onQuit, ...modes, layOut: () => frameOf(loop, screen.view, screen.focus, size)};
	useInput((input, key) => handleInput(context, input, key));
	usePaste((text) => handlePaste(context, text));

	if (columns < smallest.width || rows < smallest.height) {
		return <Text>{`skillwatch needs ${smallest.width}×${smallest.height}. Enlarge the window, or press q.`}</Text>;
	}
	return (
		<Box flexDirection="column" {...size}>
			<Rows lines={header} />
			<Box {...body} flexShrink={0}>
				{panes.map((pane) => (
					<PaneBox key={pane.name} pane={pane} />
				))}
			</Box>
			<Rows lines={footer} />
		</Box>
	);
}

/** The workbench on a watch loop. It is the only component that sees the loop: the others take plain props. */
export function workbench(loop: WatchLoop, onQuit: OnQuit): React.JSX.Element {
	return <Workbench loop={loop} screen={new ScreenStore(loop)} onQuit={onQuit} />;
}
