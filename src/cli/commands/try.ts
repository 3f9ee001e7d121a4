import {buffer} from 'node:stream/consumers';
import type {Flags} from '../../app/host.ts';
import {measurementJson} from '../../app/json/measurement.ts';
import {hasFailingCase} from '../../app/run.ts';
import {readTry, tryPrompt} from '../../app/try-prompt.ts';
import {decodeText} from '../../core/decode.ts';
import {tryText} from '../../report/terminal/run.ts';
import {print, printJson, say, widthFor} from '../../report/text/print.ts';
import {exitCodeOf, type ExitCode} from '../exit-codes.ts';
import {withTerminal} from '../terminal-host.ts';

async function readPrompt(): Promise<string> {
	if (process.stdin.isTTY) say('Type the prompt, and then press Ctrl-D on an empty line.', 'dim');
	return decodeText(await buffer(process.stdin))
		.replaceAll(/\r\n?/g, '\n')
		.trim();
}

export function tryCommand(flags: Flags, prompt = ''): Promise<ExitCode> {
	return withTerminal(async (host) => {
		const request = readTry({...flags, prompt: prompt === '-' ? await readPrompt() : prompt}, host);
		const {settings, hasExpectation} = request;
		const measurement = await tryPrompt(request, host);
		if (settings.json) printJson(measurementJson(measurement, hasExpectation));
		else print(process.stdout, tryText(measurement, hasExpectation, widthFor(process.stdout)));
		return exitCodeOf(measurement, hasExpectation && hasFailingCase(measurement));
	});
}
