import {exitCodes, type ExitCode} from '../commands/definition.ts';
import {UserError} from '../core/problem.ts';
import {hasSpent, spentLine} from '../report/terminal/heading.ts';
import {print, say, widthFor} from '../report/text/print.ts';
import type {Flags} from '../session/host.ts';
import type {Screen} from '../ui/screen.tsx';
import type {OpenWatch, WatchOptions} from '../watch/open.ts';
import {onInterrupt} from './terminal-host.ts';

function isTerminal(): boolean {
	return process.stdin.isTTY && process.stdout.isTTY;
}

function hasTerminal(): boolean {
	return isTerminal() && process.env.TERM !== 'dumb';
}

async function openScreen(quit: (code: ExitCode) => void): Promise<Screen | undefined> {
	if (!hasTerminal()) return undefined;
	const ui = await import('../ui/screen.tsx');
	return ui.openScreen((interrupted) => quit(interrupted ? exitCodes.interrupted : exitCodes.passed));
}

/** `usage --review` opens the workbench on its review page. */
function reviewOf(flags: Flags): WatchOptions['review'] {
	if (!flags.review) return undefined;
	if (flags.json) throw new UserError('--review opens a page, and prints no JSON. Leave out --review or --json.');
	if (!hasTerminal())
		throw new UserError('--review needs a terminal. Run it in one, or leave it out to print the candidates.');
	return {headless: flags.headless !== false};
}

/** The workbench on a terminal, and the same loop in plain lines elsewhere. Outside a project, the user may choose the audit. */
export async function watch(flags: Flags): Promise<ExitCode | 'audit'> {
	const review = reviewOf(flags);
	let quit = (_code: ExitCode): void => {};
	const quitting = new Promise<ExitCode>((resolve) => (quit = resolve));
	const stopListening = onInterrupt(() => quit(exitCodes.interrupted));
	// The first frame is drawn before the engine is even loaded.
	let screen = await openScreen(quit);
	let opening: Promise<OpenWatch> | undefined;
	try {
		const {prepareWatch, logWatch} = await import('./watch-loop.ts');
		const open = await prepareWatch(flags, hasTerminal() && !review, async (ask) => {
			screen?.close();
			screen = undefined;
			const answer = await ask();
			screen = await openScreen(quit);
			return answer;
		});
		if (open === 'audit') return open;
		if (screen) {
			const {workbench} = await import('../ui/workbench.tsx');
			opening = open({isOnScreen: true, review});
			// The user may quit first, as when `claude` is slow to start.
			const opened = await Promise.race([opening, quitting.then(() => undefined)]);
			if (opened) screen.show((onQuit) => workbench(opened.loop, onQuit));
		} else {
			// A script or a coding agent that starts the workbench by mistake would otherwise wait for ever.
			say(
				`${isTerminal() ? 'TERM is "dumb", so the workbench cannot be drawn' : 'There is no terminal'}. skillwatch will keep watching until it is stopped; for one run, use "skillwatch run".`,
			);
			process.stdout.on('error', () => quit(exitCodes.passed));
			opening = open({attach: logWatch});
			await opening;
		}
		return await quitting;
	} finally {
		screen?.close();
		const opened = await opening?.catch(() => undefined);
		const running = opened?.loop.state.running;
		await opened?.close();
		const spending = opened?.loop.session.status.spending;
		if (screen && opened) {
			const {quitSummary} = await import('../ui/quit-summary.ts');
			const {viewOf} = await import('../watch/selectors.ts');
			print(process.stdout, quitSummary({...viewOf(opened.loop), running}, widthFor(process.stdout)));
		} else if (spending && hasSpent(spending)) say(spentLine(spending), 'dim');
		stopListening();
	}
}
