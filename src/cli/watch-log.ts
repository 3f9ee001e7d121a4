import {measurementJson} from '../app/json/measurement.ts';
import {describeProblem, isError} from '../core/problem.ts';
import type {Halt} from '../engine/halt.ts';
import {armHeading} from '../report/terminal/heading.ts';
import {settledLines} from '../report/terminal/watch.ts';
import {countdown} from '../report/text/figures.ts';
import {plainText, print, printJson, say, widthFor} from '../report/text/print.ts';
import type {WatchLoop} from '../watch/loop.ts';
import {viewOf} from '../watch/selectors.ts';
import type {Question} from '../watch/state.ts';

/** A script or a coding agent that starts the workbench by mistake would otherwise wait for ever. */
export function announceWatch(): void {
	say('There is no terminal. skillwatch will keep watching until it is stopped; for one run, use "skillwatch run".');
}

/** The watch loop without a terminal: messages to stderr, and rates to stdout each time that a run ends. */
export function logWatch(loop: WatchLoop): void {
	const {project, observed, settings} = viewOf(loop);
	say(`Watching ${project.options.root}: ${plainText(armHeading(observed))}`);
	for (const problem of project.problems.filter(isError)) say(describeProblem(problem), 'warn');
	loop.on('notice', ({text}) => say(text));
	loop.on('settled', (measurement) => {
		if (settings.json) return printJson(measurementJson(measurement()), 0);
		const lines = settledLines(viewOf(loop), widthFor(process.stdout));
		if (lines.length > 0) print(process.stdout, [...lines, []]);
	});

	let said: {question?: Question; halt?: Halt} = {};
	let announcedUntil = 0;
	loop.on('change', () => {
		const {wait, halt} = loop.session.scheduler.status;
		const {question} = loop.state;
		if (wait && announcedUntil < Date.now()) {
			say(`Waiting: ${countdown(wait)}.`);
			announcedUntil = wait.until;
		}
		if (question && question !== said.question)
			say(
				[
					`${question.text} ${question.advice ?? 'Not sent: start with --yes to allow plans this large.'}`,
					...(question.rows ?? []),
				].join('\n  '),
			);
		if (halt && halt !== said.halt) say(`${halt.message} Start skillwatch again to continue; finished shots are kept.`);
		said = {question, halt};
	});
}
