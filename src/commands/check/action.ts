import type {Flags, Host} from '../../session/host.ts';
import {exitCodeOf, exitCodes, type Outcome} from '../definition.ts';
import {agentsText} from './agents.ts';
import {check, checkAgents, hasPassed, haveAllPassed, readCheck, type CheckRequest} from './check.ts';
import {agentsJson, checkJson, type CheckReport} from './json.ts';
import {checkLive, readLive, type LiveReport} from './live.ts';
import {liveText} from './print-live.ts';
import {checkText} from './print.ts';

async function checkSeveral(request: CheckRequest, host: Host): Promise<Outcome<CheckReport>> {
	const checks = await checkAgents(request, host);
	const verdict = haveAllPassed(checks.all, request.strict) ? exitCodes.passed : exitCodes.failed;
	return {
		settings: request.settings,
		toJson: () => agentsJson(checks, request.strict),
		toText: (width) => agentsText(checks.first.skills, checks.all, width),
		exitCode: checks.all.some((one) => 'error' in one) ? exitCodes.usage : verdict,
	};
}

async function checkAccount(flags: Flags, host: Host): Promise<Outcome<LiveReport>> {
	const request = readLive(flags);
	const report = await checkLive(request, host);
	return {
		settings: request.settings,
		toJson: () => report,
		toText: (width) => liveText(report, width),
		exitCode: exitCodeOf(report, !report.passed),
	};
}

export async function checkAction(flags: Flags, host: Host): Promise<Outcome<CheckReport | LiveReport>> {
	if (flags.live) return checkAccount(flags, host);
	const request = readCheck(flags);
	if (request.agents.size > 0) return checkSeveral(request, host);
	const result = await check(request, host);
	const verdict = hasPassed(result, request.strict) ? exitCodes.passed : exitCodes.failed;
	return {
		settings: request.settings,
		toJson: () => checkJson(result, request.strict),
		toText: (width) => checkText(result, width, {verbose: flags.verbose === true}),
		exitCode: result.probeFailure ? exitCodes.usage : verdict,
	};
}
