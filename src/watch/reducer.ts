import type {Proposal} from '../commands/authoring/draft.ts';
import type {Arm} from '../core/arm.ts';
import {inputKey, isHoldout, type Case} from '../core/case.ts';
import {unique} from '../core/lists.ts';
import type {ShotStatus} from '../engine/batch.ts';
import {concerns} from '../project/cases/select-cases.ts';
import type {Project} from '../project/project.ts';
import type {Arms, Edit, Narrowing, SideRun, SideRunKind, TaskKind, TaskProgress, WatchState} from './state.ts';

export type Action =
	/** A change that no other part of the state has to follow. */
	| {type: 'set'; change: Partial<WatchState>}
	/** `selected` is given when the cases have changed. */
	| {type: 'projectRead'; project: Project; selected?: readonly Case[]}
	| {type: 'choiceChanged'; choice: Partial<WatchState['choice']>; arms: Arms}
	| {type: 'edited'; edit: Edit}
	| {type: 'armLeft'; arm: Arm; measured: readonly string[]}
	| {type: 'selectionToggled'; ids: readonly string[]}
	| {type: 'narrowed'; narrowings: readonly Narrowing[]}
	| {type: 'widened'}
	| {type: 'runEnded'}
	| {type: 'progressed'; task: TaskKind; progress: TaskProgress | undefined}
	| {type: 'sideRunStarted'; kind: SideRunKind; run: SideRun}
	| {type: 'shotFinished'; shot: ShotStatus}
	| {type: 'proposalChanged'; index: number; change: Partial<Proposal>};

const feedLength = 200;

function splitCases(selected: readonly Case[]): Pick<WatchState, 'cases' | 'holdouts'> {
	return {cases: selected.filter((item) => !isHoldout(item)), holdouts: selected.filter(isHoldout)};
}

export function initialState(
	start: Pick<WatchState, 'project' | 'choice' | 'live' | 'baseline' | 'notice'>,
	selected: readonly Case[],
): WatchState {
	return {
		...start,
		...splitCases(selected),
		shown: start.live,
		showsPast: false,
		selection: new Set(),
		narrowings: [],
		lookedAt: [],
		lastMeasuredBy: new Map(),
		newPrompts: new Set(),
		progress: {},
		sideRuns: {},
		regradesOnSave: false,
		feed: [],
	};
}

// Stored shots are classified again under an edited expectation, so only new prompts need any.
function withCases(state: WatchState, project: Project, selected: readonly Case[]): WatchState {
	const {cases, holdouts} = splitCases(selected);
	const known = new Set(state.project.cases.filter(({skip}) => !skip).map(inputKey));
	const added = cases.map(inputKey).filter((key) => !known.has(key));
	const selection = new Set(cases.map(({id}) => id).filter((id) => state.selection.has(id)));
	return {...state, project, cases, holdouts, selection, newPrompts: new Set([...state.newPrompts, ...added])};
}

function withLook(state: WatchState): WatchState {
	return {...state, lookedAt: unique([...state.lookedAt, state.shown, state.baseline])};
}

function toggled(selection: ReadonlySet<string>, ids: readonly string[]): Set<string> {
	const next = new Set(selection);
	const method = ids.every((id) => selection.has(id)) ? 'delete' : 'add';
	for (const id of ids) next[method](id);
	return next;
}

function widened(state: WatchState): WatchState {
	const {narrowings} = state;
	return narrowings.length > 0 ? {...state, narrowings: narrowings.slice(0, -1)} : {...state, selection: new Set()};
}

// A list that has nothing to do with the edit would hide its result.
function withEdit(state: WatchState, edit: Edit): WatchState {
	const concerned = edit.scope.filter(
		(item) => edit.skills.length === 0 || edit.skills.some((name) => concerns(item, name)),
	);
	return {...state, edit, narrowings: state.narrowings.filter(({ids}) => concerned.some(({id}) => ids.has(id)))};
}

function withProposal(state: WatchState, index: number, change: Partial<Proposal>): WatchState {
	const {authoring} = state;
	if (!authoring?.result || !('proposals' in authoring.result)) return state;
	const proposals = authoring.result.proposals.map((one, place) => (place === index ? {...one, ...change} : one));
	return {...state, authoring: {...authoring, result: {proposals}}};
}

export function reduce(state: WatchState, action: Action): WatchState {
	switch (action.type) {
		case 'set':
			return {...state, ...action.change};
		case 'projectRead':
			// Results are cached by case, so unchanged cases keep their identity.
			return action.selected
				? withCases(state, action.project, action.selected)
				: {...state, project: {...action.project, cases: state.project.cases}};
		case 'choiceChanged':
			return {...state, ...action.arms, choice: {...state.choice, ...action.choice}, lastMeasuredBy: new Map()};
		case 'edited':
			return withEdit(state, action.edit);
		case 'armLeft':
			return {
				...state,
				lastMeasuredBy: new Map([...state.lastMeasuredBy, ...action.measured.map((id) => [id, action.arm] as const)]),
			};
		case 'selectionToggled':
			return withLook({...state, selection: toggled(state.selection, action.ids)});
		case 'narrowed':
			return withLook({...state, narrowings: action.narrowings});
		case 'widened':
			return widened(state);
		case 'runEnded':
			return {...state, running: undefined, notice: state.notice?.untilRunEnds ? undefined : state.notice};
		case 'progressed':
			return {...state, progress: {...state.progress, [action.task]: action.progress}};
		case 'sideRunStarted':
			return {...state, sideRuns: {...state.sideRuns, [action.kind]: action.run}};
		case 'shotFinished':
			return {...state, feed: [action.shot, ...state.feed.slice(0, feedLength)]};
		case 'proposalChanged':
			return withProposal(state, action.index, action.change);
	}
}
