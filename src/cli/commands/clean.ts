import {clean} from '../../app/clean.ts';
import type {Flags} from '../../app/host.ts';
import {print, printJson, say} from '../../report/text/print.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import {withTerminal} from '../terminal-host.ts';

export function cleanCommand(flags: Flags): Promise<ExitCode> {
	return withTerminal(async (host) => {
		const {report, json} = await clean(flags, host);
		const {sandboxes, folders, results} = report;
		const removed = [...sandboxes.map(({name, state}) => `Daytona sandbox ${name} (${state})`), ...folders, ...results];
		if (json) printJson(report);
		else
			print(
				process.stdout,
				removed.map((what) => [`Removed ${what}`]),
			);
		if (removed.length === 0) say('Nothing to remove.');
		return exitCodes.passed;
	});
}
