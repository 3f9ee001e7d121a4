import {count} from '../../core/text.ts';
import {checkUp} from '../../diagnose/check.ts';
import {noRulesMessage} from '../../diagnose/rule-scores.ts';
import {scoreEvaluation} from '../../grading/scores.ts';
import {breakdownText} from '../../report/terminal/breakdown.ts';
import {checkText} from '../../report/terminal/check.ts';
import {diffText} from '../../report/terminal/diff.ts';
import {digestEval} from '../../report/eval-digest.ts';
import {answersText, evalSummary} from '../../report/terminal/eval.ts';
import {armsTable, gridText} from '../../report/terminal/grid.ts';
import {paragraph, sections, toned, wrap, type Line} from '../../report/text/line.ts';
import {resultsOf, type Measurement} from '../../app/measurement.ts';
import {errorLines} from '../../report/terminal/rates.ts';
import {ruleScoresText} from '../../report/terminal/rules.ts';
import {triedLines} from '../../report/terminal/run.ts';
import {triageText} from '../../report/terminal/triage.ts';
import type {Aside, Bench} from '../../watch/state.ts';
import {boardOf, diffsOf} from '../../watch/selectors.ts';
import {ruleScores} from '../../watch/rules.ts';
import {authoringLines} from './authoring.ts';
import type {Focus, View} from '../input/focus.ts';
import {helpLines} from './help.ts';
import {timelineLines} from './timeline.ts';

type Page = {readonly title: string; readonly lines: readonly Line[]};
type Draw = (bench: Bench, width: number, focus: Focus, room: number) => Page;

const answerRows = 60;

function measurementOf(bench: Bench, {arms, cases, batch}: Aside): Measurement {
	const all = arms.map((arm) => resultsOf(arm, cases));
	const full = all.every(({results}) =>
		results.every(({item, measured}) => item.skip !== undefined || measured >= bench.settings.shots),
	);
	return {rig: bench.rig, arms: all, complete: full && batch?.finished === batch?.total};
}

function progress({batch}: Pick<Aside, 'batch'>): string {
	return !batch ? ' · waiting' : batch.finished < batch.total ? ` · ${batch.finished}/${batch.total} shots` : '';
}

export const pages: Readonly<Record<Exclude<View, 'main'>, Draw>> = {
	help: (_bench, width) => ({title: 'Keys', lines: helpLines(width)}),
	timeline: (bench, width, _focus, room) => ({title: 'Variants', lines: timelineLines(bench, width, room)}),
	triage: (bench, width, {caseRow}) => ({
		title: 'Why',
		lines: caseRow ? triageText(bench, caseRow.item, width) : [['The case is gone. Press Esc.']],
	}),
	breakdown: (bench, width) => ({
		title: `Confusion and tags, ${bench.shown.variant}`,
		lines: breakdownText(
			boardOf(bench).all.map(({result}) => result),
			width,
		),
	}),
	listing: (bench, width) => ({
		title: `Listing and problems, ${bench.live.variant}`,
		lines: checkText(checkUp(bench.project, bench.live.arm), bench.rig, width, true),
	}),
	diff({baseline, shown}, width, focus) {
		const lines =
			baseline.snapshot.id === shown.snapshot.id
				? wrap(
						[
							`${shown.variant} is the baseline itself. Save an edit, step to another variant with [ and ], or pin one with b.`,
						],
						width,
					)
				: diffText(baseline, shown, diffsOf(boardOf(focus.bench).all), width);
		return {title: `${baseline.variant} → ${shown.variant}`, lines};
	},
	authoring({authoring}, width, {cursors}, room) {
		if (!authoring)
			return {title: 'Authoring', lines: [['Press D to draft cases, B to ablate, or S for a suggestion.']]};
		const {job, skill, batch} = authoring;
		return {
			title: `${job} ${skill.name}${batch ? progress(authoring) : ''}`,
			lines: authoringLines(authoring, cursors.proposals, width, room),
		};
	},
	answers({answers, rig}, width) {
		if (!answers) return {title: 'Answers', lines: [['Press A to grade the answers.']]};
		const digest = digestEval(scoreEvaluation(answers.evaluation), rig, {threshold: 1, showHoldout: false});
		const pairs = digest.open.map((one) => answersText(digest.scores, one, width, answerRows));
		return {title: `Answers${progress(answers)}`, lines: sections(evalSummary(digest, width), ...pairs)};
	},
	rules(bench, width) {
		const scores = ruleScores(bench, bench.shown.snapshot);
		const before = new Map(ruleScores(bench, bench.baseline.snapshot)?.map(({item, right}) => [item.id, right]));
		const none = wrap([`${noRulesMessage} Then press h, and choose "rules".`], width);
		return {title: `Rules, ${bench.shown.variant}`, lines: scores ? ruleScoresText(scores, before, width) : none};
	},
	tried({asides: {tried}}, width) {
		const [arm, item] = [tried?.arms[0], tried?.cases[0]];
		if (!tried || !arm || !item) return {title: 'Try', lines: [['Press t to type a prompt.']]};
		return {
			title: `Try, ${arm.spec.variant}${progress(tried)}`,
			lines: sections(
				paragraph(item.prompt.slice(0, 2000), width, '', 'strong'),
				triedLines(arm.result(item), false, width),
			),
		};
	},
	grid(bench, width) {
		const {grid} = bench.asides;
		if (!grid) return {title: 'Comparison', lines: [['Press c to compare hooks, or m to compare models.']]};
		const measurement = measurementOf(bench, grid);
		const lines = sections(
			gridText(measurement, width),
			errorLines(
				measurement.arms.flatMap(({results}) => results),
				width,
			),
		);
		return {
			title: `Comparison of ${count(grid.cases.length, 'case')}, ${grid.arms[0]?.spec.variant}${progress(grid)}`,
			lines,
		};
	},
	holdout(bench, width) {
		const {holdout} = bench.asides;
		if (!holdout) return {title: 'Holdout', lines: [['Press o to score the holdout cases.']]};
		const measurement = measurementOf(bench, holdout);
		const note = wrap(
			[toned('dim', 'These cases are shown only in aggregate, so that no edit is fitted to them.')],
			width,
		);
		const lines = sections(
			armsTable(measurement, width),
			errorLines(
				measurement.arms.flatMap(({results}) => results),
				width,
			),
			note,
		);
		return {title: `Holdout, ${count(holdout.cases.length, 'case')}${progress(holdout)}`, lines};
	},
};
