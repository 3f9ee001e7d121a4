import type {Case} from '../../core/case.ts';
import {UserError} from '../../core/problem.ts';
import type {Skill} from '../../core/snapshot.ts';
import type {WatchLoop} from '../../watch/loop.ts';
import type {CaseRow} from '../../watch/selectors.ts';
import {findSkill} from '../../watch/variants.ts';
import type {Frame} from '../frame.ts';
import {caseCursor} from '../input/focus.ts';
import type {ScreenStore} from '../screen-store.ts';
import type {OnQuit} from '../screen.tsx';
import type {TerminalModes} from '../use-terminal-modes.ts';

/** What a key can act on. */
export type KeyContext = TerminalModes & {
	readonly loop: WatchLoop;
	readonly screen: ScreenStore;
	/** The screen as it would be drawn now, for keys that scroll. */
	readonly layOut: () => Frame;
	readonly onQuit: OnQuit;
};

export function requireSkill({loop, screen}: KeyContext): Skill {
	return findSkill(loop, screen.skill);
}

/** A key must not spend on a case, or relabel one, that the screen does not point at. */
export function requireCase({screen}: KeyContext): CaseRow {
	const {page, pane} = screen.focus;
	const row = page === 'triage' || (page === 'main' && pane === 'cases') ? screen.caseRow : undefined;
	if (!row) throw new UserError('Move to a case first: Tab goes to the cases, and ↵ opens one.');
	return row;
}

export function listedCases({screen: {view, focus}}: KeyContext): Case[] {
	const ids = new Set(caseCursor(view, focus).rows.map(({item}) => item.id));
	// The list is sorted by results, and a run in that order would be biased until it ends.
	return view.cases.filter(({id}) => ids.has(id));
}
