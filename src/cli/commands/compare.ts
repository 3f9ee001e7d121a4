import type {Flags} from '../../app/host.ts';
import {compare, hasConfirmedLoss, hasWorseArm, readCompare} from '../../app/compare.ts';
import {annotationsOf} from '../../report/annotations.ts';
import {comparisonJson} from '../../report/comparison-json.ts';
import {compareText} from '../../report/terminal/compare.ts';
import {print, printJson, widthFor} from '../../report/text/print.ts';
import {prepareReports} from '../../report/write-files.ts';
import {exitCodeOf, exitCodes, type ExitCode} from '../exit-codes.ts';
import {withTerminal} from '../terminal-host.ts';

export function compareCommand(flags: Flags): Promise<ExitCode> {
	return withTerminal(async (host) => {
		const request = readCompare(flags, host);
		const writeReports = prepareReports(flags, host);
		const measurement = await compare(request, host);
		if (request.settings.json) printJson(comparisonJson(measurement));
		else print(process.stdout, compareText(measurement, widthFor(process.stdout)));
		// The runner reads commands on both streams.
		const log = request.settings.json ? process.stderr : process.stdout;
		for (const command of annotationsOf(measurement, request.project.options.root)) log.write(`${command}\n`);
		writeReports(measurement);
		return hasConfirmedLoss(measurement) ? exitCodes.failed : exitCodeOf(measurement, hasWorseArm(measurement));
	});
}
