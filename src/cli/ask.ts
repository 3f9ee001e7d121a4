import {createInterface} from 'node:readline/promises';
import type {Rig} from '../measure/rig.ts';
import {say} from '../report/print.ts';

export function canAsk(): boolean {
	return process.stdin.isTTY && process.stderr.isTTY;
}

/** A line from the terminal, starting from `text`. Undefined on Ctrl-C or Ctrl-D. */
export async function askText(question: string, text = ''): Promise<string | undefined> {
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
export async function ask(question: string): Promise<boolean> {
	return /^y(?:es)?$/i.test((await askText(`${question} [y/N]`)) ?? '');
}

/** The user's word for a change to their files: `--yes`, or an answer on the terminal. A no is acknowledged. */
export async function isAgreed({closed, settings}: Rig, question: string): Promise<boolean> {
	const agreed = !closed && (settings.yes || (canAsk() && (await ask(question))));
	if (!agreed) say(`Nothing was changed.${canAsk() ? '' : ' Add --yes to make this change without a terminal.'}`);
	return agreed;
}
