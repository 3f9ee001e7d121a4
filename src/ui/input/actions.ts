import {wantedSkills} from '../../core/case.ts';
import {commaList, tally} from '../../core/lists.ts';
import {UserError} from '../../core/problem.ts';
import {catchAll} from '../../diagnose/triage.ts';
import {findDestination} from '../../project/edit/destination.ts';
import {rulesOf} from '../../project/hooks/rules-file.ts';
import {triedFile} from '../../project/edit/save-case.ts';
import {hookNames} from '../../project/hooks/find-hook.ts';
import {gradeAnswers} from '../../watch/answers.ts';
import {goDeeper, keepTried, runGrid, scoreHoldouts, tryPrompt} from '../../watch/side-runs.ts';
import {askToWrite} from '../../watch/ask-to-write.ts';
import {proposalsOf} from '../../watch/authoring.ts';
import type {WatchLoop} from '../../watch/loop.ts';
import {sideRunOf} from '../../watch/page-data.ts';
import {isNarrowed} from '../../watch/selection.ts';
import {viewOf} from '../../watch/selectors.ts';
import {chooseHook, findSkill, nameVariant, showsControl, showVariant, tryDescription} from '../../watch/variants.ts';
import type {Frame} from '../frame.ts';
import type {ScreenStore} from '../screen-store.ts';
import type {OnQuit} from '../screen.tsx';
import {openEditor, type Suspend} from './editor.ts';
import {moved, panes, type CursorName} from './focus.ts';

/** What a key can act on. */
export type KeyContext = {
	readonly loop: WatchLoop;
	readonly screen: ScreenStore;
	/** The screen as it would be drawn now, for keys that scroll. */
	readonly layOut: () => Frame;
	readonly onQuit: OnQuit;
	readonly suspend: Suspend;
};

export function move({loop, screen, layOut}: KeyContext, by: number): void {
	const {page, pane, cursors} = screen.focus;
	const view = viewOf(loop);
	const moveCursor = (list: CursorName, length: number): void =>
		screen.dispatch({type: 'cursorSet', list, index: moved(cursors[list], by, length - 1)});
	if (page === 'main') moveCursor(pane, {cases: view.rows, skills: view.skills, stream: view.feed}[pane].length);
	else if (page === 'authoring' && proposalsOf(view).length > 0) moveCursor('proposals', proposalsOf(view).length);
	else if (page === 'timeline') {
		// The timeline has the newest on top.
		const variants = loop.session.store.variants();
		const place = variants.findIndex(({id}) => id === view.shown.snapshot.id);
		showVariant(loop, variants[moved(place, -by, variants.length - 1)]?.id ?? '');
	} else {
		const {room, page: {first = 0, lines = []} = {}} = layOut();
		screen.dispatch({type: 'scrolled', first: moved(first, by, lines.length - room)});
	}
}

export function moveByPage(context: KeyContext, direction: -1 | 1): void {
	move(context, direction * Math.max(1, context.layOut().room - 1));
}

export function nextPane({screen}: KeyContext, steps: number): void {
	const pane = panes[(panes.indexOf(screen.focus.pane) + steps) % panes.length] ?? 'cases';
	screen.dispatch({type: 'paneChosen', pane});
}

function goToCase(screen: ScreenStore, index = screen.focus.cursors.cases): void {
	screen.dispatch({type: 'cursorSet', list: 'cases', index});
	screen.dispatch({type: 'paneChosen', pane: 'cases'});
}

export function openDetail({loop, screen}: KeyContext): void {
	const {page, pane, cursors} = screen.focus;
	if (page === 'timeline') return screen.open('diff');
	const {rows, feed} = viewOf(loop);
	if (pane === 'skills') {
		const {name = 'any skill', cases = []} = screen.skillRow ?? {};
		const own = rows.filter(({item}) => cases.includes(item));
		const worst = own.toSorted((a, b) => (a.result.rate ?? 1) - (b.result.rate ?? 1))[0];
		if (!worst) return loop.tell(`No case of ${name} is on screen. Press t to try a prompt and keep it.`);
		goToCase(screen, rows.indexOf(worst));
	} else if (pane === 'stream') {
		const place = rows.findIndex(({item}) => item.id === feed[cursors.stream]?.job.item.id);
		if (place === -1) return loop.tell('That shot is of no case on screen.');
		goToCase(screen, place);
	}
	if (screen.caseRow) screen.open('triage');
}

export function goBack({loop, screen}: KeyContext): void {
	const {state} = loop;
	if (showsControl(state) && state.shown !== state.live) showVariant(loop, state.live.snapshot.id);
	else if (screen.focus.page !== 'main') screen.open('main');
	else if (isNarrowed(state)) loop.dispatch({type: 'widened'});
	else showVariant(loop, state.live.snapshot.id);
}

