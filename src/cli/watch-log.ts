import {isFree} from '../core/arm.ts';
import {describeProblem, isError} from '../core/problem.ts';
import {count} from '../core/text.ts';
import type {Halt} from '../engine/halt.ts';
import {errorsSection} from '../report/case-lists.ts';
import {changeLabel, verdictLine} from '../report/comparison-words.ts';
import {changeNotes, noteLines, resultNotes} from '../report/notes.ts';
import {ratesTable, skillGroups} from '../report/tables.ts';
import {armHeading, spendingText} from '../report/terminal/heading.ts';
import {blockLines, terminalLines} from '../report/terminal/render.ts';
import {countdown} from '../report/text/figures.ts';
import {sections, styled, wrap, type Line} from '../report/text/line.ts';
import {plainText, print, printJson, say, widthFor} from '../report/text/print.ts';
import {resultSentence, resultTone} from '../report/text/result-sentence.ts';
import {guessedMark} from '../report/text/words.ts';
import {measurementJson} from '../session/json/measurement.ts';
import {compareDiffs} from '../stats/compare.ts';
import {earlierLines} from '../watch/earlier-words.ts';
import type {WatchLoop} from '../watch/loop.ts';
import {diffsOf, latestResult, viewOf, type WatchView} from '../watch/selectors.ts';
import type {Question} from '../watch/state.ts';

/** What the watch loop prints without a terminal, each time that a run ends. */
function settledLines(view: WatchView, width: number): Line[] {
	const {shown, baseline, all, observed, comparing, status} = view;
	const results = all.map(latestResult);
	if (results.every(({shots}) => shots.length === 0)) return [];
	const diffs = diffsOf(all);
	const comparison = compareDiffs(diffs);
	const moved = [...comparison.lost, ...comparison.won].map((diff) => [
		'  ',
		...changeLabel(diff),
		': ',
		...guessedMark(diff.item),
		diff.item.prompt.slice(0, 200),
	]);
	const effects = comparing ? changeNotes(view.observedBaseline, observed, diffs) : [];
	const stale = all.filter((row) => row.stale && row.stale.at === undefined).length;
	return sections(
		[[`${shown.variant}  `, ...armHeading(observed), isFree(shown) ? '' : ` · ${spendingText(status.spending)}`]],
		blockLines(ratesTable('Skill', skillGroups({...observed, results})), width),
		view.retest ? wrap([styled(resultTone(view.retest), resultSentence(view.retest))], width) : [],
		comparing ? [[`${baseline.variant} → ${shown.variant}: `, ...verdictLine(comparison)], ...moved] : [],
		noteLines([...effects, ...resultNotes({...status, arms: [{...observed, results}]})], width),
		terminalLines([errorsSection([{results: all.map(({result}) => result)}])], width),
		stale > 0
			? [[`${count(stale, 'case was', 'cases were')} not run again, and counted with results from an earlier variant.`]]
			: [],
		earlierLines(all),
	);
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
		if (question && question !== said.question) {
			const {text, advice = 'Not sent: start with --yes to allow plans this large.', rows = []} = question;
			say([`${text} ${advice}`, ...rows].join('\n  '));
		}
		if (halt && halt !== said.halt) say(`${halt.message} Start skillwatch again to continue; finished shots are kept.`);
		said = {question, halt};
	});
}
