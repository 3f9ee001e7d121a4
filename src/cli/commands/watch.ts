import type {WatchLoop} from '../../watch/loop.ts';
import type {OpenWatch} from '../../watch/open.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import type {Spending} from '../../app/events.ts';
import type {WatchView} from '../../watch/selectors.ts';
import type {Flags} from '../../app/host.ts';
import {onInterrupt} from '../interrupt.ts';

async function open(flags: Flags, attach?: (loop: WatchLoop) => void): Promise<OpenWatch> {
	const [{openProject}, {checkFilters}, {openWatch}] = await Promise.all([
		import('../../app/open-project.ts'),
		import('../../project/cases/select-cases.ts'),
		import('../../watch/open.ts'),
	]);
	const {project, settings} = openProject(flags);
	checkFilters(project.cases, project.snapshot.skills, settings);
	return openWatch(project, settings, {attach});
}

async function saySpent(spending: Spending): Promise<void> {
	const [{say}, {spentLine}] = await Promise.all([
		import('../../report/text/print.ts'),
		import('../../report/terminal/spent-line.ts'),
	]);
	say(spentLine(spending), 'dim');
}

async function printSummary(view: WatchView): Promise<void> {
	const [{print, widthFor}, {quitSummary}] = await Promise.all([
		import('../../report/text/print.ts'),
		import('../../report/terminal/quit-summary.ts'),
	]);
	print(process.stdout, quitSummary(view, widthFor(process.stdout)));
}

/** The workbench on a terminal, and the same loop in plain lines elsewhere. */
export async function watch(flags: Flags): Promise<ExitCode> {
	if (flags.dryRun) return (await import('./run.ts')).runCommand(flags);
	let quit = (_code: ExitCode): void => {};
	const quitting = new Promise<ExitCode>((resolve) => (quit = resolve));
	const stopListening = onInterrupt(() => quit(exitCodes.interrupted));
	const onScreen = process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb';
	// The first frame is drawn before the engine is even loaded.
	const screen = onScreen
		? await (
				await import('../../ui/screen.tsx')
			).openScreen((interrupted) => quit(interrupted ? exitCodes.interrupted : exitCodes.passed))
		: undefined;
	let opened: OpenWatch | undefined;
	try {
		if (screen) {
			const [{workbench}, started] = await Promise.all([import('../../ui/workbench.tsx'), open(flags)]);
			opened = started;
			screen.show((onQuit) => workbench(started.loop, onQuit));
		} else {
			const {logWatch} = await import('../watch-log.ts');
			process.stdout.on('error', () => quit(exitCodes.passed));
			opened = await open(flags, logWatch);
		}
		return await quitting;
	} finally {
		screen?.close();
		const running = opened?.loop.state.running;
		await opened?.close();
		const spending = opened?.loop.session.status.spending;
		if (screen && opened)
			await printSummary({...(await import('../../watch/selectors.ts')).viewOf(opened.loop), running});
		else if (spending && spending.spentUsd > 0) await saySpent(spending);
		stopListening();
	}
}
