import type {Flags} from '../../app/host.ts';
import {measurementJson} from '../../app/json/measurement.ts';
import {compare, hasConfirmedLoss, hasWorseArm, readCompare} from '../../app/compare.ts';
import {compareText} from '../../report/terminal/compare.ts';
import {print, printJson, widthFor} from '../../report/text/print.ts';
import {prepareReports} from '../../report/write-files.ts';
import {exitCodeOf, exitCodes, type ExitCode} from '../exit-codes.ts';
import {withTerminal} from '../terminal-host.ts';

export function compareCommand(flags: Flags): Promise<ExitCode> {
	return withTerminal(async (host) => {
		const request = readCompare(flags, host);
		const writeReports = prepareReports(flags, request, host);
		const measurement = await compare(request, host);
		if (request.settings.json) printJson(measurementJson(measurement));
		else print(process.stdout, compareText(measurement, widthFor(process.stdout)));
		writeReports(measurement);
		return hasConfirmedLoss(measurement) ? exitCodes.failed : exitCodeOf(measurement, hasWorseArm(measurement));
	});
}
