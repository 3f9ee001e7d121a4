import type {Flags} from '../../app/host.ts';
import {measurementJson} from '../../app/json/measurement.ts';
import {hasFailingCase} from '../../app/run.ts';
import {readTry, tryPrompt} from '../../app/try-prompt.ts';
import {tryText} from '../../report/terminal/run.ts';
import {print, printJson, widthFor} from '../../report/text/print.ts';
import {exitCodeOf, type ExitCode} from '../exit-codes.ts';
import {withTerminal} from '../terminal-host.ts';

export function tryCommand(flags: Flags, prompt = ''): Promise<ExitCode> {
	return withTerminal(async (host) => {
		const request = readTry({...flags, prompt}, host);
		const {settings, hasExpectation} = request;
		const measurement = await tryPrompt(request, host);
		if (settings.json) printJson(measurementJson(measurement, hasExpectation));
		else print(process.stdout, tryText(measurement, hasExpectation, widthFor(process.stdout)));
		return exitCodeOf(measurement, hasExpectation && hasFailingCase(measurement));
	});
}
