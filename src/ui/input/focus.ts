import type {SkillOrder} from '../../watch/lists.ts';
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
	/** Whether the review shows the texts of its candidate in full. */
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

/** The rows to draw so that the cursor is among them. Drawing only these keeps a frame's cost apart from a list's length. */
export function windowAround<T>(items: readonly T[], cursor: number, room: number): [index: number, item: T][] {
	const first = Math.max(0, Math.min(cursor - Math.floor(room / 2), items.length - room));
	return items.slice(first, first + Math.max(0, room)).map((item, offset) => [first + offset, item]);
}
