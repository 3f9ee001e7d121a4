import {describeProblem, isError} from '../core/problem.ts';
import {count} from '../core/text.ts';
import type {Halt} from '../engine/halt.ts';
import {checkFilters} from '../project/cases/select-cases.ts';
import {readInstalled} from '../project/skills/installed.ts';
import {runText} from '../report/measurement-document.ts';
import {armHeading} from '../report/terminal/heading.ts';
import {countdown} from '../report/text/figures.ts';
import {plainText} from '../report/text/line.ts';
import {print, printJson, say, widthFor} from '../report/text/print.ts';
import type {Flags, RunEvent} from '../session/host.ts';
import {measurementJson} from '../session/json/measurement.ts';
import {openProject} from '../session/open-project.ts';
import {askForTrust, Trust} from '../session/trust.ts';
import type {WatchLoop} from '../watch/loop.ts';
import {openWatch, type OpenWatch, type WatchOptions} from '../watch/open.ts';
import {viewOf} from '../watch/selectors.ts';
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

/** The watch loop without a terminal: messages to stderr, and a report to stdout each time that a run ends. */
export function logWatch(loop: WatchLoop): void {
	const {project, observed, settings} = viewOf(loop);
	say(`Watching ${project.options.root}: ${plainText(armHeading(observed))}`);
	for (const problem of project.problems.filter(isError)) say(describeProblem(problem), 'warn');
	loop.on('notice', ({text}) => say(text));
	loop.on('settled', (measure) => {
		const measurement = measure();
		if (settings.json) return printJson(measurementJson(measurement), 0);
		const hasShots = measurement.arms.some(({results}) => results.some(({shots}) => shots.length > 0));
		if (hasShots) print(process.stdout, [...runText(measurement, widthFor(process.stdout)), []]);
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
