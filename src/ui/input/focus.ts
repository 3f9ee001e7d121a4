import type {Question} from '../../watch/state.ts';
import {skillOf, type CaseRow, type SkillRow, type WatchView} from '../../watch/selectors.ts';
import type {Typing} from './text-input.ts';

export const pageNames = [
	'triage',
	'diff',
	'timeline',
	'breakdown',
	'listing',
	'tried',
	'grid',
	'holdout',
	'rules',
	'answers',
	'authoring',
	'help',
] as const;
export type PageName = 'main' | (typeof pageNames)[number];
export const panes = ['cases', 'skills', 'stream'] as const;

export type Input = {
	readonly label: string;
	readonly typing: Typing;
	readonly submit: (text: string) => unknown;
	/** Called on each key, and with an empty text on Esc. */
	readonly preview?: (text: string) => void;
};

export type PaneName = (typeof panes)[number];
export type CursorName = PaneName | 'proposals';

/** Where the user is on the screen. */
export type Focus = {
	readonly page: PageName;
	readonly pane: PaneName;
	readonly cursors: Readonly<Record<CursorName, number>>;
	/** The first row shown of a page. */
	readonly scroll: number;
	/** The same for the rows of a question. Each new question starts at the top. */
	readonly questionScroll?: {readonly question: Question; readonly first: number};
	readonly input?: Input;
};

export type FocusAction =
	| {type: 'pageOpened'; page: PageName}
	| {type: 'paneChosen'; pane: PaneName}
	| {type: 'cursorSet'; list: CursorName; index: number}
	| {type: 'scrolled'; first: number; question?: Question}
	| {type: 'inputSet'; input: Input | undefined};

export function initialFocus(hasCases: boolean): Focus {
	// With no cases, the first thing to choose is the skill to draft some for.
	const pane = hasCases ? 'cases' : 'skills';
	return {page: 'main', pane, cursors: {cases: 0, skills: 0, stream: 0, proposals: 0}, scroll: 0};
}

export function reduceFocus(focus: Focus, action: FocusAction): Focus {
	switch (action.type) {
		case 'pageOpened':
			return {...focus, page: action.page, scroll: 0};
		case 'paneChosen':
			return {...focus, pane: action.pane};
		case 'cursorSet':
			return {...focus, cursors: {...focus.cursors, [action.list]: action.index}};
		case 'scrolled': {
			const {question, first} = action;
			return question ? {...focus, questionScroll: {question, first}} : {...focus, scroll: first};
		}
		case 'inputSet':
			return {...focus, input: action.input};
	}
}

export function focusedCase({rows}: WatchView, {cursors}: Focus): CaseRow | undefined {
	return rows[Math.min(cursors.cases, rows.length - 1)];
}

export function focusedSkill(view: WatchView, focus: Focus): SkillRow | undefined {
	const {skills} = view;
	const row = focusedCase(view, focus);
	if (focus.pane === 'skills' || !row) return skills[Math.min(focus.cursors.skills, skills.length - 1)];
	return skills.find(({name}) => name === skillOf(row));
}

/** A place moved by some rows, and kept between 0 and `last`. */
export function moved(place: number, by: number, last: number): number {
	return Math.max(0, Math.min(Math.min(place, last) + by, last));
}

/** The rows to draw so that the cursor is among them. Drawing only these keeps a frame's cost apart from a list's length. */
export function windowAround<T>(items: readonly T[], cursor: number, room: number): [index: number, item: T][] {
	const first = Math.max(0, Math.min(cursor - Math.floor(room / 2), items.length - room));
	return items.slice(first, first + room).map((item, offset) => [first + offset, item]);
}
