// The one table behind dispatch, the footer, the command list, the help page and docs/workbench.md.
import {isFree} from '../../core/arm.ts';
import {UserError} from '../../core/problem.ts';
import {isAuthoring, authoredRows} from '../../watch/authoring.ts';
import {togglePin} from '../../watch/baseline.ts';
import {cancelAll} from '../../watch/cancel.ts';
import {toggleTurns} from '../../watch/choice.ts';
import type {Preview} from '../../watch/review/read.ts';
import {moreShots, runCases, togglePause} from '../../watch/runs.ts';
import type {WatchView} from '../../watch/selectors.ts';
import {isNarrowed} from '../../watch/state.ts';
import {stepVariant} from '../../watch/variants.ts';
import {listedCases, type KeyContext} from '../actions/context.ts';
import * as edit from '../actions/edit.ts';
import {move, moveByPage, stepCase, stepPane} from '../actions/move.ts';
import * as navigate from '../actions/navigate.ts';
import * as pick from '../actions/pick.ts';
import * as review from '../actions/review.ts';
import * as runs from '../actions/run.ts';
import type {ActionKeys} from '../pages/triage.ts';
import type {Focus, PageName, PaneName} from './focus.ts';

type Action = (context: KeyContext) => unknown;
type Place = PageName | PaneName;

type Binding = {
	/** Spelt as `keyName` spells them. */
	readonly keys: readonly string[];
	readonly help: string;
	readonly run: Action;
	/** Takes the place of `run` in the review, where it acts on the candidate under the cursor. */
	readonly inReview?: Action;
	/** What the footer calls it, if not by the command's name. */
	readonly word?: string;
	readonly wordIn?: Readonly<Partial<Record<Place, string>>>;
	/** Why the key cannot be used now, if it cannot. */
	readonly disabledReason?: (context: KeyContext) => string | false;
	/** It changes no result, so nothing is computed again for it. */
	readonly isMove?: boolean;
};

function bind(keys: readonly string[], help: string, run: Action, more?: Partial<Binding>): Binding {
	return {keys, help, run, ...more};
}

function page(name: PageName): Action {
	return (context) => navigate.togglePage(context, name);
}

function outsideReview({screen}: KeyContext): string | false {
	return screen.focus.page !== 'review' && `Open the review first, with ${shownKey('review')}.`;
}

function withoutCandidate(context: KeyContext): string | false {
	return !review.focusedItem(context) && `Move to a prompt from your sessions first: ${shownKey('review')} lists them.`;
}

function withoutFiredSkill(context: KeyContext): string | false {
	const fired = review.focusedItem(context)?.candidate.fired;
	return fired?.length === 0 && `No skill fired on this prompt. Press ${shownKey('keep')} to pick one.`;
}

const far = 1_000_000;

