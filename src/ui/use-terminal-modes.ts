import {setImmediate as nextTurn, setTimeout as sleep} from 'node:timers/promises';
import {useApp, useStdout} from 'ink';
import {useEffect, useLayoutEffect, useMemo, useRef} from 'react';
import type {WatchLoop} from '../watch/loop.ts';
import {whileIdle} from '../watch/while-idle.ts';
import type {Suspend} from './input/editor.ts';
import {mouseOff, mouseOn} from './input/mouse.ts';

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

export type TerminalModes = {
	/** Gives the terminal to `work`, and redraws after it. */
	readonly suspend: Suspend;
	/** Ctrl-Z: stops the job until the shell continues it. */
	readonly stop: () => void;
};

type Options = {
	readonly mouse: boolean;
	/** Its running shots are taken again after a stop. */
	readonly loop?: WatchLoop;
};

const hasJobControl = process.platform !== 'win32';
const signalMs = 50;

async function stopJob(): Promise<void> {
	// The whole group, since the shell waits for npx if that started us. The call returns once the job continues.
	process.kill(0, 'SIGTSTP');
	// "kill %1" continues the job in order to end it. Taking the terminal from the background would stop it again.
	await sleep(signalMs);
	// On a busy machine the timer can be due before the signal has been read.
	await nextTurn();
}

function makeModes(
	{mouse, loop}: Options,
	stdout: NodeJS.WritableStream,
	suspendTerminal: Suspend,
): TerminalModes & {readonly setMounted: (on: boolean) => void} {
	let [isMounted, isSuspended, isOn] = [false, false, false];
	// The SIGTSTP listener goes too, or Ctrl-Z in the editor would stop it and leave us waiting in the foreground.
	const update = (): void => {
		if (isOn === (isMounted && !isSuspended)) return;
		isOn = !isOn;
		if (mouse) stdout.write(isOn ? mouseOn : mouseOff);
		if (hasJobControl) process[isOn ? 'on' : 'off']('SIGTSTP', stop);
	};
	const suspend: Suspend = async (work) => {
		if (!isOn) return;
		isSuspended = true;
		update();
		try {
			await suspendTerminal(async () => {
				await work();
				// A stopped job is not told of a resize.
				process.emit('SIGWINCH');
			});
		} finally {
			isSuspended = false;
			update();
		}
	};
	const stop = (): void => {
		if (hasJobControl) void (loop ? whileIdle(loop, 'retaken', () => suspend(stopJob)) : suspend(stopJob));
	};
	const setMounted = (on: boolean): void => {
		isMounted = on;
		update();
	};
	return {suspend, stop, setMounted};
}

/** Turns on mouse reports and handles SIGTSTP, for as long as the component has the terminal. */
export function useTerminalModes({mouse, loop}: Options): TerminalModes {
	const {suspendTerminal} = useApp();
	const {stdout} = useStdout();
	const modes = useMemo(
		() => makeModes({mouse, loop}, stdout, suspendTerminal),
		[mouse, loop, stdout, suspendTerminal],
	);
	// A layout effect is undone within `unmount`, so also when the process exits straight after it.
	useLayoutEffect(() => {
		modes.setMounted(true);
		return () => modes.setMounted(false);
	}, [modes]);
	return modes;
}
