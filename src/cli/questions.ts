import {createInterface} from 'node:readline/promises';
import {UserError} from '../core/problem.ts';
import type {Session} from '../app/session.ts';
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
async function ask(question: string): Promise<boolean> {
	return /^y(?:es)?$/i.test((await askText(`${question} [y/N]`)) ?? '');
}

async function hasWord(yes: boolean, question: string): Promise<boolean> {
	return yes || (canAsk() && (await ask(question)));
}

function declined(outcome: string): string {
	return `${outcome}${canAsk() ? '' : ' There is no terminal to ask on, so add --yes.'}`;
}

/** For a step without which the command has no point: anything but `--yes` or a yes on the terminal ends it. */
export async function requireYes(yes: boolean, question: string, outcome: string): Promise<void> {
	if (!(await hasWord(yes, question))) throw new UserError(declined(outcome));
}

/** For a change to `destinations` that a command offers after its result. A no is acknowledged, and is no failure. */
export async function isAgreed(
	{closed, settings}: Session,
	question: string,
	destinations: readonly Destination[],
): Promise<boolean> {
	const agreed = !closed && (await hasWord(settings.yes, question));
	if (agreed) requireUnmoved(destinations);
	else say(declined('Nothing was changed.'));
	return agreed;
}

/**
 * For files that the command line itself asks for. Inside the project they need no question. Outside it, a terminal is
 * asked, and a script is told the real paths.
 */
export async function mayWrite(yes: boolean, destinations: readonly Destination[]): Promise<boolean> {
	if (!destinations.some(({isOutside}) => isOutside)) return true;
	const files = destinations.map(({label}) => label).join(' and ');
	if (yes || !canAsk()) say(`This writes ${files}.`, 'warn');
	else if (!(await ask(`Write ${files}?`))) return false;
	requireUnmoved(destinations);
	return true;
}
