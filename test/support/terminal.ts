import {join} from 'node:path';
import {spawn} from '@lydell/node-pty';
import xterm from '@xterm/headless';
import {onTestFinished} from 'vitest';
import {cliPath} from './cli.ts';
import {environmentFor, type EnvironmentOptions} from './environment.ts';
import {writeFiles, type Scratch} from './scratch.ts';
import type {ScriptedModel} from './scripted-model.ts';
import {until} from './until.ts';

export type Terminal = {
	readonly pid: number;
	readonly rows: () => string[];
	/** Waits until the screen shows it, and fails with the screen if it never does. */
	readonly shows: (pattern: RegExp, timeout?: number) => Promise<void>;
	/** The modes that are on now. */
	readonly modes: () => {screen: string; cursorShown: boolean; mouse: boolean; paste: boolean};
	readonly type: (keys: string) => void;
	readonly resize: (columns: number, rows: number) => void;
	/** Waits for the program to end, and says how it left the terminal. */
	readonly ended: () => Promise<{exitCode: number; screen: string; cursorShown: boolean}>;
};

type TerminalOptions = EnvironmentOptions & {
	/** Starts an interactive bash, in which the command `skillwatch` runs the program with these arguments. */
	readonly shell?: boolean;
	/** A program and its first arguments, in place of skillwatch. */
	readonly command?: readonly [string, ...string[]];
};

/** The built program in a pseudo-terminal of 80 by 24, with CI set, which Ink takes as a reason not to draw. */
export function startInTerminal(
	scratch: Scratch,
	model: ScriptedModel,
	args: readonly string[],
	{env, shell, command = [process.execPath, cliPath]}: TerminalOptions = {},
): Terminal {
	const size = {cols: 80, rows: 24};
	const screen = new xterm.Terminal({...size, allowProposedApi: true});
	const quoted = [...command, ...args].map((word) => `'${word}'`).join(' ');
	if (shell) writeFiles(scratch.top, {bashrc: `PS1='$ '\nalias skillwatch="${quoted}"\n`});
	const [program, ...words] = shell
		? ['bash', '--noediting', '--rcfile', join(scratch.top, 'bashrc'), '-i']
		: [...command, ...args];
	const child = spawn(program, words, {
		...size,
		name: 'xterm-256color',
		cwd: scratch.project,
		env: environmentFor(scratch, model, {env: {CI: 'true', ...env}}),
	});
	let output = '';
	let exitCode: number | undefined;
	child.onData((data) => {
		output += data;
		screen.write(data);
	});
	const exited = new Promise<number>((resolve) => child.onExit((exit) => resolve((exitCode = exit.exitCode))));
	onTestFinished(async () => {
		if (exitCode === undefined) child.kill(shell || args.includes('-i') ? 'SIGHUP' : 'SIGTERM');
		await exited;
	});

	const rows = (): string[] => {
		const {active} = screen.buffer;
		return Array.from(
			{length: screen.rows},
			(_, row) => active.getLine(active.baseY + row)?.translateToString(true) ?? '',
		);
	};
	const isCursorShown = (): boolean => output.lastIndexOf('\u001B[?25h') > output.lastIndexOf('\u001B[?25l');
	return {
		pid: child.pid,
		rows,
		async shows(pattern, timeout) {
			await until(() => pattern.test(rows().join('\n')), timeout).catch((cause: unknown) => {
				throw new Error(`The screen never showed ${pattern}:\n${rows().join('\n')}`, {cause});
			});
		},
		modes: () => ({
			screen: screen.buffer.active.type,
			cursorShown: isCursorShown(),
			mouse: screen.modes.mouseTrackingMode !== 'none',
			paste: screen.modes.bracketedPasteMode,
		}),
		type: (keys) => child.write(keys),
		resize(columns, height) {
			screen.resize(columns, height);
			child.resize(columns, height);
		},
		async ended() {
			const code = await exited;
			await new Promise<void>((resolve) => screen.write('', resolve));
			return {exitCode: code, screen: screen.buffer.active.type, cursorShown: isCursorShown()};
		},
	};
}
