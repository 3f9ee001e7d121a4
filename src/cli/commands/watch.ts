import {setImmediate as nextTurn} from 'node:timers/promises';
import type {OpenWatch, WatchOptions} from '../../watch/open.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import type {Spending} from '../../app/events.ts';
import type {Flags} from '../../app/host.ts';
import {onInterrupt} from '../interrupt.ts';

type Open = (options?: WatchOptions) => Promise<OpenWatch>;

async function readForWatch(flags: Flags): Promise<Open> {
	const [{openProject}, {checkFilters}, {openWatch}] = await Promise.all([
		import('../../app/open-project.ts'),
		import('../../project/cases/select-cases.ts'),
		import('../../watch/open.ts'),
	]);
	const {project, settings} = openProject(flags);
	checkFilters(project.cases, project.snapshot.skills, settings);
	return (options) => openWatch(project, settings, options);
}

async function saySpent(spending: Spending): Promise<void> {
	const [{say}, {spentLine}] = await Promise.all([import('../../report/text/print.ts'), import('../spent-line.ts')]);
	say(spentLine(spending), 'dim');
}

/** The workbench on a terminal, and the same loop in plain lines elsewhere. */
export async function watch(flags: Flags, onDrawn?: () => void): Promise<ExitCode> {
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
		const open = await readForWatch(flags);
		if (screen) {
			const {workbench} = await import('../../ui/workbench.tsx');
			const show = (next: OpenWatch): OpenWatch => {
				opened = next;
				screen.show((onQuit) => workbench(next.loop, onQuit));
				return next;
			};
			let start = (): void => {};
			const first = show(await open({startAfter: new Promise((resolve) => (start = resolve))}));
			await nextTurn();
			onDrawn?.();
			start();
			// The same reading of the project is used again, so that the watcher still finds a save made since then.
			if ((await Promise.race([first.started, quitting])) === false) {
				await first.close();
				show(await open());
			}
		} else {
			const {logWatch} = await import('../watch-log.ts');
			process.stdout.on('error', () => quit(exitCodes.passed));
			opened = await open({attach: logWatch});
		}
		return await quitting;
	} finally {
		screen?.close();
		await opened?.close();
		const spending = opened?.loop.session.status.spending;
		if (spending && spending.spentUsd > 0) await saySpent(spending);
		stopListening();
	}
}
