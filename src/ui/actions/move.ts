import {authoredRows} from '../../watch/authoring.ts';
import {showVariant} from '../../watch/variants.ts';
import {caseCursor, moved, panes, shotCursor, showsCandidates, skillCursor, type PaneName} from '../input/focus.ts';
import {pairsOf} from '../pages/confusion.ts';
import type {KeyContext} from './context.ts';
import {stepCandidate} from './review.ts';

/** A narrowed list belongs to the skill on which it was made. */
export function chooseSkill({loop, screen}: KeyContext, skill: string | undefined): void {
	screen.goToSkill(skill);
	if (loop.state.narrowings.length === 0) return;
	loop.dispatch({type: 'narrowed', narrowings: []});
	screen.refresh();
}

/** Puts a pane's cursor on the row that `find` gives for its present place and its last one. */
export function moveInPane(context: KeyContext, pane: PaneName, find: (place: number, last: number) => number): void {
	const {screen} = context;
	const {view, focus} = screen;
	const target = <Row>({rows, index}: {rows: readonly Row[]; index: number}): Row | undefined =>
		rows[find(index, rows.length - 1)];
	if (pane === 'cases') screen.set({caseId: target(caseCursor(view, focus))?.item.id});
	else if (pane === 'stream') screen.set({shotId: target(shotCursor(view, focus))?.classified?.shot.id});
	else {
		const cursor = skillCursor(view, focus);
		if (target(cursor) !== cursor.row) chooseSkill(context, target(cursor)?.name);
	}
}

export function move(context: KeyContext, by: number): void {
	const {loop, screen, layOut} = context;
	const {view, focus} = screen;
	const {page, pane, row} = focus;
	const rows = page === 'authoring' ? authoredRows(view) : page === 'breakdown' ? pairsOf(view).length : 0;
	if (page === 'main') return moveInPane(context, pane, (place, last) => moved(place, by, last));
	if (showsCandidates(view, focus)) return stepCandidate(context, by);
	if (page === 'timeline') {
		// The timeline has the newest on top.
		const variants = loop.session.store.variants();
		const place = variants.findIndex(({id}) => id === view.shown.snapshot.id);
		loop.attempt(() => showVariant(loop, variants[moved(place, -by, variants.length - 1)]?.id ?? ''));
		return screen.refresh();
	}
	const {body, page: {first = 0, lines = [], places = []} = {}} = layOut();
	const room = body.height - 2;
	const next = page === 'review' ? row : moved(row, by, rows - 1);
	// Past the last row of its list, a page scrolls on to what is below.
	if (next === row) return screen.set({scroll: moved(first, by, lines.length - room)});
	const line = places.indexOf(next);
	return screen.set({
		row: next,
		scroll: line === -1 || next === 0 ? 0 : Math.max(Math.min(first, line), line + 1 - room),
	});
}

export function scrollQuestion({screen, layOut}: KeyContext, by: number): void {
	const {body, page: {first = 0, lines = []} = {}} = layOut();
	const {question} = screen.view;
	if (question) screen.set({questionScroll: {question, first: moved(first, by, lines.length - (body.height - 2))}});
}

export function moveByPage(context: KeyContext, direction: -1 | 1): void {
	const pane = context.layOut().panes.find(({isActive}) => isActive);
	const rows = pane?.places ? new Set(pane.places).size : (pane?.lines.length ?? 0);
	move(context, direction * Math.max(1, rows - 1));
}

/** The cursor is fixed on the row that it shows, which may then move. */
export function focusPane(context: KeyContext, pane: PaneName): void {
	context.screen.set({pane, shotId: undefined});
	moveInPane(context, pane, (place) => place);
}

export function stepPane(context: KeyContext, step: -1 | 1): void {
	const {screen} = context;
	if (screen.focus.page === 'main')
		focusPane(context, panes.at((panes.indexOf(screen.focus.pane) + step) % panes.length) ?? 'skills');
}

export function stepCase(context: KeyContext, step: -1 | 1): void {
	const {screen} = context;
	const {page, pane, tour, caseId = ''} = screen.focus;
	if (page === 'triage') {
		const known = tour.filter((id) => id === caseId || screen.view.all.some(({item}) => item.id === id));
		screen.set({caseId: known[moved(known.indexOf(caseId), step, known.length - 1)] ?? caseId, scroll: 0});
	} else if (page === 'review') stepCandidate(context, step);
	else if (page === 'main' && pane === 'cases') move(context, step);
	else if (page === 'main') focusPane(context, 'cases');
}
