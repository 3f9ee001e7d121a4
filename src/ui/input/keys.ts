// The one table behind dispatch, the footer, the command list, the help page and docs/workbench.md.
import {togglePin} from '../../watch/baseline.ts';
import {cancelAll} from '../../watch/cancel.ts';
import {togglePause} from '../../watch/runs.ts';
import {stepVariant} from '../../watch/variants.ts';
import type {KeyContext} from '../actions/context.ts';
import * as edit from '../actions/edit.ts';
import {move, moveByPage, stepCase, stepPane} from '../actions/move.ts';
import * as navigate from '../actions/navigate.ts';
import * as pick from '../actions/pick.ts';
import * as review from '../actions/review.ts';
import * as runs from '../actions/run.ts';
import * as setup from '../actions/setup.ts';
import type {PageName} from './focus.ts';

type Action = (context: KeyContext) => unknown;

type Binding = {
	/** A character, or a name in `keyLabels`. */
	readonly keys: readonly string[];
	readonly help: string;
	readonly run: Action;
	/** The only page on which the key acts. There it takes the place of another binding of the key. */
	readonly page?: PageName;
	/** What the footer calls it, if not by the command's name. */
	readonly word?: string;
	readonly wordIn?: Readonly<Partial<Record<PageName, string>>>;
	/** It changes no result, so nothing is computed again for it. */
	readonly isMove?: boolean;
};

function bind(keys: readonly string[], help: string, run: Action, more?: Partial<Binding>): Binding {
	return {keys, help, run, ...more};
}

function page(name: PageName): Action {
	return (context) => navigate.togglePage(context, name);
}

function onPage<Group extends Record<string, Binding>>(name: PageName, group: Group): Record<keyof Group, Binding> {
	const entries = Object.entries(group).map(([command, binding]) => [command, {...binding, page: name}]);
	return Object.fromEntries(entries) as Record<keyof Group, Binding>;
}

const far = 1_000_000;

