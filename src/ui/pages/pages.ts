import {checkText} from '../../commands/check/print.ts';
import {answersText, evalSummary} from '../../commands/eval/print.ts';
import {ruleScoresText} from '../../commands/hook/rules.ts';
import {problemKinds} from '../../core/problem-kinds.ts';
import {describeProblem} from '../../core/problem.ts';
import {writtenText} from '../../core/snapshot.ts';
import {count, searchWords} from '../../core/text.ts';
import {noRulesMessage} from '../../diagnose/rule-scores.ts';
import {asLikelyCase, triage} from '../../diagnose/triage.ts';
import {errorsSection} from '../../report/case-lists.ts';
import {sentenceOf} from '../../report/comparison-words.ts';
import {digestArms} from '../../report/digest.ts';
import {gridText} from '../../report/measurement-document.ts';
import {setupBlocks} from '../../report/tables.ts';
import {diffText} from '../../report/terminal/diff.ts';
import {terminalLines} from '../../report/terminal/render.ts';
import {triedLines, whyLines} from '../../report/terminal/run.ts';
import {paragraph, sections, styled, wrap} from '../../report/text/line.ts';
import type {Measurement} from '../../session/measurement.ts';
import {answersOf} from '../../watch/answers.ts';
import type {WatchLoop} from '../../watch/loop.ts';
import {listingOf, ruleScores, sideRunOf, triageOf} from '../../watch/page-data.ts';
import {diffsOf, type WatchView} from '../../watch/selectors.ts';
import type {TaskProgress} from '../../watch/state.ts';
import {focusedCase, type Focus, type PageName} from '../input/focus.ts';
import type {Pane} from '../panes/pane.ts';
import {reviewPage} from '../review/page.ts';
import {authoringPage} from './authoring.ts';
import {confusionPage} from './confusion.ts';
import {helpLines} from './help.ts';
import {timelinePage} from './timeline.ts';
import {triageText} from './triage.ts';

export type Page = Pick<Pane, 'lines' | 'places'> & {readonly title: string; readonly foot?: string};

type PageInput = {
	/** For queries only. */
	readonly loop: WatchLoop;
	readonly view: WatchView;
	readonly focus: Focus;
	readonly width: number;
	readonly room: number;
};

const answerRows = 60;

function progressText(progress: TaskProgress | undefined): string {
	if (!progress) return ' · waiting';
	if (progress.cancelled) return ' · cancelled';
	return progress.finished < progress.total ? ` · ${progress.finished}/${progress.total} shots` : '';
}

function casesIn({arms}: Measurement): string {
	return count(arms[0]?.results.length ?? 0, 'case');
}

export const pages: Readonly<Record<Exclude<PageName, 'main'>, (input: PageInput) => Page>> = {
	help: ({width, room}) => ({title: 'Keys', lines: helpLines(width, room)}),
	timeline: ({loop, width, room}) => timelinePage(loop, width, room),
	triage({loop, view, focus, width}) {
		const row = focusedCase(view, focus);
		if (!row) return {title: 'Why', lines: [['The case is gone. Press Esc.']]};
		const place = focus.tour.indexOf(row.item.id);
		return {
			title: place === -1 ? 'Why' : `Why · case ${place + 1} of ${focus.tour.length}`,
			lines: triageText(view, triageOf(loop, row), width),
		};
	},
	review: ({view, focus, width}) => reviewPage(view, focus, width),
	breakdown: ({view, focus, width}) => confusionPage(view, focus.row, width),
	listing({loop, view, focus: {problemSearch = ''}, width}) {
		const all = listingOf(loop);
		const has = (text: string): boolean =>
			searchWords(problemSearch).every((word) => text.toLowerCase().includes(word));
		const problems = all.problems.filter((one) => has(`${one.id} ${problemKinds[one.id]} ${describeProblem(one)}`));
		const statuses = all.statuses.filter(({skill, status}) => has(`${skill.name} ${status} ${writtenText(skill)}`));
		return {
			title: `Listing and problems, ${view.live.variant}${problemSearch && ` /${problemSearch}`}`,
			lines: checkText({...all, problems, statuses}, width, {
				verbose: true,
				problemsFirst: true,
				fix: 'press S to fit them',
			}),
		};
	},
	diff({view: {baseline, shown, all, observed, observedBaseline, retest}, width}) {
		const same = `${shown.variant} is the baseline itself. Save an edit, or press v to pick another variant or baseline.`;
		return {
			title: `${baseline.variant} → ${shown.variant}`,
			lines:
				baseline.snapshot.id === shown.snapshot.id
					? wrap([same], width)
					: diffText(observedBaseline, observed, diffsOf(all), width, retest),
		};
	},
	authoring: ({view, focus, width, room}) => authoringPage(view, focus.row, width, room),
	answers({loop, view, width}) {
		const result = answersOf(loop);
		if (!result) return {title: 'Answers', lines: [['Press A to grade the answers.']]};
		const pairs = result.open.map((one) => answersText(result.scores, one, width, answerRows));
		return {
			title: `Answers${progressText(view.progress.answers)}`,
			lines: sections(evalSummary(result, width), ...pairs),
		};
	},
	rules({view, width}) {
		const scores = ruleScores(view, view.shown.snapshot);
		const before = new Map(ruleScores(view, view.baseline.snapshot)?.map(({item, right}) => [item.id, right]));
		const none = wrap([`${noRulesMessage} The Setup menu drafts one: press c.`], width);
		return {title: `Rules, ${view.shown.variant}`, lines: scores ? ruleScoresText(scores, before, width) : none};
	},
	tried({loop, view, focus, width}) {
		const one = sideRunOf(loop, 'tried')?.arms[0];
		const result = one?.results[0];
		if (!one || !result) return {title: 'Try', lines: [['Press t to type a prompt.']]};
		if (focus.isExpanded) {
			const evidence = {...one, result: asLikelyCase(one, result), pending: 0};
			const data = {...evidence, findings: triage(evidence, []), stale: undefined, deeper: undefined};
			return {title: 'Why', lines: triageText(view, data, width)};
		}
		return {
			title: `Try, ${one.arm.variant}${progressText(view.progress.tried)}`,
			lines: sections(
				paragraph(result.item.prompt.slice(0, 2000), width, '', 'strong'),
				triedLines(one, result, false, width),
				whyLines(one, result, width, () => 'Press S.'),
			),
		};
	},
	grid({loop, view, width}) {
		const grid = sideRunOf(loop, 'grid');
		if (!grid) return {title: 'Comparison', lines: [['Press c, and pick a model, a hook or an agent.']]};
		return {
			title: `Comparison of ${casesIn(grid)}, ${grid.arms[0]?.arm.variant}${progressText(view.progress.grid)}`,
			lines: sections(
				grid.retested ? wrap(sentenceOf(grid), width) : [],
				gridText(grid, width),
				terminalLines([errorsSection(grid.arms)], width),
			),
		};
	},
	holdout({loop, view, width}) {
		const holdout = sideRunOf(loop, 'holdout');
		if (!holdout) return {title: 'Holdout', lines: [['Press r, and choose the holdout cases.']]};
		const note = 'These cases are shown only in aggregate, so that no edit is fitted to them.';
		return {
			title: `Holdout, ${casesIn(holdout)}${progressText(view.progress.holdout)}`,
			lines: sections(
				terminalLines([{blocks: setupBlocks(digestArms(holdout))}, errorsSection(holdout.arms)], width),
				wrap([styled('dim', note)], width),
			),
		};
	},
};