export function select({loop, screen: {focus, skillRow, caseRow}}: KeyContext): void {
	const cases = focus.pane === 'skills' ? skillRow?.cases : focus.pane === 'cases' && caseRow && [caseRow.item];
	if (cases) loop.dispatch({type: 'selectionToggled', ids: cases.map(({id}) => id)});
}

export function filter({loop, screen}: KeyContext): void {
	const apply = (text: string): void => {
		loop.dispatch({type: 'filtered', text});
		goToCase(screen, 0);
	};
	screen.askText('Filter by prompt, id, tag or skill', loop.state.filter, apply, apply);
}

export async function editFile({loop, screen, suspend}: KeyContext): Promise<void> {
	await openEditor(loop, loop.state.project.held[0] ?? findSkill(loop, screen.skillRow?.name).file, suspend);
}

export async function editCase({loop, screen, suspend}: KeyContext): Promise<void> {
	if (!screen.caseRow) throw new UserError('There is no case to edit. Press t to try a prompt and keep it.');
	await openEditor(loop, screen.caseRow.item.file, suspend);
}

export function editInPlace({loop, screen}: KeyContext): void {
	const skill = findSkill(loop, screen.skillRow?.name);
	const {description} = loop.state.shown.snapshot.skills.find(({name}) => name === skill.name) ?? skill;
	screen.askText(`Scratch description of ${skill.name}; the file is left alone`, description, (text) =>
		tryDescription(loop, skill, text),
	);
}

export async function tryCatchAll({loop, screen}: KeyContext): Promise<void> {
	const item = screen.caseRow?.item;
	if (item) await tryDescription(loop, findSkill(loop, wantedSkills(item)[0]), catchAll, [item]);
}

export async function deepen({loop, screen}: KeyContext): Promise<void> {
	if (!screen.caseRow) return;
	goToCase(screen);
	screen.open('triage');
	await goDeeper(loop, screen.caseRow.item);
}

export function askPrompt({loop, screen}: KeyContext): void {
	screen.askText('Prompt to try', '', (text) => {
		const running = tryPrompt(loop, text);
		if (loop.state.sideRuns.tried?.cases[0]?.prompt === text) screen.open('tried');
		return running;
	});
}

export function askToKeep({loop, screen}: KeyContext): void {
	const fired = sideRunOf(loop, 'tried')?.arms[0]?.results[0]?.shots.flatMap((shot) => shot.fired) ?? [];
	const own = tally(fired).find(([name]) => loop.state.live.snapshot.skills.some((skill) => skill.name === name));
	screen.askText('Keep as a case that expects (a skill, or none)', own?.[0] ?? 'none', (text) => {
		const keep = (): void => {
			keepTried(loop, text);
			screen.open('main');
		};
		if (findDestination(loop.session.root, triedFile).isOutside)
			askToWrite(loop, triedFile, (label) => `Add this case to ${label}?`, keep);
		else keep();
	});
}

export function askName({loop, screen}: KeyContext): void {
	const name = loop.session.store.variant(loop.state.shown.snapshot.id)?.name ?? '';
	screen.askText(`Name for ${loop.state.shown.variant}`, name, (text) => nameVariant(loop, text));
}

export function askHook({loop, screen}: KeyContext): void {
	screen.askText(`Hook (${hookNames(loop.state.live.snapshot).join(', ')})`, '', (text) =>
		chooseHook(loop, text.trim() || loop.state.choice.hook),
	);
}

function showGrid({loop, screen}: KeyContext, changes: Parameters<typeof runGrid>[1]): Promise<void> {
	const before = loop.state.sideRuns.grid;
	const running = runGrid(loop, changes);
	if (loop.state.sideRuns.grid !== before) screen.open('grid');
	return running;
}

export function askModel(context: KeyContext): void {
	const {loop, screen} = context;
	const {model} = loop.state.choice;
	const suggested = [loop.state.project.access.model, 'sonnet', 'haiku'].find((name) => name && name !== model) ?? '';
	screen.askText('Confirm the selection on model', suggested, (text) =>
		showGrid(
			context,
			commaList(model, text).map((name) => ({model: name})),
		),
	);
}

export function askHooks(context: KeyContext): void {
	const {live} = context.loop.state;
	const hasRules = rulesOf(live.snapshot, context.loop.session.root) !== undefined;
	const names = hookNames(live.snapshot).filter((name) => name !== 'project' && (name !== 'rules' || hasRules));
	context.screen.askText('Compare hooks, the baseline first', names.join(','), (text) =>
		showGrid(
			context,
			commaList(text).map((hook) => ({hook})),
		),
	);
}

export function showHoldouts({loop, screen}: KeyContext): Promise<void> {
	if (loop.state.holdouts.length > 0) screen.open('holdout');
	return scoreHoldouts(loop);
}

export function showAnswers({loop, screen}: KeyContext): Promise<void> {
	const before = loop.state.answers;
	const running = gradeAnswers(loop);
	if (loop.state.answers !== before) {
		screen.open('answers');
		loop.dispatch({type: 'regradingSet', on: true});
	}
	return running;
}