/** The first group is all that the footer and the first screen of the help show. */
const byTask = {
	'Ten keys': {
		why: bind(['return'], 'Why: the cause of a failure, and the next step. It never spends', navigate.openDetail, {
			wordIn: {timeline: 'diff', breakdown: 'open the cases'},
		}),
		try: bind(['t'], 'Try a prompt', runs.askPrompt, {wordIn: {tried: 'try another'}}),
		edit: bind(['e'], 'Edit the skill, or a broken file, in $EDITOR. A save runs its cases', edit.editFile),
		run: bind(['r'], 'Run: choose the cases, with the cost of each choice', runs.run),
		diff: bind(['d'], 'Diff against the baseline, with the cases won and lost', page('diff')),
		write: bind(['w'], 'Write the fix, edit or older variant on screen to the files', edit.write, {
			wordIn: {timeline: 'restore'},
		}),
		fix: bind(['S'], 'Suggest a fix for the skill, or make a full listing fit', edit.fix),
		confusion: bind(['u'], "Skills that take each other's prompts, and rates by tag", page('breakdown')),
		search: bind(['/'], 'Search the list on screen; "lost" and "won" find what moved', navigate.search),
		commands: bind([':'], 'All other commands', askCommand),
	},
	'Find what fails': {
		listing: bind(['l'], 'Problems, and the listing that the model gets', page('listing'), {word: 'problems'}),
		pickSkill: bind(['@'], 'Go to a skill', pick.pickSkill),
		sort: bind(['O'], 'Sort the skills worst first, or by name', navigate.sort, {isMove: true}),
		failing: bind(['f'], 'List only the failing cases', navigate.showFailing),
		deepen: bind(['x'], 'Rerun the case with 3 turns, in which files can be read', runs.deepen),
		control: bind(['z'], 'Rerun the case under a catch-all description, as a control', runs.tryCatchAll),
		rules: bind(['R'], 'Show what skill-rules.json suggests; takes no shot', page('rules')),
	},
	Measure: {
		setup: bind(['c'], 'Setup: use or compare a model, hook, agent or turns; install a hook', setup.askSetup),
		repeat: bind(['.'], 'Repeat the changed cases on the model of your own sessions', setup.repeatChanged, {
			word: 'on your model',
		}),
		select: bind([' '], 'Select the row, or unselect it; a save runs a selection first', runs.select, {
			word: 'keep or drop',
		}),
		pause: bind(['p'], 'Pause; or continue after a pause, the cap or a usage limit', ({loop}) => togglePause(loop)),
		cancel: bind(['X'], 'Cancel all that is running', ({loop}) => cancelAll(loop)),
		answers: bind(['A'], 'Grade the answers, with the skills and without', runs.showAnswers, {word: 'grade again'}),
	},
	'Descriptions and cases': {
		editHere: bind(['i'], 'Edit the description or drafted prompt here, without saving', edit.editHere, {word: 'edit'}),
		ablate: bind(['B'], 'Ablate: find the clauses that carry the description', (context) =>
			edit.author(context, 'ablate'),
		),
		fit: bind([], 'Fit: shorten descriptions until every one is sent', (context) => edit.author(context, 'fit')),
		authoring: bind(['V'], 'Show the last fix, fit, draft or ablation', page('authoring')),
		timeline: bind(['v'], 'Timeline of the variants, and the choice of a baseline', page('timeline')),
		label: bind(['L'], 'Label: change what the case expects', edit.askLabel),
		editCase: bind(['E'], 'Edit the case in $EDITOR', edit.editCase),
		keep: bind(['s'], 'Keep the tried prompt as a case', edit.askToKeep, {word: 'keep as a case'}),
		draft: bind(['D'], 'Draft cases for the skill', (context) => edit.author(context, 'draft')),
		review: bind(['I'], 'Import: review prompts from your Claude Code sessions', review.openReview),
	},
	'In the timeline': onPage('timeline', {
		previousVariant: bind(['['], 'Show the previous variant', ({loop}) => stepVariant(loop, -1)),
		nextVariant: bind([']'], 'Show the next variant', ({loop}) => stepVariant(loop, 1)),
		pin: bind(['b'], 'Pin the shown variant as the baseline, or unpin it', ({loop}) => togglePin(loop), {
			word: 'pin baseline',
		}),
		pickBaseline: bind(['P'], 'Pick the baseline: a git ref or a variant', pick.pickBaseline, {word: 'pick baseline'}),
		name: bind(['n'], 'Name the shown variant', edit.askName),
	}),
	'In the review': onPage('review', {
		asHinted: bind(['Y'], 'Keep the prompt as a case of the hinted skill', review.keepAsHinted, {word: 'yes'}),
		asNegative: bind(['N'], 'Keep it as a case on which no skill may fire', review.keepAsNegative, {word: 'no skill'}),
		asFired: bind(['F'], 'Keep it as a case of the skill that fired', review.keepAsFired),
		asPicked: bind(['s'], 'Keep it as a case of another skill', review.keepAsPicked, {word: 'other'}),
		history: bind(['H'], 'Keep it with its history, or without', review.toggleHistory, {word: 'with history'}),
		tracked: bind(['L'], 'Keep it in a file for git, or in a local one', review.toggleTracked),
		drop: bind(['-'], 'Drop it', review.drop),
		undo: bind(['Z'], 'Undo the last decision', review.undo),
		more: bind(['return'], 'Show its texts in full', review.toggleExpanded),
		runKept: bind(['r'], 'Run the case that was kept', review.runKept, {word: 'run kept'}),
		leave: bind(['escape'], 'Close the preview, or leave the review', review.leaveReview),
	}),
	Move: {
		down: bind(['j', 'downArrow'], 'Down', (context) => move(context, 1), {isMove: true}),
		up: bind(['k', 'upArrow'], 'Up', (context) => move(context, -1), {isMove: true}),
		top: bind(['g', 'home'], 'To the top', (context) => move(context, -far), {isMove: true}),
		bottom: bind(['G', 'end'], 'To the bottom', (context) => move(context, far), {isMove: true}),
		pageDown: bind(['pageDown'], 'A page down', (context) => moveByPage(context, 1), {isMove: true}),
		pageUp: bind(['pageUp'], 'A page up', (context) => moveByPage(context, -1), {isMove: true}),
		nextCase: bind(['J', 'rightArrow'], 'Next case', (context) => stepCase(context, 1), {word: 'next', isMove: true}),
		previousCase: bind(['K', 'leftArrow'], 'Previous case', (context) => stepCase(context, -1), {isMove: true}),
		nextPane: bind(['tab'], 'Next pane', (context) => stepPane(context, 1), {isMove: true}),
		previousPane: bind(['shiftTab'], 'Previous pane', (context) => stepPane(context, -1), {isMove: true}),
		back: bind(['escape'], 'Go back; then clear the search, selection and older variant', navigate.goBack, {
			wordIn: {main: 'clear'},
		}),
		help: bind(['?'], 'Help', page('help')),
		suspend: bind(['ctrl-z'], 'Suspend; "fg" comes back', ({stop}) => stop()),
		quit: bind(['q'], 'Quit; so does Ctrl-C', ({onQuit}) => onQuit(false)),
	},
};