/** Each key has one meaning, on every page. */
const byTask = {
	'Find what fails': {
		why: bind(['return'], 'Why the case fails, and what to do next; never spends', navigate.openDetail, {
			wordIn: {timeline: 'diff', breakdown: 'open the cases', review: 'more'},
			inReview: review.toggleExpanded,
		}),
		nextCase: bind(['J', 'right'], 'Next case', (context) => stepCase(context, 1), {word: 'next', isMove: true}),
		previousCase: bind(['K', 'left'], 'Previous case', (context) => stepCase(context, -1), {
			word: 'previous',
			isMove: true,
		}),
		search: bind(['/'], 'Search the pane in focus; "lost" and "won" find what moved', navigate.search),
		pickSkill: bind(['@'], 'Go to a skill', pick.pickSkill),
		sort: bind(['O'], 'Sort the skills worst first, or by name', navigate.sort, {isMove: true}),
		failing: bind(['f'], 'List only the failing cases', navigate.showFailing),
		confusion: bind(['u'], "Skills that take each other's prompts, and rates by tag", page('breakdown')),
		listing: bind(['l'], 'Problems, and the listing that the model gets', page('listing')),
		deepen: bind(['x'], 'Rerun the case with 3 turns, in which files can be read', runs.deepen, {word: '3 turns'}),
		control: bind(['z'], 'Rerun the case under a catch-all description, as a control', runs.tryCatchAll),
	},
	Run: {
		run: bind(['r'], 'Run the cases on screen, or the selection', runs.run, {
			wordIn: {review: 'run kept'},
			inReview: review.runKept,
		}),
		runAll: bind(['a'], 'Run all cases, or a survey; after an edit, check the rest', ({loop}) => runCases(loop), {
			word: 'check the rest',
		}),
		repeat: bind(['.'], 'Repeat the changed cases on the model of your own sessions', pick.repeatChanged, {
			word: 'on your model',
		}),
		more: bind(
			['+', '='],
			'Take more shots, on the uncertain cases first',
			(context) => moreShots(context.loop, listedCases(context)),
			{word: 'more shots'},
		),
		try: bind(['t'], 'Try a prompt', runs.askPrompt, {wordIn: {tried: 'try another'}}),
		select: bind([' '], 'Select the row, or unselect it; a save runs a selection first', runs.select),
		pause: bind(['p'], 'Pause; or continue after a pause, the cap or a usage limit', ({loop}) => togglePause(loop)),
		cancel: bind(['X'], 'Cancel all that is running', ({loop}) => cancelAll(loop)),
		holdout: bind(['o'], 'Score the holdout cases, in aggregate', runs.showHoldouts),
		answers: bind(['A'], 'Grade the answers, with the skills and without', runs.showAnswers, {word: 'grade again'}),
	},
	'Improve a description': {
		edit: bind(['e'], 'Edit the skill, or a broken file, in $EDITOR', edit.editFile),
		editHere: bind(['i'], 'Edit the description or drafted prompt here, without saving', edit.editHere, {
			word: 'try a wording',
		}),
		write: bind(['w'], 'Write the edit, older variant or draft on screen to the files', edit.write, {
			wordIn: {timeline: 'restore'},
		}),
		ablate: bind(['B'], 'Ablate: find the clauses that carry the description', (context) =>
			edit.author(context, 'ablate'),
		),
		suggest: bind(['S'], 'Find a fix for the skill; for a full listing, make it fit', edit.fix, {
			word: 'fix',
			wordIn: {listing: 'fit'},
		}),
		authoring: bind(['V'], 'Show the last draft, ablation or suggestion', page('authoring')),
	},
	'Add and correct cases': {
		acceptFired: bind(['F'], 'Label: expect the skill that fired', (context) => edit.relabel(context, 'fired'), {
			inReview: review.keepAsFired,
			disabledReason: withoutFiredSkill,
		}),
		acceptBoth: bind(['&'], 'Label: accept the expected skill or the one that fired', (context) =>
			edit.relabel(context, 'both'),
		),
		negative: bind(['N'], 'Label: make the case a negative', (context) => edit.relabel(context, 'negative'), {
			word: 'no skill',
			inReview: review.keepAsNegative,
		}),
		confirmLabel: bind(['Y'], 'Label: the guess is right', (context) => edit.relabel(context, 'confirm'), {
			word: 'yes',
			inReview: review.keepAsHinted,
		}),
		editCase: bind(['E'], 'Edit the case in $EDITOR', edit.editCase, {word: 'edit case'}),
		keep: bind(['s'], 'Keep the tried prompt, or one from a session, as a case', edit.askToKeep, {
			word: 'keep as a case',
			wordIn: {review: 'other'},
			inReview: review.keepAsPicked,
		}),
		draft: bind(['D'], 'Draft cases for the skill', (context) => edit.author(context, 'draft'), {word: 'draft cases'}),
	},
	'Review prompts from your sessions': {
		review: bind(['I'], 'Import: read your Claude Code sessions, and list prompts to keep', review.openReview, {
			word: 'import prompts',
		}),
		history: bind(['H'], 'Keep the prompt with its history, or without', review.toggleHistory, {
			word: 'with history',
			disabledReason: withoutCandidate,
		}),
		tracked: bind(['L'], 'Keep the prompt in a file for git, or in a local one', review.toggleTracked, {
			disabledReason: withoutCandidate,
		}),
		drop: bind(['-'], 'Drop the prompt from the review', review.drop, {disabledReason: withoutCandidate}),
		undo: bind(['Z'], 'Undo the last decision of the review', review.undo, {disabledReason: outsideReview}),
	},
	'Compare variants': {
		diff: bind(['d'], 'Diff against the baseline, with the cases won and lost', page('diff')),
		timeline: bind(['v'], 'Timeline of the variants', page('timeline')),
		previousVariant: bind(['['], 'Show the previous variant', ({loop}) => stepVariant(loop, -1), {word: 'older'}),
		nextVariant: bind([']'], 'Show the next variant', ({loop}) => stepVariant(loop, 1), {word: 'newer'}),
		pin: bind(['b'], 'Pin the shown variant as the baseline, or unpin it', ({loop}) => togglePin(loop), {
			word: 'pin baseline',
		}),
		pickBaseline: bind(['P'], 'Pick the baseline: a git ref or a variant', pick.pickBaseline, {word: 'pick baseline'}),
		name: bind(['n'], 'Name the shown variant', edit.askName),
	},
	'Change agent, hook, model or turns': {
		pickAgent: bind(['U'], 'Use another agent', pick.pickAgent),
		pickHook: bind(['h'], 'Use another hook', pick.pickHook, {word: 'use a hook'}),
		pickModel: bind(['M'], 'Use another model', pick.pickModel),
		turns: bind(['T'], 'Use 3 turns for every shot, or 1 again', ({loop}) => toggleTurns(loop)),
		compareAgents: bind(['W'], 'Compare with another agent on the cases on screen', pick.compareAgents),
		compareHooks: bind(['c'], 'Compare hooks on the cases on screen', pick.compareHooks, {word: 'compare hooks'}),
		compareModels: bind(['m'], 'Compare with another model on the cases on screen', pick.compareModels, {
			word: 'compare models',
		}),
		grid: bind(['C'], 'Show the last comparison of agents, hooks or models', page('grid')),
		rules: bind(['R'], 'Show what skill-rules.json suggests; takes no shot', page('rules')),
	},
	Move: {
		down: bind(['j', 'down'], 'Down', (context) => move(context, 1), {isMove: true}),
		up: bind(['k', 'up'], 'Up', (context) => move(context, -1), {isMove: true}),
		top: bind(['g', 'home'], 'To the top', (context) => move(context, -far), {isMove: true}),
		bottom: bind(['G', 'end'], 'To the bottom', (context) => move(context, far), {isMove: true}),
		pageDown: bind(['pageDown'], 'A page down', (context) => moveByPage(context, 1), {isMove: true}),
		pageUp: bind(['pageUp'], 'A page up', (context) => moveByPage(context, -1), {isMove: true}),
		nextPane: bind(['tab'], 'Next pane', (context) => stepPane(context, 1), {
			word: 'cases',
			wordIn: {stream: 'skills'},
			isMove: true,
		}),
		previousPane: bind(['shiftTab'], 'Previous pane', (context) => stepPane(context, -1), {isMove: true}),
		back: bind(['escape'], 'Go back; then clear the search, selection and older variant', navigate.goBack, {
			wordIn: {main: 'clear'},
			inReview: review.leaveReview,
		}),
		commands: bind([':'], 'Search all commands', askCommand),
		help: bind(['?'], 'Help', page('help')),
		suspend: bind(['ctrl-z'], 'Suspend; "fg" comes back', ({stop}) => stop()),
		quit: bind(['q'], 'Quit; so does Ctrl-C', ({onQuit}) => onQuit(false)),
	},
};

