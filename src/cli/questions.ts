import {createInterface} from 'node:readline/promises';
import {exitCodes} from '../commands/definition.ts';
import type {Host} from '../session/host.ts';

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
// One Ctrl-C can arrive twice, because npm passes it on.
const echoMs = 1000;

/** Calls back on the first signal, so that work can wind down; a second one exits at once. Returns how to stop listening. */
export function onInterrupt(callback: () => void): () => void {
	let firstAt: number | undefined;
	const listener = (): void => {
		if (firstAt === undefined) {
			callback();
			firstAt = Date.now();
		} else if (Date.now() - firstAt > echoMs) process.exit(exitCodes.interrupted);
	};
	for (const signal of signals) process.on(signal, listener);
	return () => {
		for (const signal of signals) process.off(signal, listener);
	};
}

/** A line from the terminal, starting from `text`. Undefined on Ctrl-C or Ctrl-D. */
async function askText(question: string, text = ''): Promise<string | undefined> {
	const terminal = createInterface({input: process.stdin, output: process.stderr});
	try {
		const answer = terminal.question(`${question} `);
		terminal.write(text);
		const closed = new Promise<undefined>((resolve) => terminal.once('close', () => resolve(undefined)));
		return (await Promise.race([answer, closed]))?.trim();
	} catch {
		return undefined;
	} finally {
		terminal.close();
	}
}

/** The ways to ask, if there is a terminal to ask on. Anything but a yes is a no. */
export function terminalQuestions(beforeConfirm?: () => void): Pick<Host, 'confirm' | 'askText'> {
	const confirm = async (question: string): Promise<boolean> => {
		beforeConfirm?.();
		return /^y(?:es)?$/i.test((await askText(`${question} [y/N]`)) ?? '');
	};
	return process.stdin.isTTY && process.stderr.isTTY ? {confirm, askText} : {};
}
