import {useSyncExternalStore} from 'react';
import {Box, Text, useInput, usePaste, useWindowSize} from 'ink';
import type {WatchLoop} from '../watch/loop.ts';
import {Overview} from './components/overview.tsx';
import {PagePane} from './components/page-pane.tsx';
import {Rows} from './components/rows.tsx';
import {frameOf} from './frame.ts';
import type {KeyContext} from './input/actions.ts';
import {handleInput, handlePaste} from './input/handle-input.ts';
import {parseMouse} from './input/mouse.ts';
import {ScreenStore} from './screen-store.ts';
import type {OnQuit} from './screen.tsx';
import {useTerminalModes} from './use-terminal-modes.ts';

const smallest = {width: 56, height: 16};

function Workbench({loop, screen, onQuit}: Pick<KeyContext, 'loop' | 'screen' | 'onQuit'>): React.JSX.Element {
	const {suspend, stop} = useTerminalModes({mouse: loop.session.settings.mouse, loop});
	const {columns, rows} = useWindowSize();
	const size = {width: Math.max(columns, smallest.width), height: Math.max(rows, smallest.height)};
	const {view, focus, header, footer, body, top, page} = useSyncExternalStore(screen.subscribe, () =>
		screen.frame(size),
	);
	const context = {loop, screen, onQuit, suspend, layOut: () => frameOf(loop, screen.focus, size)};
	useInput((input, key) => {
		const mouse = parseMouse(input);
		if (key.ctrl && input === 'z') stop();
		else if (!mouse) handleInput(context, input, key);
		else if (mouse.kind !== 'click')
			handleInput(context, '', {...key, [mouse.kind === 'wheelUp' ? 'upArrow' : 'downArrow']: true});
	});
	usePaste((text) => handlePaste(context, text));

	if (columns < smallest.width || rows < smallest.height) {
		return <Text>{`skillwatch needs ${smallest.width}×${smallest.height}. Enlarge the window, or press q.`}</Text>;
	}
	return (
		<Box flexDirection="column" {...size}>
			<Rows lines={header} />
			{page ? <PagePane {...body} {...page} /> : <Overview {...body} {...{view, focus, top}} />}
			<Rows lines={footer} />
		</Box>
	);
}

/** The workbench on a watch loop. It is the only component that sees the loop: the others take plain props. */
export function workbench(loop: WatchLoop, onQuit: OnQuit): React.JSX.Element {
	return <Workbench loop={loop} screen={new ScreenStore(loop)} onQuit={onQuit} />;
}
