import {check, readCheck} from '../../app/check.ts';
import type {Flags} from '../../app/host.ts';
import {checkJson} from '../../app/json/check.ts';
import {isError} from '../../core/problem.ts';
import {checkText} from '../../report/terminal/check.ts';
import {print, printJson, widthFor} from '../../report/text/print.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import {withTerminal} from '../terminal-host.ts';

export function checkCommand(flags: Flags): Promise<ExitCode> {
	return withTerminal(async (host) => {
		const request = readCheck(flags);
		const result = await check(request, host);
		if (request.settings.json) printJson(checkJson(result));
		else print(process.stdout, checkText(result, widthFor(process.stdout)));
		if (result.probeFailure) return exitCodes.usage;
		return result.problems.some(isError) ? exitCodes.failed : exitCodes.passed;
	});
}
