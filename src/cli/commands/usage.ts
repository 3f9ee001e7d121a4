import type {Flags} from '../../app/host.ts';
import {usageJson} from '../../app/json/usage.ts';
import {openProject} from '../../app/open-project.ts';
import {readUsage} from '../../app/usage.ts';
import {usageText} from '../../report/terminal/usage.ts';
import {print, printJson, widthFor} from '../../report/text/print.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';

export async function usageCommand(flags: Flags): Promise<ExitCode> {
	const {project, settings} = openProject(flags);
	const usage = await readUsage(project, {user: settings.user, headless: flags.headless !== false});
	if (settings.json) printJson(usageJson(usage));
	else print(process.stdout, usageText(usage, widthFor(process.stdout)));
	return exitCodes.passed;
}
