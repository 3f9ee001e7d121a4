import type {Bench} from '../../watch/state.ts';
import {boardOf, skillOf, type CaseRow, type SkillRow} from '../../watch/selectors.ts';
import {QuestionScroll} from './question.ts';
import {insert, type Typing} from './text-input.ts';

export const pageViews = [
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
export type View = 'main' | (typeof pageViews)[number];
export const panes = ['cases', 'skills', 'stream'] as const;

export type Input = {
	readonly label: string;
	typing: Typing;
	readonly submit: (text: string) => unknown;
	/** Called on each key, and with an empty text on Esc. */
	readonly preview?: (text: string) => void;
};

/** Where the user is on the screen. It is changed in place, since several keys may arrive between two frames. */
export class Focus {
	view: View = 'main';
	pane: (typeof panes)[number];
	readonly cursors = {cases: 0, skills: 0, stream: 0, proposals: 0};
	/** The first row shown of a page. */
	scroll = 0;
	/** What the last frame had room for and had in all, which moving needs to know. */
	extent = {room: 1, rows: 0};
	readonly questionScroll = new QuestionScroll();
	input: Input | undefined;

	constructor(readonly bench: Bench) {
		// With no cases, the first thing to choose is the skill to draft some for.
		this.pane = bench.cases.length > 0 ? 'cases' : 'skills';
	}

	get caseRow(): CaseRow | undefined {
		const {rows} = boardOf(this.bench);
		return rows[Math.min(this.cursors.cases, rows.length - 1)];
	}

	get skillRow(): SkillRow | undefined {
		const {skills} = boardOf(this.bench);
		if (this.pane === 'skills' || !this.caseRow) return skills[Math.min(this.cursors.skills, skills.length - 1)];
		const name = skillOf(this.caseRow);
		return skills.find((row) => row.name === name);
	}

	open(view: View): void {
		this.view = view;
		this.scroll = 0;
		this.bench.watchingAnswers = view === 'answers';
	}

	ask(label: string, text: string, submit: Input['submit'], preview?: Input['preview']): void {
		this.input = {label, typing: {before: text, after: ''}, submit, preview};
	}

	paste(text: string): void {
		const {input} = this;
		if (!input) return;
		input.typing = insert(input.typing, text);
		this.bench.attempt(() => input.preview?.(input.typing.before + input.typing.after));
	}

	measure(room: number, rows: number): void {
		this.extent = {room, rows};
	}

	move(by: number): void {
		const within = (place: number, last: number): number => Math.max(0, Math.min(Math.min(place, last) + by, last));
		if (this.view !== 'main') {
			this.scroll = within(this.scroll, Math.max(0, this.extent.rows - this.extent.room));
			return;
		}
		const {rows, skills} = boardOf(this.bench);
		const length = {cases: rows.length, skills: skills.length, stream: this.bench.feed.length}[this.pane];
		this.cursors[this.pane] = within(this.cursors[this.pane], Math.max(0, length - 1));
	}
}

/** The rows to draw so that the cursor is among them. Drawing only these keeps a frame's cost apart from a list's length. */
export function windowAround<T>(items: readonly T[], cursor: number, room: number): [index: number, item: T][] {
	const first = Math.max(0, Math.min(cursor - Math.floor(room / 2), items.length - room));
	return items.slice(first, first + room).map((item, offset) => [first + offset, item]);
}
