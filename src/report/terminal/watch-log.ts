import type {Case} from '../../core/case.ts';
import {describeProblem, isError} from '../../core/problem.ts';
import {count} from '../../core/text.ts';
import {compareDiffs} from '../../stats/compare.ts';
import {bySkill} from '../../stats/rates.ts';
import type {Bench} from '../../watch/state.ts';
import {boardOf, diffsOf, latestResult} from '../../watch/selectors.ts';
import {changeLabel, verdictLine} from './diff.ts';
import {countdown} from '../text/figures.ts';
import {armHeading, spending} from './heading.ts';
import {measurementJson} from '../../app/json/measurement.ts';
import {sections, type Line} from '../text/line.ts';
import {resultsOf} from '../../app/measurement.ts';
import {plainText, print, printJson, say, widthFor} from '../text/print.ts';
import {errorLines, ratesTable} from './rates.ts';

function settledLines(bench: Bench, width: number): Line[] {
	const {shown, baseline, rig} = bench;
	const {all} = boardOf(bench);
	const results = all.map(latestResult);
	if (results.every(({shots}) => shots.length === 0)) return [];
	const comparison = compareDiffs(diffsOf(all));
	const moved = [...comparison.lost, ...comparison.won].map((diff) => [
		'  ',
		...changeLabel(diff),
		`: ${diff.item.prompt.slice(0, 200)}`,
	]);
	const stale = all.filter((row) => row.stale).length;
	return sections(
		[[`${shown.variant}  `, ...armHeading(shown.arm, rig), shown.arm.free ? '' : ` · ${spending(rig)}`]],
		ratesTable('Skill', [...bySkill(results), ['all', results]], width),
		bench.comparing ? [[`${baseline.variant} → ${shown.variant}: `, ...verdictLine(comparison)], ...moved] : [],
		errorLines(
			all.map(({result}) => result),
			width,
		),
		stale > 0
			? [[`${count(stale, 'case is', 'cases are')} stale, and counted with results from an earlier variant.`]]
			: [],
	);
}

/** The watch loop without a terminal: messages to stderr, and rates to stdout each time that a run settles. */
export function logBench(bench: Bench): void {
	const {rig, project} = bench;
	say(`Watching ${project.options.root}: ${plainText(armHeading(bench.live.arm, rig))}`);
	for (const problem of project.problems.filter(isError)) say(describeProblem(problem), 'warn');
	bench.on('notice', ({text}) => say(text));
	bench.on('settled', (cases: readonly Case[]) => {
		if (bench.settings.json) {
			const arms = [...(bench.comparing ? [bench.baseline] : []), bench.shown].map(({arm}) => resultsOf(arm, cases));
			const complete = arms.every(({results}) =>
				results.every(({item, measured}) => item.skip !== undefined || measured > 0),
			);
			printJson(measurementJson({rig, arms, complete}), 0);
			return;
		}
		const lines = settledLines(bench, widthFor(process.stdout));
		if (lines.length > 0) print(process.stdout, [...lines, []]);
	});

	let [question, halt] = [bench.question, rig.engine.halt];
	let announcedUntil = 0;
	bench.on('change', () => {
		const {wait} = rig.engine;
		if (wait && announcedUntil < Date.now()) {
			say(`Waiting: ${countdown(wait)}.`);
			announcedUntil = wait.until;
		}
		if (bench.question && bench.question !== question)
			say(`${bench.question.text} Not sent: start with --yes to allow plans this large.`);
		if (rig.engine.halt && rig.engine.halt !== halt)
			say(`${rig.engine.halt.message} Start skillwatch again to go on; finished shots are kept.`);
		[question, halt] = [bench.question, rig.engine.halt];
	});
}
