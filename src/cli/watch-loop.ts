import {describeProblem, isError} from '../core/problem.ts';
import {count} from '../core/text.ts';
import type {Halt} from '../engine/halt.ts';
import {checkFilters} from '../project/cases/select-cases.ts';
import {readInstalled} from '../project/skills/installed.ts';
import {runText} from '../report/measurement-document.ts';
import {noteLines} from '../report/notes.ts';
import {armHeading} from '../report/terminal/heading.ts';
import {countdown, percent} from '../report/text/figures.ts';
import {plainText, type Line} from '../report/text/line.ts';
import {print, printJson, say, widthFor} from '../report/text/print.ts';
import type {Flags, RunEvent} from '../session/host.ts';
import {measurementJson} from '../session/json/measurement.ts';
import type {Measurement} from '../session/measurement.ts';
import {openProject} from '../session/open-project.ts';
import {askForTrust, Trust} from '../session/trust.ts';
import type {CaseResult} from '../stats/rates.ts';
import type {WatchLoop} from '../watch/loop.ts';
import {openWatch, type OpenWatch, type WatchOptions} from '../watch/open.ts';
import {latestResult, viewOf, type WatchView} from '../watch/selectors.ts';
import type {Question} from '../watch/state.ts';
import {terminalQuestions} from './terminal-host.ts';

/** Asks what must be asked before the loop starts. `ask` runs a question while the workbench's screen is closed. */
export async function prepareWatch(
	flags: Flags,
	offersAudit: boolean,
	ask: <Answer>(question: () => Answer | Promise<Answer>) => Promise<Answer>,
): Promise<((options: WatchOptions) => Promise<OpenWatch>) | 'audit'> {
	const opened = openProject(flags);
	const {project, settings} = opened;
	checkFilters(project.cases, project.snapshot.skills, settings);
	const installed = offersAudit && project.snapshot.skills.length === 0 ? readInstalled(project).skills.length : 0;
	const question = `There are no skills here. Audit the ${count(installed, 'skill')} that you have installed? It is free.`;
	if (installed > 0 && (await ask(() => terminalQuestions().confirm?.(question)))) return 'audit';
	const trust = new Trust(opened);
	const items = trust.missingAtStart();
	const onEvent = (event: RunEvent): void => (event.type === 'message' ? say(event.text) : undefined);
	if (items.length > 0) await ask(() => askForTrust(trust, items, {onEvent, ...terminalQuestions()}));
	return (options) => openWatch(project, settings, {...options, trust});
}

/**
 * A save reruns only some cases, and a rate over those alone would seem to be the project's. So the report of one variant
 * has every case, each with its latest result, and a comparison ends with the rate of all.
 */
function reportLines({all, overall}: WatchView, measurement: Measurement, shown: Set<string>): Line[] {
	const isComparison = measurement.arms.length > 1;
	// The shots of an earlier report are not new.
	const marked = (result: CaseResult): CaseResult => ({
		...result,
		shots: result.shots.map((one) => ({...one, cached: one.cached || shown.has(one.shot.id)})),
	});
	const arms = measurement.arms.map((one) => ({
		...one,
		results: (isComparison ? one.results : all.map(latestResult)).map(marked),
	}));
	const shots = arms.flatMap(({results}) => results.flatMap((result) => result.shots));
	if (shots.length === 0) return [];
	for (const {shot} of shots) shown.add(shot.id);
	const stale = all.filter((row) => row.stale).length;
	const notes = [
		isComparison && `The rate of all ${count(overall.cases, 'case')} is ${percent(overall.rate)}.`,
		stale > 0 && `${count(stale, 'case was', 'cases were')} not run again, and counted with earlier results.`,
	];
	const width = widthFor(process.stdout);
	return [...runText({...measurement, arms}, width), ...noteLines(notes, width), []];
}

/** The watch loop without a terminal: messages to stderr, and a report to stdout each time that a run ends. */
export function logWatch(loop: WatchLoop): void {
	const {project, observed, settings} = viewOf(loop);
	say(`Watching ${project.options.root}: ${plainText(armHeading(observed))}`);
	for (const problem of project.problems.filter(isError)) say(describeProblem(problem), 'warn');
	loop.on('notice', ({text}) => say(text));
	const shown = new Set<string>();
	loop.on('settled', (measure) => {
		if (settings.json) printJson(measurementJson(measure()), 0);
		else print(process.stdout, reportLines(viewOf(loop), measure(), shown));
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
		if (question && question !== said.question) {
			const {text, advice = 'Not sent: start with --yes to allow plans this large.', rows = []} = question;
			say([`${text} ${advice}`, ...rows].join('\n  '));
		}
		if (halt && halt !== said.halt) say(`${halt.message} Start skillwatch again to continue; finished shots are kept.`);
		said = {question, halt};
	});
}