type Command = {[Task in keyof typeof byTask]: keyof (typeof byTask)[Task]}[keyof typeof byTask];

/** The keys in the footer. The most useful come first, since a narrow screen leaves out the last. */
const offeredIn: Readonly<Partial<Record<Place, readonly Command[]>>> = {
	skills: ['why', 'run', 'edit', 'try', 'search', 'nextPane', 'confusion', 'sort'],
	cases: ['why', 'run', 'select', 'failing', 'search', 'editCase'],
	stream: ['why', 'pause', 'nextPane'],
	triage: ['nextCase', 'previousCase', 'run', 'edit', 'editHere', 'deepen'],
	diff: ['more', 'pin', 'pickBaseline', 'previousVariant', 'nextVariant'],
	timeline: ['why', 'write', 'pin', 'name'],
	breakdown: ['why'],
	listing: ['edit'],
	tried: ['keep', 'try'],
	grid: ['compareHooks', 'compareModels', 'pickHook'],
	review: ['confirmLabel', 'negative', 'keep', 'drop', 'undo', 'why', 'run', 'history'],
	answers: ['answers'],
	help: ['down', 'up', 'quit'],
};

export const keyGroups = Object.entries(byTask).map(([task, group]) => ({
	task,
	bindings: Object.entries<Binding>(group).map(([command, binding]) => ({...binding, command})),
}));
export const bindings = keyGroups.flatMap((group) => group.bindings);

