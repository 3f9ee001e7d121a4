import {check, hasPassed, readCheck} from '../../app/check.ts';
import type {Flags} from '../../app/host.ts';
import {checkJson} from '../../app/json/check.ts';
import {checkText} from '../../report/terminal/check.ts';
import {print, printJson, widthFor} from '../../report/text/print.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import {withTerminal} from '../terminal-host.ts';

export function checkCommand(flags: Flags): Promise<ExitCode> {
	return withTerminal(async (host) => {
		const request = readCheck(flags);
		const result = await check(request, host);
		if (request.settings.json) printJson(checkJson(result, request.strict));
		else print(process.stdout, checkText(result, widthFor(process.stdout), {verbose: flags.verbose === true}));
		if (result.probeFailure) return exitCodes.usage;
		return hasPassed(result, request.strict) ? exitCodes.passed : exitCodes.failed;
	});
}
