import {wantedSkills} from '../../core/case.ts';
import {unique} from '../../core/lists.ts';
import {catchAll} from '../../diagnose/explain-shots.ts';
import {triedFile} from '../../project/edit/save-case.ts';
import {gradeAnswers} from '../../watch/answers.ts';
import {toggleAuthored} from '../../watch/authoring.ts';
import {askRun, runOne} from '../../watch/run-menu.ts';
import {goDeeper, tryPrompt} from '../../watch/side-runs.ts';
import {findSkill, tryDescription} from '../../watch/variants.ts';
import {skillCursor} from '../input/focus.ts';
import {listedCases, requireCase, type KeyContext} from './context.ts';
import {openTriage} from './navigate.ts';

export function run(context: KeyContext): Promise<void> {
	const {loop, screen} = context;
	return screen.focus.page === 'triage'
		? runOne(loop, requireCase(context).item)
		: askRun(loop, listedCases(context), () => screen.open('holdout'));
}

export function select(context: KeyContext): void {
	const {loop, screen} = context;
	const {view, focus} = screen;
	if (focus.page === 'authoring') return toggleAuthored(loop, focus.row);
	const isSkill = focus.page === 'main' && focus.pane === 'skills';
	const rows = isSkill ? (skillCursor(view, focus).row?.rows ?? view.all) : [requireCase(context)];
	return loop.dispatch({type: 'selectionToggled', ids: rows.map(({item}) => item.id)});
}

export function tryCatchAll(context: KeyContext): Promise<void> {
	const {item} = requireCase(context);
	const skill = findSkill(context.loop, wantedSkills(item)[0]);
	openTriage(context, item.id);
	return tryDescription(context.loop, skill, catchAll, [item]);
}

export function deepen(context: KeyContext): Promise<void> {
	const {item} = requireCase(context);
	openTriage(context, item.id);
	return goDeeper(context.loop, item);
}

/** The history has the prompts of this session, and before them those that were kept as cases. */
export function askPrompt({loop, screen}: KeyContext): void {
	const kept = loop.state.cases.filter(({file}) => file === triedFile).map(({prompt}) => prompt);
	const submit = (text: string): Promise<void> => {
		if (text.trim() !== '') screen.prompts.push(text);
		const running = tryPrompt(loop, text);
		if (loop.state.sideRuns.tried?.cases[0]?.prompt === text) screen.open('tried');
		return running;
	};
	screen.ask({label: 'Prompt to try', history: unique([...kept, ...screen.prompts].reverse()), submit});
}

export function showAnswers(context: KeyContext): Promise<void> {
	const {loop, screen} = context;
	const before = loop.state.answers;
	const running = gradeAnswers(loop, listedCases(context));
	if (loop.state.answers !== before) {
		screen.open('answers');
		loop.set({regradesOnSave: true});
	}
	return running;
}
