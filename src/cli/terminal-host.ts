import type {RunEvent} from '../app/events.ts';
import type {Host} from '../app/host.ts';
import {say} from '../report/text/print.ts';
import {exitCodes, type ExitCode} from './exit-codes.ts';
import {onInterrupt} from './interrupt.ts';
import {ProgressLine} from './progress.ts';
import {terminalQuestions} from './questions.ts';

const tones = {status: 'dim', info: undefined, warning: 'warn', error: 'bad'} as const;

/** Runs a command with its events on stderr, its questions on the terminal, and Ctrl-C as its abort signal. */
export async function withTerminal(command: (host: Host) => Promise<ExitCode>): Promise<ExitCode> {
	const controller = new AbortController();
	const {signal} = controller;
	const progress = new ProgressLine();
	let started = false;
	// Before the start there are no results to keep.
	const stopListening = onInterrupt(() => (started ? controller.abort() : process.exit(exitCodes.interrupted)));
	const onEvent = (event: RunEvent): void => {
		if (event.type === 'start') started = true;
		else if (event.type === 'progress') progress.update(event);
		else if (event.type !== 'shot') {
			progress.clear();
			say(event.text, event.type === 'plan' ? 'dim' : tones[event.level]);
		}
	};
	try {
		const code = await command({onEvent, signal, ...terminalQuestions()});
		return signal.aborted ? exitCodes.interrupted : code;
	} catch (error) {
		if (signal.aborted) return exitCodes.interrupted;
		throw error;
	} finally {
		progress.stop();
		stopListening();
	}
}