export type Command = {[Task in keyof typeof byTask]: keyof (typeof byTask)[Task]}[keyof typeof byTask];

export const keyGroups = Object.entries(byTask).map(([task, group]) => ({
	task,
	bindings: Object.entries<Binding>(group).map(([command, binding]) => ({...binding, command})),
}));
export const bindings = keyGroups.flatMap((group) => group.bindings);

/** What a key does on a page. */
export function bindingFor(key: string, on: PageName): (typeof bindings)[number] | undefined {
	const bound = bindings.filter(({keys}) => keys.includes(key));
	return bound.find((binding) => binding.page === on) ?? bound.find((binding) => binding.page === undefined);
}

export function bindingOf(command: Command): Binding {
	const binding = bindings.find((one) => one.command === command);
	if (!binding) throw new Error(`No key is bound to ${command}.`);
	return binding;
}

export const keyLabels: Readonly<Record<string, string>> = {
	return: '↵',
	escape: 'Esc',
	tab: 'Tab',
	shiftTab: 'Shift-Tab',
	' ': 'Space',
	pageDown: 'PgDn',
	pageUp: 'PgUp',
	home: 'Home',
	end: 'End',
	upArrow: '↑',
	downArrow: '↓',
	leftArrow: '←',
	rightArrow: '→',
	'ctrl-z': 'Ctrl-Z',
};

export function keyLabel({keys}: Pick<Binding, 'keys'>): string {
	return keys.map((key) => keyLabels[key] ?? key).join(' ');
}

/** The first key of a command, as the screen writes it. */
export function shownKey(command: Command): string {
	const [key = ''] = bindingOf(command).keys;
	return keyLabels[key] ?? key;
}

export function runBinding(context: KeyContext, {run, isMove}: Binding): void {
	const {loop, screen} = context;
	if (isMove) return void run(context);
	// Clear the old notice. A broken file and a halt stay in view.
	loop.set({notice: undefined});
	loop.attempt(() => run(context));
	return screen.refresh();
}

/** A command of the timeline needs no cursor, so it is offered everywhere. */
function askCommand(context: KeyContext): void {
	const {screen} = context;
	const listed = bindings.filter(
		({command, page: own}) => command !== 'commands' && (own !== 'review' || screen.focus.page === own),
	);
	const keyOf = (binding: Binding): string =>
		bindingFor(binding.keys[0] ?? '', screen.focus.page) === binding ? keyLabel(binding) : '';
	screen.ask({
		label: 'Commands',
		options: listed.map((binding) => ({value: binding.command, label: binding.help, key: keyOf(binding)})),
		submit(value) {
			const chosen = listed.find(({command}) => command === value);
			if (chosen) runBinding(context, chosen);
		},
	});
}
