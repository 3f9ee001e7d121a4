import type {ShotStatus} from '../../engine/batch.ts';
import {likelySkills} from '../../engine/scope.ts';
import {listCases, listSkills, type SkillOrder} from '../../watch/lists.ts';
import {skillOf, type CaseRow, type SkillRow, type WatchView} from '../../watch/selectors.ts';
import type {Question} from '../../watch/state.ts';
import type {Input} from './text-input.ts';

export type PageName =
	| 'main'
	| 'triage'
	| 'diff'
	| 'timeline'
	| 'breakdown'
	| 'listing'
	| 'tried'
	| 'grid'
	| 'holdout'
	| 'rules'
	| 'answers'
	| 'authoring'
	| 'review'
	| 'help';

export const panes = ['skills', 'cases', 'stream'] as const;
export type PaneName = (typeof panes)[number];

/** Where the user is on the screen. A cursor names its row, so it stays there when a list changes its order. */
export type Focus = {
	readonly page: PageName;
	readonly pane: PaneName;
	/** Undefined on the row for all skills. */
	readonly skill?: string;
	/** Undefined at the top of the list, whichever case that is. */
	readonly caseId?: string;
	readonly shotId?: string;
	/** The cursor of a page that has a list. */
	readonly row: number;
	readonly problemSearch?: string;
	/** The page that Esc in the help goes back to. */
	readonly beforeHelp?: PageName;
	/** Whether the review shows the texts of its candidate in full, or a tried prompt its Why page. */
	readonly isExpanded?: boolean;
	/** The cases that triage steps through, in the order that they had when it was opened. */
	readonly tour: readonly string[];
	readonly order: SkillOrder;
	readonly skillSearch: string;
	/** The first row shown of each pane. */
	readonly tops: Readonly<Partial<Record<PaneName | 'page', number>>>;
	/** The first row shown of a page. */
	readonly scroll: number;
	/** The same for the rows of a question. Each new question starts at the top. */
	readonly questionScroll?: {readonly question: Question; readonly first: number};
	readonly input?: Input;
};

export const initialFocus: Focus = {
	page: 'main',
	pane: 'skills',
	row: 0,
	tour: [],
	order: 'worst',
	skillSearch: '',
	tops: {},
	scroll: 0,
};

/** A place moved by some rows, and kept between 0 and `last`. */
export function moved(place: number, by: number, last: number): number {
	return Math.max(0, Math.min(Math.min(place, last) + by, last));
}

// The lists of the main screen, and the rows that the focus points at in them.
export type Cursor<Row> = {readonly rows: readonly Row[]; readonly index: number; readonly row: Row | undefined};

function cursorAt<Row>(rows: readonly Row[], isIt: (row: Row) => boolean): Cursor<Row> {
	const index = Math.max(0, rows.findIndex(isIt));
	return {rows, index, row: rows[index]};
}

/** The row for all skills is `undefined`. A search leaves it out. */
export function skillCursor(view: WatchView, {order, skillSearch, skill}: Focus): Cursor<SkillRow | undefined> {
	const rows = listSkills(view, order, skillSearch);
	return cursorAt(skillSearch.trim() === '' ? [undefined, ...rows] : rows, (row) => row?.name === skill);
}

export function caseCursor(view: WatchView, focus: Focus): Cursor<CaseRow> {
	const skills = skillCursor(view, focus);
	const rows = skills.rows.length > 0 ? listCases(view, skills.row?.name) : [];
	return cursorAt(rows, ({item}) => item.id === focus.caseId);
}

export function shotCursor({feed}: WatchView, {shotId}: Focus): Cursor<ShotStatus> {
	return cursorAt(feed, ({classified}) => classified?.shot.id === shotId);
}

/** Triage keeps its case, even when a save or a new label takes it out of the list. */
export function focusedCase(view: WatchView, focus: Focus): CaseRow | undefined {
	return focus.page === 'triage' ? view.all.find(({item}) => item.id === focus.caseId) : caseCursor(view, focus).row;
}

/** The skill that a key acts on: that of the case in triage, else the one in the list, else that of the case in focus. */
export function focusedSkill(view: WatchView, focus: Focus): string | undefined {
	const tried = focus.page === 'tried' ? view.sideRuns.tried?.cases[0] : undefined;
	const listed =
		(tried && likelySkills(view.live.snapshot, tried.prompt)[0]?.name) ?? skillCursor(view, focus).row?.name;
	const isSkill = view.live.snapshot.skills.some(({name}) => name === listed);
	if (focus.page !== 'triage' && isSkill) return listed;
	const row = focus.page === 'triage' || focus.pane === 'cases' ? focusedCase(view, focus) : undefined;
	const [only, ...others] = view.live.snapshot.skills;
	return row ? skillOf(row) : others.length === 0 ? only?.name : undefined;
}

/** Whether the review shows its list. Otherwise it is one page that scrolls. */
export function showsCandidates({review}: WatchView, {page, isExpanded}: Focus): boolean {
	return page === 'review' && !isExpanded && !review?.preview && (review?.items?.length ?? 0) > 0;
}
