import {useMemo} from 'react';
import {Box, Text, useApp, useInput, usePaste, useWindowSize} from 'ink';
import {dispatch} from '../input/dispatch.ts';
import {Focus} from '../input/focus.ts';
import {footerLines} from './footer.ts';
import {headerLines} from './header.ts';
import {Overview} from './overview.tsx';
import {PagePane} from './page-pane.tsx';
import {QuestionPane} from './question-pane.tsx';
import {hasList} from '../input/question.ts';
import {Rows} from './rows.tsx';
import type {WorkbenchProps} from '../screen.tsx';
import {useFrames} from './use-frames.ts';

const smallest = {width: 56, height: 16};

export function Workbench({bench, onQuit}: WorkbenchProps): React.JSX.Element {
	const focus = useMemo(() => new Focus(bench), [bench]);
	const redraw = useFrames(bench);
	const {suspendTerminal} = useApp();
	const {columns: width, rows} = useWindowSize();
	useInput((input, key) => {
		dispatch({bench, focus, onQuit, suspend: suspendTerminal}, input, key);
		redraw();
	});
	// Pasted text is never taken for keys, which could spend or write.
	usePaste((text) => {
		focus.paste(text);
		redraw();
	});

	if (width < smallest.width || rows < smallest.height) {
		return <Text>{`skillwatch needs ${smallest.width}×${smallest.height}. Enlarge the window, or press q.`}</Text>;
	}
	const header = headerLines(bench, width);
	const footer = footerLines(bench, focus, width, rows);
	const body = {bench, focus, width, height: rows - header.length - footer.length};
	return (
		<Box flexDirection="column" width={width} height={rows}>
			<Rows lines={header} />
			{bench.question && hasList(bench.question) ? (
				<QuestionPane {...body} question={bench.question} />
			) : focus.view === 'main' ? (
				<Overview {...body} />
			) : (
				<PagePane {...body} view={focus.view} revision={bench.revision} />
			)}
			<Rows lines={footer} />
		</Box>
	);
}