function bindingOf(command: Command): Binding {
	const binding = bindings.find((one) => one.command === command);
	if (!binding) throw new Error(`No key is bound to ${command}.`);
	return binding;
}

const labels: Readonly<Record<string, string>> = {
	return: '↵',
	escape: 'Esc',
	tab: 'Tab',
	shiftTab: 'Shift-Tab',
	' ': 'Space',
	pageDown: 'PgDn',
	pageUp: 'PgUp',
	home: 'Home',
	end: 'End',
	up: '↑',
	down: '↓',
	left: '←',
	right: '→',
	'ctrl-z': 'Ctrl-Z',
};

export function keyLabel({keys}: Pick<Binding, 'keys'>): string {
	return keys.map((key) => labels[key] ?? key).join(' ');
}

/** The first key of a command, as the screen writes it. */
export function shownKey(command: Command): string {
	const [key = ''] = bindingOf(command).keys;
	return labels[key] ?? key;
}

/** The keys that triage names beside its advice. */
export const actionKeys: ActionKeys = {
	edit: shownKey('edit'),
	'try-wording': shownKey('editHere'),
	rerun: shownKey('run'),
	'choose-hook': shownKey('pickHook'),
	'more-turns': shownKey('deepen'),
	control: shownKey('control'),
	confirm: shownKey('confirmLabel'),
	fired: shownKey('acceptFired'),
	both: shownKey('acceptBoth'),
	negative: shownKey('negative'),
	'compare-hooks': shownKey('compareHooks'),
};

export function runBinding(context: KeyContext, {run, inReview = run, disabledReason, isMove}: Binding): void {
	const {loop, screen} = context;
	if (isMove) return void run(context);
	// Clear the old notice. A broken file and a halt stay in view.
	loop.set({notice: undefined});
	loop.attempt(() => {
		const reason = disabledReason?.(context);
		if (reason) throw new UserError(reason);
		return (screen.focus.page === 'review' ? inReview : run)(context);
	});
	return screen.refresh();
}

function askCommand(context: KeyContext): void {
	const listed = bindings.filter(({command}) => command !== 'commands');
	context.screen.ask({
		label: 'Commands',
		options: listed.map((binding) => ({value: binding.command, label: binding.help, key: keyLabel(binding)})),
		submit(value) {
			const chosen = listed.find(({command}) => command === value);
			if (chosen) runBinding(context, chosen);
		},
	});
}

export type Hint = readonly [key: string, word: string];

/** A few keys for the pane or page in focus, and before them those that the moment calls for. */
export function hintsFor(view: WatchView, {page, pane, skillSearch}: Focus): Hint[] {
	if (page === 'review' && (!view.review?.items?.length || view.review.preview)) return [[shownKey('back'), 'back']];
	const isMain = page === 'main';
	const hasResult = isMain && view.comparing && !view.running;
	const now: (Command | false)[] = [
		(!isMain || isNarrowed(view) || skillSearch !== '') && 'back',
		(view.queue.total > 0 || isAuthoring(view)) && 'cancel',
		isMain && view.cases.length === 0 && 'draft',
		isMain && view.cases.length === 0 && 'review',
		page === 'authoring' && authoredRows(view) > 0 && 'write',
		hasResult && pane === 'skills' && 'diff',
		hasResult && view.all.some(({item, result}) => !item.skip && result.shots.length === 0) && 'runAll',
		hasResult && !isFree(view.shown) && view.all.some(({move}) => move) && 'repeat',
	];
	const place = isMain ? pane : page;
	return [...now.filter((command) => command !== false), ...(offeredIn[place] ?? [])].map((command) => {
		const {word = command, wordIn} = bindingOf(command);
		return [shownKey(command), wordIn?.[place] ?? wordIn?.[page] ?? word];
	});
}

/** The keys that change a case while its preview waits for an answer. */
export function previewHints({item, withHistory, isTracked}: Preview, {isExpanded}: Focus): Hint[] {
	const history: Hint = [shownKey('history'), withHistory ? 'no history' : 'add history'];
	return [
		...(item.candidate.earlierPrompts > 0 ? [history] : []),
		[shownKey('tracked'), isTracked ? 'keep out of git' : 'save for git'],
		[shownKey('why'), isExpanded ? 'less' : 'all text'],
		['j k', 'scroll'],
	];
}
