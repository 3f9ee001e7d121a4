import {useApp, useStdout} from 'ink';
import {useEffect, useRef} from 'react';

const clearScreen = '\u001B[2J\u001B[H';

/**
 * On a resize, Ink first draws the old frame, which wraps and scrolls in a narrower terminal. It then writes only the
 * lines that have changed, so pieces of the old frame would stay.
 */
export function useRedrawOnResize(columns: number, rows: number): void {
	const {waitUntilRenderFlush} = useApp();
	const {write} = useStdout();
	const drawn = useRef({columns, rows});
	useEffect(() => {
		if (drawn.current.columns === columns && drawn.current.rows === rows) return undefined;
		drawn.current = {columns, rows};
		let isCurrent = true;
		// Ink draws its whole frame again after any other output.
		void waitUntilRenderFlush().then(() => isCurrent && write(clearScreen));
		return () => void (isCurrent = false);
	}, [columns, rows, waitUntilRenderFlush, write]);
}
