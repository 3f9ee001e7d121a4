import type {Flags} from '../../app/host.ts';
import {usageJson} from '../../app/json/usage.ts';
import {openProject} from '../../app/open-project.ts';
import {readUsage} from '../../app/usage.ts';
import {UserError} from '../../core/problem.ts';
import {usageText} from '../../report/terminal/usage.ts';
import {print, printJson, widthFor} from '../../report/text/print.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';

async function review(flags: Flags): Promise<ExitCode> {
	const {hasTerminal, watch} = await import('./watch.ts');
	if (flags.json) throw new UserError('--review opens a page, and prints no JSON. Leave out --review or --json.');
	if (!hasTerminal())
		throw new UserError('--review needs a terminal. Run it in one, or leave it out to print the candidates.');
	return watch(flags, undefined, {headless: flags.headless !== false});
}

export async function usageCommand(flags: Flags): Promise<ExitCode> {
	if (flags.review) return review(flags);
	const {project, settings} = openProject(flags);
	const usage = await readUsage(project, {user: settings.user, headless: flags.headless !== false});
	if (settings.json) printJson(usageJson(usage));
	else print(process.stdout, usageText(usage, widthFor(process.stdout)));
	return exitCodes.passed;
}
