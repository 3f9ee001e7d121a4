import {evaluate, hasFailed, readEval} from '../../app/evaluate.ts';
import type {Flags} from '../../app/host.ts';
import {evalJson} from '../../app/json/eval.ts';
import {digestEval} from '../../report/eval-digest.ts';
import {evalText} from '../../report/terminal/eval.ts';
import {print, printJson, widthFor} from '../../report/text/print.ts';
import {prepareEvalReports} from '../../report/write-files.ts';
import {exitCodeOf, type ExitCode} from '../exit-codes.ts';
import {withTerminal} from '../terminal-host.ts';

export function evalCommand(flags: Flags): Promise<ExitCode> {
	return withTerminal(
		async (host) => {
			const request = readEval(flags, host);
			const writeReports = prepareEvalReports(flags, host);
			const result = await evaluate(request, host);
			if (request.settings.json) printJson(evalJson(result));
			else print(process.stdout, evalText(digestEval(result), widthFor(process.stdout)));
			writeReports(result);
			return exitCodeOf(result.scores, hasFailed(result));
		},
		{resultHasCost: flags.json === true},
	);
}
