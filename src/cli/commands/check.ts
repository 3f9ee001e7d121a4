import {check, checkAgents, hasPassed, haveAllPassed, readCheck, type CheckRequest} from '../../app/check.ts';
import type {Flags, Host} from '../../app/host.ts';
import {agentsJson, checkJson} from '../../app/json/check.ts';
import {checkLive, readLive} from '../../app/live-check.ts';
import {liveText} from '../../report/terminal/live.ts';
import {agentsText} from '../../report/terminal/agents.ts';
import {checkText} from '../../report/terminal/check.ts';
import {print, printJson, widthFor} from '../../report/text/print.ts';
import {exitCodeOf, exitCodes, type ExitCode} from '../exit-codes.ts';
import {withTerminal} from '../terminal-host.ts';

async function checkSeveral(request: CheckRequest, host: Host): Promise<ExitCode> {
	const checks = await checkAgents(request, host);
	if (request.settings.json) printJson(agentsJson(checks, request.strict));
	else print(process.stdout, agentsText(checks.first.skills, checks.all, widthFor(process.stdout)));
	if (checks.all.some((one) => 'error' in one)) return exitCodes.usage;
	return haveAllPassed(checks.all, request.strict) ? exitCodes.passed : exitCodes.failed;
}

async function checkAccount(flags: Flags, host: Host): Promise<ExitCode> {
	const request = readLive(flags);
	const report = await checkLive(request, host);
	if (request.settings.json) printJson(report);
	else print(process.stdout, liveText(report, widthFor(process.stdout)));
	return exitCodeOf(report, !report.passed);
}

export function checkCommand(flags: Flags): Promise<ExitCode> {
	return withTerminal(async (host) => {
		if (flags.live) return checkAccount(flags, host);
		const request = readCheck(flags);
		if (request.agents.size > 0) return checkSeveral(request, host);
		const result = await check(request, host);
		if (request.settings.json) printJson(checkJson(result, request.strict));
		else print(process.stdout, checkText(result, widthFor(process.stdout), {verbose: flags.verbose === true}));
		if (result.probeFailure) return exitCodes.usage;
		return hasPassed(result, request.strict) ? exitCodes.passed : exitCodes.failed;
	});
}
