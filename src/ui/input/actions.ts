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
import type {Bench} from '../../watch/state.ts';
import {boardOf} from '../../watch/selectors.ts';
import {toggleSelected, widen} from '../../watch/selection.ts';
import {chooseHook, findSkill, nameVariant, showsControl, showVariant, tryDescription} from '../../watch/variants.ts';
import {openEditor, type Suspend} from './editor.ts';
import type {Focus} from './focus.ts';
import type {OnQuit} from '../screen.tsx';

/** What a key can act on. */
export type Context = {
	readonly bench: Bench;
	readonly focus: Focus;
	readonly onQuit: OnQuit;
	readonly suspend: Suspend;
};

export function move({bench, focus}: Context, by: number): void {
	const proposals = focus.view === 'authoring' ? proposalsOf(bench).length : 0;
	if (proposals > 0) {
		focus.cursors.proposals = Math.max(0, Math.min(focus.cursors.proposals + by, proposals - 1));
		bench.changed();
		return;
	}
	if (focus.view !== 'timeline') {
		focus.move(by);
		return;
	}
	// The timeline has the newest on top.
	const variants = bench.rig.store.variants();
	const place = variants.findIndex(({id}) => id === bench.shown.snapshot.id) - by;
	showVariant(bench, variants[Math.max(0, Math.min(place, variants.length - 1))]?.id ?? '');
}

export function openDetail({bench, focus}: Context): void {
	if (focus.view === 'timeline') return focus.open('diff');
	const {rows} = boardOf(bench);
	if (focus.pane === 'skills') {
		const name = focus.skillRow?.name;
		const own = rows.filter(({item}) => focus.skillRow?.cases.includes(item));
		const worst = own.toSorted((a, b) => (a.result.rate ?? 1) - (b.result.rate ?? 1))[0];
		if (!worst)
			return bench.tell(`No case of ${name ?? 'any skill'} is on screen. Press t to try a prompt and keep it.`);
		focus.cursors.cases = rows.indexOf(worst);
	} else if (focus.pane === 'stream') {
		const place = rows.findIndex(({item}) => item.id === bench.feed[focus.cursors.stream]?.job.item.id);
		if (place === -1) return bench.tell('That shot is of no case on screen.');
		focus.cursors.cases = place;
	}
	focus.pane = 'cases';
	if (focus.caseRow) focus.open('triage');
}

export function goBack({bench, focus}: Context): void {
	if (showsControl(bench) && bench.shown !== bench.live) showVariant(bench, bench.live.snapshot.id);
	else if (focus.view !== 'main') focus.open('main');
	else if (!widen(bench)) showVariant(bench, bench.live.snapshot.id);
}

export function select({bench, focus}: Context): void {
	const cases =
		focus.pane === 'skills' ? focus.skillRow?.cases : focus.pane === 'cases' && focus.caseRow && [focus.caseRow.item];
	if (cases) toggleSelected(bench, cases);
}

export function filter({bench, focus}: Context): void {
	const apply = (text: string): void => {
		bench.filter = text;
		focus.cursors.cases = 0;
		focus.pane = 'cases';
	};
	focus.ask('Filter by prompt, id, tag or skill', bench.filter, apply, apply);
}

export async function editFile({bench, focus, suspend}: Context): Promise<void> {
	await openEditor(bench, bench.project.held[0] ?? findSkill(bench, focus.skillRow?.name).file, suspend);
}

export async function editCase({bench, focus, suspend}: Context): Promise<void> {
	if (!focus.caseRow) throw new UserError('There is no case to edit. Press t to try a prompt and keep it.');
	await openEditor(bench, focus.caseRow.item.file, suspend);
}

export function editInPlace({bench, focus}: Context): void {
	const skill = findSkill(bench, focus.skillRow?.name);
	const {description} = bench.shown.snapshot.skills.find(({name}) => name === skill.name) ?? skill;
	focus.ask(`Scratch description of ${skill.name}; the file is left alone`, description, (text) =>
		tryDescription(bench, skill, text),
	);
}

export async function tryCatchAll({bench, focus}: Context): Promise<void> {
	const item = focus.caseRow?.item;
	if (item) await tryDescription(bench, findSkill(bench, wantedSkills(item)[0]), catchAll, [item]);
}

export async function deepen({bench, focus}: Context): Promise<void> {
	if (!focus.caseRow) return;
	focus.pane = 'cases';
	focus.open('triage');
	await goDeeper(bench, focus.caseRow.item);
}

export function askPrompt({bench, focus}: Context): void {
	focus.ask('Prompt to try', '', (text) => {
		const running = tryPrompt(bench, text);
		if (bench.asides.tried?.cases[0]?.prompt === text) focus.open('tried');
		return running;
	});
}

export function askToKeep({bench, focus}: Context): void {
	const {arms: [arm] = [], cases: [item] = []} = bench.asides.tried ?? {};
	const fired = arm && item ? arm.result(item).shots.flatMap((judged) => judged.fired) : [];
	const own = tally(fired).find(([name]) => bench.live.snapshot.skills.some((skill) => skill.name === name));
	focus.ask('Keep as a case that expects (a skill, or none)', own?.[0] ?? 'none', (text) => {
		const keep = (): void => {
			keepTried(bench, text);
			focus.open('main');
		};
		if (findDestination(bench.rig.root, triedFile).isOutside)
			askToWrite(bench, triedFile, (label) => `Add this case to ${label}?`, keep);
		else keep();
	});
}

export function askName({bench, focus}: Context): void {
	const name = bench.rig.store.variant(bench.shown.snapshot.id)?.name ?? '';
	focus.ask(`Name for ${bench.shown.variant}`, name, (text) => nameVariant(bench, text));
}

export function askHook({bench, focus}: Context): void {
	focus.ask(`Hook (${hookNames(bench.live.snapshot).join(', ')})`, '', (text) =>
		chooseHook(bench, text.trim() || bench.choice.hook),
	);
}

function showGrid({bench, focus}: Context, changes: Parameters<typeof runGrid>[1]): Promise<void> {
	const before = bench.asides.grid;
	const running = runGrid(bench, changes);
	if (bench.asides.grid !== before) focus.open('grid');
	return running;
}

export function askModel(context: Context): void {
	const {bench, focus} = context;
	const {model} = bench.choice;
	const suggested = [bench.project.access.model, 'sonnet', 'haiku'].find((name) => name && name !== model) ?? '';
	focus.ask('Confirm the selection on model', suggested, (text) =>
		showGrid(
			context,
			commaList(model, text).map((name) => ({model: name})),
		),
	);
}

export function askHooks(context: Context): void {
	const {live, rig} = context.bench;
	const hasRules = rulesOf(live.snapshot, rig.root) !== undefined;
	const names = hookNames(live.snapshot).filter((name) => name !== 'project' && (name !== 'rules' || hasRules));
	context.focus.ask('Compare hooks, the baseline first', names.join(','), (text) =>
		showGrid(
			context,
			commaList(text).map((hook) => ({hook})),
		),
	);
}

export function showHoldouts({bench, focus}: Context): Promise<void> {
	if (bench.holdouts.length > 0) focus.open('holdout');
	return scoreHoldouts(bench);
}

export function showAnswers({bench, focus}: Context): Promise<void> {
	const before = bench.answers;
	const running = gradeAnswers(bench);
	if (bench.answers !== before) focus.open('answers');
	return running;
}
