import {createInterface} from 'node:readline/promises';
import {exitCodes, type Definition, type ExitCode, type Outcome} from '../commands/definition.ts';
import {UserError} from '../core/problem.ts';
import {hasSpent, spendingText, spentLine} from '../report/terminal/heading.ts';
import {bar, countdown} from '../report/text/figures.ts';
import {cut, paragraph, plainText} from '../report/text/line.ts';
import {print, printJson, say, widthFor} from '../report/text/print.ts';
import {DryRunEnd} from '../session/approval.ts';
import type {Flags, Host, ProgressEvent, RunEvent, Spending} from '../session/host.ts';
import {schemaVersion} from '../session/json/schemas.ts';

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
// One Ctrl-C can arrive twice, because npm passes it on.
const echoMs = 1000;

/** Calls back on the first signal, so that work can wind down; a second one exits at once. Returns how to stop listening. */
export function onInterrupt(callback: () => void): () => void {
	let firstAt: number | undefined;
	const listener = (): void => {
		if (firstAt === undefined) {
			callback();
			firstAt = Date.now();
		} else if (Date.now() - firstAt > echoMs) process.exit(exitCodes.interrupted);
	};
	for (const signal of signals) process.on(signal, listener);
	return () => {
		for (const signal of signals) process.off(signal, listener);
	};
}

/** A line from the terminal, starting from `text`. Undefined on Ctrl-C or Ctrl-D. */
async function askText(question: string, text = ''): Promise<string | undefined> {
	const terminal = createInterface({input: process.stdin, output: process.stderr});
	try {
		const answer = terminal.question(`${question} `);
		terminal.write(text);
		const closed = new Promise<undefined>((resolve) => terminal.once('close', () => resolve(undefined)));
		return (await Promise.race([answer, closed]))?.trim();
	} catch {
		return undefined;
	} finally {
		terminal.close();
	}
}

/** The ways to ask, if there is a terminal to ask on. Anything but a yes is a no. */
export function terminalQuestions(beforeConfirm?: () => void): Pick<Host, 'confirm' | 'askText'> {
	const confirm = async (question: string): Promise<boolean> => {
		beforeConfirm?.();
		return /^y(?:es)?$/i.test((await askText(`${question} [y/N]`)) ?? '');
	};
	return process.stdin.isTTY && process.stderr.isTTY ? {confirm, askText} : {};
}

const redrawMs = 100;
const logEveryMs = 5000;
const shortWaitMs = 1500;

function describe({finished, total, step, spending, wait}: ProgressEvent): string {
	const spent = hasSpent(spending) ? `, ${spendingText(spending)}` : '';
	return `${finished}/${total} shots${spent}${step ? `; ${step}` : ''}${wait && wait.until > Date.now() ? `; ${countdown(wait)}` : ''}`;
}

function isWaiting(progress: ProgressEvent | undefined): boolean {
	return (progress?.wait?.until ?? 0) > Date.now() + shortWaitMs;
}

/** One line that redraws on a terminal, and a line every few seconds in a log. */
class ProgressLine {
	private latest: ProgressEvent | undefined;
	private timer: NodeJS.Timeout | undefined;

	update(progress: ProgressEvent): void {
		if (progress.finished >= progress.total) return this.stop();
		const {isTTY} = process.stderr;
		if (!isTTY && isWaiting(progress) && !isWaiting(this.latest)) say(describe(progress));
		this.latest = progress;
		this.timer ??= setInterval(() => this.draw(), isTTY ? redrawMs : logEveryMs);
	}

	/** Makes room for a message. The next redraw brings the line back. */
	clear(): void {
		if (this.timer && process.stderr.isTTY) process.stderr.write('\r\u001B[K');
	}

	stop(): void {
		this.clear();
		clearInterval(this.timer);
		this.timer = this.latest = undefined;
	}

	private draw(): void {
		const {stderr} = process;
		const {latest} = this;
		if (!latest) return;
		if (!stderr.isTTY) return say(describe(latest));
		const line = cut([...bar(latest.finished / latest.total, 20), ` ${describe(latest)}`], widthFor(stderr) - 1);
		stderr.write(`\r\u001B[K${plainText(line)}`);
	}
}

const tones = {status: 'dim', info: undefined, warning: 'warn', error: 'bad'} as const;

function printOutcome({settings: {json}, toJson, toText, annotations = [], writeReports}: Outcome): void {
	if (json) printJson({schemaVersion, ...toJson()});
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
		if (event.type === 'start') started = true;
		if (event.type === 'progress') {
			sentAny = true;
			progress.update(event);
		} else if (event.type === 'plan' || event.type === 'message') {
			progress.clear();
			say(event.text, event.type === 'plan' ? 'dim' : tones[event.level]);
		}
	};
	try {
		// A question may come in the middle of a run, and the progress line would draw over it.
		const outcome = await action(flags, {onEvent, signal, ...terminalQuestions(() => progress.stop())}, operand);
		printOutcome(outcome);
		owesCost = outcome.omitsCost === true && !outcome.settings.json;
		return signal.aborted ? exitCodes.interrupted : (outcome.exitCode ?? exitCodes.passed);
	} catch (error) {
		if (signal.aborted) return exitCodes.interrupted;
		// A setup that fails before any shot ends with its own message.
		if (!sentAny && !(error instanceof UserError && error.code === 'DECLINED')) owesCost = false;
		if (!(error instanceof DryRunEnd)) throw error;
		const {report, json} = error;
		const text = [report.text, ...report.notes, 'This was a dry run: nothing was sent.'].join('\n');
		printOutcome({settings: {json}, toJson: () => report, toText: (width) => paragraph(text, width)});
		return exitCodes.passed;
	} finally {
		progress.stop();
		stopListening();
	}
}
