import {codeOf, messageOf} from '../core/problem.ts';
import {say} from '../report/text/print.ts';
import {exitCodes} from './exit-codes.ts';
import {reportFailure} from './failure.ts';
import {makeProgram} from './program.ts';

// A reader that has seen enough, such as `head`, is no fault of ours.
for (const stream of [process.stdout, process.stderr]) {
	stream.on('error', (error) => {
		if (codeOf(error) === 'EPIPE' || codeOf(error) === 'EIO') return;
		if (stream === process.stdout)
			say(`The output could not be written (${messageOf(error)}). Send it elsewhere.`, 'bad');
		process.exit(exitCodes.usage);
	});
}

// Exit code 1 means that a case failed, so a crash must not end with it. The screen, if open, is left first.
process.on('uncaughtException', (error) => process.exit(reportFailure(error)));

/** Runs the command line. `onDrawn` is called once the workbench is on screen. */
export async function main(onDrawn: () => void): Promise<void> {
	try {
		await makeProgram((code) => (process.exitCode = code), onDrawn).parseAsync();
	} catch (error) {
		process.exitCode = reportFailure(error);
	}
}
