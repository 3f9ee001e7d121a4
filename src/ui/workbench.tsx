import {Box, Text, Transform, useInput, usePaste, useWindowSize} from 'ink';
import {useSyncExternalStore} from 'react';
import {cut, fit, styled, widthOf, type Line} from '../report/text/line.ts';
import {paint} from '../report/text/print.ts';
import type {WatchLoop} from '../watch/loop.ts';
import type {KeyContext} from './actions/context.ts';
import {frameOf, type PlacedPane} from './frame.ts';
import {handleInput, handlePaste} from './input/handle-input.ts';
import {ScreenStore} from './screen-store.ts';
import type {OnQuit} from './screen.tsx';
import {useRedrawOnResize, useTerminalModes} from './use-terminal-modes.ts';

/**
 * Lines that have already been cut to their width. Ink parses the styles of a text twice, and those of a transform's
 * result once, which is most of the cost of a key press. So the text is only a placeholder for each row.
 */
function Rows({lines}: {readonly lines: readonly Line[]}): React.JSX.Element | null {
	const rows = lines.map(paint);
	return rows.length === 0 ? null : (
		<Transform accessibilityLabel={rows.join('\n')} transform={(_placeholder, row) => rows[row] ?? ''}>
			{rows.map(() => '.').join('\n')}
		</Transform>
	);
}

function PaneBox({pane}: {readonly pane: PlacedPane}): React.JSX.Element {
	const {x, y, width, height, title, aside = [], foot = [], isActive, lines} = pane;
	const inner = width - 2;
	const edge = (text: string): Line[number] => styled(isActive ? 'accent' : 'dim', text);
	const border = (corners: string, left: Line, right: Line): Line => {
		const end = cut(right, inner);
		const start = cut(left, inner - widthOf(end));
		return [
			edge(corners.charAt(0)),
			...start,
			edge('─'.repeat(inner - widthOf(start) - widthOf(end))),
			...end,
			edge(corners.charAt(1)),
		];
	};
	const body = Array.from({length: height - 2}, (_, row): Line => [
		edge('│'),
		...fit(lines[row] ?? [], inner),
		edge('│'),
	]);
	const bottom = border('╰╯', [], widthOf(foot) > 0 ? [' ', ...foot, ' '] : []);
	return (
		<Box position="absolute" left={x} top={y} width={width} height={height}>
			<Rows lines={[border('╭╮', [' ', ...title, ' '], aside), ...body, bottom]} />
		</Box>
	);
}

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
