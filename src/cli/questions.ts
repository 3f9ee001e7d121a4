import {createInterface} from 'node:readline/promises';
import {UserError} from '../core/problem.ts';
import type {Host} from '../app/host.ts';
import {requireUnmoved, type Destination} from '../project/edit/destination.ts';
import {say} from '../report/text/print.ts';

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

async function isConfirmed(yes: boolean, question: string): Promise<boolean> {
	return yes || (canAsk() && (await ask(question)));
}

function declined(outcome: string): string {
	return `${outcome}${canAsk() ? '' : ' There is no terminal to ask on, so add --yes.'}`;
}

/** For a step without which the command has no point: anything but `--yes` or a yes on the terminal ends it. */
export async function requireYes(yes: boolean, question: string, outcome: string): Promise<void> {
	if (!(await isConfirmed(yes, question))) throw new UserError(declined(outcome), {code: 'DECLINED'});
}

/** For a change to `destinations` that a command offers after its result. A no is acknowledged, and is no failure. */
export async function isAgreed(
	{signal}: Host,
	yes: boolean,
	question: string,
	destinations: readonly Destination[],
): Promise<boolean> {
	const agreed = !signal?.aborted && (await isConfirmed(yes, question));
	if (agreed) requireUnmoved(destinations);
	else say(declined('Nothing was changed.'));
	return agreed;
}
