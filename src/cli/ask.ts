import {createInterface} from 'node:readline/promises';

export function canAsk(): boolean {
	return process.stdin.isTTY && process.stderr.isTTY;
}

/** A yes-or-no question on the terminal. Anything but a yes is a no, Ctrl-C and Ctrl-D included. */
export async function ask(question: string): Promise<boolean> {
	const terminal = createInterface({input: process.stdin, output: process.stderr});
	try {
		return /^y(?:es)?$/i.test((await terminal.question(`${question} [y/N] `)).trim());
	} catch {
		return false;
	} finally {
		terminal.close();
	}
}
