import type {ProjectContext} from '../../commands/authoring/context.ts';
import type {Proposal} from '../../commands/authoring/draft.ts';
import {ablationText, proposalLine} from '../../commands/authoring/print.ts';
import {cutLines, cutTitle, fitSummary} from '../../commands/fit/action.ts';
import type {Fitting} from '../../commands/fit/fit.ts';
import {standingLines, suggestionText} from '../../commands/suggest/print.ts';
import {count} from '../../core/text.ts';
import {cut, sections, styled, wrap, type Line} from '../../report/text/line.ts';
import {proposalsOf, suggestedOf} from '../../watch/authoring.ts';
import type {WatchView} from '../../watch/selectors.ts';
import type {Authoring} from '../../watch/state.ts';
import {cursorMark, listWindow} from '../panes/pane.ts';
import type {Page} from './pages.ts';

function proposalLines(proposals: readonly Proposal[], cursor: number, width: number, room: number): Line[] {
	const chosen = proposals[cursor];
	if (!chosen) return [['Every case that came back is one that you have already. Press Esc.']];
	const {lines: rows} = listWindow({rows: proposals, index: cursor}, room - 6, (proposal, place) => [
		cut([cursorMark(place === cursor), ...proposalLine(proposal, proposals)], width),
	]);
	return sections(
		[[styled('dim', 'A third of the cases that you keep become holdouts.')]],
		rows,
		wrap([chosen.prompt], width).slice(0, 3),
	);
}

function fitLines(
	{fitting, declined}: {readonly fitting: Fitting; readonly declined: ReadonlySet<string>},
	context: ProjectContext,
	{cursor, width, room}: {cursor: number; width: number; room: number},
): Line[] {
	const summary = fitSummary(fitting, context, width);
	const chosen = fitting.skills[cursor];
	const height = Math.max(3, Math.floor((room - summary.length) / 2));
	const {lines: rows} = listWindow({rows: fitting.skills, index: cursor}, height, (one, place) => [
		cut(
			[cursorMark(place === cursor), declined.has(one.name) ? '[ ] ' : styled('good', '[x] '), ...cutTitle(one)],
			width,
		),
	]);
	return sections(summary, rows, chosen ? cutLines(chosen, width) : []);
}

/** One bar for the whole job, its step, and the standings of a race. */
function runningLines(
	{progress: {authoring: progress}}: WatchView,
	{standings}: Authoring,
	width: number,
	room: number,
): Line[] {
	const {finished = 0, total = 0, step = 'working'} = progress ?? {};
	const filled = Math.round((20 * finished) / (total || 1));
	const counts = total > 0 ? ` ${finished} of about ${count(total, 'shot')}` : '';
	return sections(
		wrap([styled('accent', '█'.repeat(filled)), styled('dim', '░'.repeat(20 - filled)), `${counts} · ${step}…`], width),
		standings ? standingLines(standings, undefined, width, room - 7) : [],
		wrap([styled('dim', 'X cancels. Esc goes back, and it carries on.')], width),
	);
}

export function authoringPage(view: WatchView, cursor: number, width: number, room: number): Page {
	const {authoring, status} = view;
	if (!authoring) return {title: 'Fix', lines: [['Press S to find a fix for a skill.']]};
	const {title, result, failure, context} = authoring;
	const suggested = suggestedOf(view);
	const lines = (): Line[] => {
		if (failure) return wrap([styled('bad', failure)], width);
		if (!result) return runningLines(view, authoring, width, room);
		if ('ablation' in result) return ablationText(result.ablation, status, width);
		if ('fitting' in result) return fitLines(result, context, {cursor, width, room});
		if (!suggested) return proposalLines(proposalsOf(view), cursor, width, room);
		const grading = 'Press A to grade its answers.';
		return suggestionText(suggested.context, suggested, {width, cursor, room: Math.max(3, room - 18), grading});
	};
	return {title, lines: lines()};
}
