import {DryRunEnd} from '../app/dry-run.ts';
import type {RunEvent, Spending} from '../app/events.ts';
import type {Host, Flags} from '../app/host.ts';
import {UserError} from '../core/problem.ts';
import {wrap} from '../report/text/line.ts';
import {print, printJson, say, widthFor} from '../report/text/print.ts';
import {exitCodes, type ExitCode} from '../commands/exit-codes.ts';
import {onInterrupt} from './interrupt.ts';
import {ProgressLine} from './progress.ts';
import {terminalQuestions} from './questions.ts';
import {spentLine} from '../report/terminal/spent-line.ts';
import type {Definition, Outcome} from '../commands/definition.ts';

const tones = {status: 'dim', info: undefined, warning: 'warn', error: 'bad'} as const;

function printPlan({report, json}: DryRunEnd): void {
	if (json) return printJson(report);
	const texts = [report.text, ...report.notes, 'This was a dry run: nothing was sent.'];
	print(
		process.stdout,
		texts.flatMap((text) => wrap([text], widthFor(process.stdout))),
	);
}

function printOutcome({settings: {json}, toJson, toText, annotations = [], writeReports}: Outcome): void {
	if (json) printJson(toJson());
	else if (toText) print(process.stdout, toText(widthFor(process.stdout)));
	// The runner reads commands on both streams.
	for (const command of annotations) (json ? process.stderr : process.stdout).write(`${command}\n`);
	writeReports?.();
}

/**
 * Runs a command with its events on stderr, its questions on the terminal, and Ctrl-C as its abort signal. The last line
 * on stderr says what it spent, unless it has printed a result that says so.
 */
export async function runInTerminal({load}: Definition, flags: Flags, operand?: string): Promise<ExitCode> {
	const action = await load();
	const controller = new AbortController();
	const {signal} = controller;
	const progress = new ProgressLine();
	let [started, sentAny] = [false, false];
	let spending: Spending | undefined;
	// A command that is refused before its first plan need not say that it spent nothing.
	let owesCost = false;
	// On exit, so that it follows an error's message, and a second Ctrl-C too.
	process.once('exit', () => owesCost && spending && say(spentLine(spending), 'dim'));
	// Before the start there are no results to keep.
	const stopListening = onInterrupt(() => (started ? controller.abort() : process.exit(exitCodes.interrupted)));
	const onEvent = (event: RunEvent): void => {
		if (event.type === 'progress' || event.type === 'end') spending = event.spending;
		if (event.type === 'plan') owesCost = true;
		if (event.type === 'progress') sentAny = true;
		if (event.type === 'start') started = true;
		else if (event.type === 'progress') progress.update(event);
		else if (event.type === 'plan' || event.type === 'message') {
			progress.clear();
			say(event.text, event.type === 'plan' ? 'dim' : tones[event.level]);
		}
	};
	try {
		const {confirm: ask, askText} = terminalQuestions();
		// A question may come in the middle of a run, and the progress line would draw over it.
		const confirm: Host['confirm'] =
			ask &&
			((question) => {
				progress.stop();
				return ask(question);
			});
		const outcome = await action(flags, {onEvent, signal, confirm, askText}, operand);
		printOutcome(outcome);
		owesCost = outcome.omitsCost === true && !outcome.settings.json;
		return signal.aborted ? exitCodes.interrupted : (outcome.exitCode ?? exitCodes.passed);
	} catch (error) {
		if (signal.aborted) return exitCodes.interrupted;
		// A setup that fails before any shot ends with its own message.
		if (!sentAny && !(error instanceof UserError && error.code === 'DECLINED')) owesCost = false;
		if (!(error instanceof DryRunEnd)) throw error;
		printPlan(error);
		return exitCodes.passed;
	} finally {
		progress.stop();
		stopListening();
	}
}
