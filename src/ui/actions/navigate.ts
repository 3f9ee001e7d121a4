import {UserError} from '../../core/problem.ts';
import {endSearch, listCases, searchCases, toggleFailing} from '../../watch/lists.ts';
import {isNarrowed} from '../../watch/state.ts';
import {showsControl, showVariant} from '../../watch/variants.ts';
import {caseCursor, shotCursor, skillCursor, type PageName} from '../input/focus.ts';
import {pairsOf} from '../pages/confusion.ts';
import type {KeyContext} from './context.ts';
import {chooseSkill, focusPane} from './move.ts';

export function togglePage({screen}: KeyContext, page: PageName): void {
	const {page: now, beforeHelp = 'main'} = screen.focus;
	screen.open(now !== page ? page : now === 'help' ? beforeHelp : 'main');
}

export function openTriage({screen}: KeyContext, caseId: string): void {
	if (screen.focus.page === 'triage') return;
	const {rows} = caseCursor(screen.view, screen.focus);
	const listed = rows.some(({item}) => item.id === caseId) ? rows : listCases(screen.view, undefined);
	screen.set({caseId, tour: listed.map(({item}) => item.id)});
	screen.open('triage');
}

function openPair(context: KeyContext): void {
	const {loop, screen} = context;
	const pairs = pairsOf(screen.view);
	const pair = pairs[Math.min(screen.focus.row, pairs.length - 1)];
	if (!pair) return;
	const [label, ids] = [pair.skills.map(screen.view.nameOf).join(' ↔ '), new Set(pair.cases.map(({id}) => id))];
	screen.open('main');
	screen.set({skillSearch: ''});
	screen.goToSkill(undefined);
	loop.dispatch({type: 'narrowed', narrowings: [{kind: 'pair', label, ids, byResults: true}]});
	screen.refresh();
	focusPane(context, 'cases');
}

export function openDetail(context: KeyContext): void {
	const {screen} = context;
	const {view, focus} = screen;
	if (focus.page === 'tried') return screen.set({isExpanded: true, scroll: 0});
	if (focus.page === 'timeline') return screen.open('diff');
	if (focus.page === 'breakdown') return openPair(context);
	if (focus.page !== 'main') return undefined;
	const cases = caseCursor(view, focus);
	const ids = {
		skills: cases.rows[0]?.item.id,
		cases: cases.row?.item.id,
		stream: shotCursor(view, focus).row?.job.item.id,
	};
	const row = view.all.find(({item}) => item.id === ids[focus.pane]);
	if (row) return openTriage(context, row.item.id);
	throw new UserError(
		focus.pane === 'stream'
			? 'That shot is of no case in the list.'
			: 'There is no case to open. Press t to try a prompt and keep it.',
	);
}

export function goBack(context: KeyContext): void {
	const {loop, screen} = context;
	const {state} = loop;
	const {page, pane, skillSearch} = screen.focus;
	if (showsControl(state) && state.shown !== state.live) showVariant(loop, state.live.snapshot.id);
	else if (screen.focus.isExpanded) screen.set({isExpanded: false, scroll: 0});
	else if (page !== 'main') togglePage(context, page);
	else if (state.narrowings.length > 0) loop.dispatch({type: 'widened'});
	else if (skillSearch !== '') screen.set({skillSearch: ''});
	else if (isNarrowed(state)) loop.dispatch({type: 'widened'});
	else if (state.shown.snapshot.id !== state.live.snapshot.id) showVariant(loop, state.live.snapshot.id);
	else if (pane !== 'skills') focusPane(context, 'skills');
}

function searchSkills(context: KeyContext): void {
	const {screen} = context;
	const before = screen.focus.skill;
	const apply = (skillSearch: string): void => {
		screen.set({skillSearch});
		const first = skillCursor(screen.view, screen.focus).rows[0]?.name;
		chooseSkill(context, skillSearch.trim() === '' ? before : first);
	};
	screen.ask(
		{label: 'Search skills by name, "lost" or "won"', submit: apply, preview: apply},
		screen.focus.skillSearch,
	);
}

export function search(context: KeyContext): void {
	const {loop, screen} = context;
	if (screen.focus.page === 'listing') {
		const narrow = (problemSearch: string): void => screen.set({problemSearch, scroll: 0});
		return screen.ask(
			{label: 'Search problems and descriptions', submit: narrow, preview: narrow},
			screen.focus.problemSearch,
		);
	}
	screen.open('main');
	if (screen.focus.pane === 'skills') return searchSkills(context);
	const typed = loop.state.narrowings.find(({kind}) => kind === 'search')?.label.slice(1);
	endSearch(loop);
	screen.refresh();
	const {rows} = caseCursor(screen.view, screen.focus);
	const apply = (text: string): void => {
		searchCases(loop, rows, text);
		screen.set({pane: 'cases', caseId: undefined});
	};
	if (typed) apply(typed);
	return screen.ask(
		{label: 'Search cases by prompt, id, tag, skill, "lost" or "won"', submit: apply, preview: apply},
		typed,
	);
}

export function showFailing({loop, screen}: KeyContext): void {
	screen.open('main');
	toggleFailing(loop, caseCursor(screen.view, screen.focus).rows);
}

export function sort({screen}: KeyContext): void {
	screen.set({order: screen.focus.order === 'worst' ? 'name' : 'worst'});
}
