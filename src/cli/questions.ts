import {createInterface} from 'node:readline/promises';
import type {Host} from '../app/host.ts';

/** A line from the terminal, starting from `text`. Undefined on Ctrl-C or Ctrl-D. */
async function askText(question: string, text = ''): Promise<string | undefined> {
	const terminal = createInterface({input: process.stdin, output: process.stderr});
	try {
		const answer = terminal.question(`${question} `);
		terminal.write(text);
		return (
			await Promise.race([
				answer,
				new Promise<undefined>((resolve) => terminal.once('close', () => resolve(undefined))),
			])
		)?.trim();
	} catch {
		return undefined;
	} finally {
		terminal.close();
	}
}

/** Anything but a yes is a no. */
async function ask(question: string): Promise<boolean> {
	return /^y(?:es)?$/i.test((await askText(`${question} [y/N]`)) ?? '');
}

/** The ways to ask, if there is a terminal to ask on. */
export function terminalQuestions(): Pick<Host, 'confirm' | 'askText'> {
	return process.stdin.isTTY && process.stderr.isTTY ? {confirm: ask, askText} : {};
}
