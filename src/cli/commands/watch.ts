import type {Bench} from '../../watch/state.ts';
import type {OpenBench} from '../../watch/open.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import type {Flags} from '../options.ts';
import {onInterrupt} from '../interrupt.ts';

async function open(flags: Flags, attach?: (bench: Bench) => void): Promise<OpenBench> {
	const [{openProject}, {checkFilters}, {openBench}] = await Promise.all([
		import('../open-project.ts'),
		import('../../project/cases/select-cases.ts'),
		import('../../watch/open.ts'),
	]);
	const {project, settings} = openProject(flags);
	checkFilters(project.cases, project.snapshot.skills, settings);
	return openBench(project, settings, attach);
}

/** The workbench on a terminal, and the same loop in plain lines elsewhere. */
export async function watch(flags: Flags): Promise<ExitCode> {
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
	let opened: OpenBench | undefined;
	try {
		if (screen) {
			const [{Workbench}, started] = await Promise.all([import('../../ui/components/workbench.tsx'), open(flags)]);
			opened = started;
			screen.show(Workbench, opened.bench);
		} else {
			const {logBench} = await import('../../report/terminal/watch-log.ts');
			process.stdout.on('error', () => quit(exitCodes.passed));
			opened = await open(flags, logBench);
		}
		return await quitting;
	} finally {
		screen?.close();
		await opened?.close();
		stopListening();
	}
}
