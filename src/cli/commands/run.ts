import type {Flags} from '../../app/host.ts';
import {measurementJson} from '../../app/json/measurement.ts';
import {hasFailingCase, readRun, run} from '../../app/run.ts';
import {runText} from '../../report/terminal/run.ts';
import {print, printJson, widthFor} from '../../report/text/print.ts';
import {prepareReports} from '../../report/write-files.ts';
import {exitCodeOf, type ExitCode} from '../exit-codes.ts';
import {withTerminal} from '../terminal-host.ts';

export function runCommand(flags: Flags): Promise<ExitCode> {
	return withTerminal(async (host) => {
		const request = readRun(flags, host);
		const writeReports = prepareReports(flags, host);
		const measurement = await run(request, host);
		if (request.settings.json) printJson(measurementJson(measurement));
		else print(process.stdout, runText(measurement, widthFor(process.stdout)));
		writeReports(measurement);
		return exitCodeOf(measurement, hasFailingCase(measurement));
	});
}
