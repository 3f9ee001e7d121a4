import {hasAuthored} from '../../watch/authoring.ts';
import type {Bench} from '../../watch/state.ts';
import {moreShots, runCases, togglePause} from '../../watch/runs.ts';
import {toggleFailing} from '../../watch/selection.ts';
import {stepVariant, togglePin, writeVariant} from '../../watch/variants.ts';
import * as act from './actions.ts';
import * as author from './authoring-actions.ts';
import {pageViews, panes, type View} from './focus.ts';

export type Binding = {
	/** As `keyName` spells them. The action is told which of them was pressed. */
	readonly keys: readonly string[];
	readonly label: string;
	readonly help: string;
	readonly group: 'Move' | 'Run' | 'Edit' | 'Variants' | 'Views';
	/** Where it works, if not everywhere. */
	readonly views?: readonly View[];
	/** Its word in the footer, and the views that show it there. */
	readonly footer?: readonly [word: string, ...views: View[]];
	/** Whether it has anything to do now. Otherwise the footer leaves it out. */
	readonly isOffered?: (bench: Bench) => boolean;
	readonly run: (context: act.Context, index: number) => unknown;
};

const far = 1_000_000;
const toggleView =
	(view: View): Binding['run'] =>
	({focus}) =>
		focus.open(focus.view === view ? 'main' : view);

/** The one table behind dispatch, the footer, the help page and docs/workbench.md. The footer keeps this order. */
export const bindings: readonly Binding[] = [
	{
		keys: ['escape'],
		label: 'Esc',
		group: 'Move',
		help: 'Go back; then clear the filter, the selection, and the older variant',
		footer: ['back', ...pageViews],
		run: act.goBack,
	},
	{
		keys: ['return'],
		label: '↵',
		group: 'Views',
		help: 'Why a case fails, and what to do next; never spends',
		views: ['main', 'timeline'],
		footer: ['why', 'main'],
		run: act.openDetail,
	},
	{
		keys: ['j', 'down', 'k', 'up'],
		label: 'j k',
		group: 'Move',
		help: 'Down and up; so do the arrows',
		footer: ['move', ...pageViews],
		run: (context, index) => act.move(context, index < 2 ? 1 : -1),
	},
	{
		keys: ['g', 'home', 'G', 'end'],
		label: 'g G',
		group: 'Move',
		help: 'To the top and the bottom',
		run: (context, index) => act.move(context, index < 2 ? -far : far),
	},
	{
		keys: ['pageDown', 'pageUp'],
		label: 'PgDn PgUp',
		group: 'Move',
		help: 'A page down and up',
		run: (context, index) => act.move(context, (index === 0 ? 1 : -1) * Math.max(1, context.focus.extent.room - 1)),
	},
	{
		keys: ['tab', 'shiftTab'],
		label: 'Tab',
		group: 'Move',
		help: 'Next pane',
		views: ['main'],
		run: ({focus}, index) => (focus.pane = panes[(panes.indexOf(focus.pane) + 1 + index) % panes.length] ?? 'cases'),
	},
	{
		keys: [' '],
		label: 'Space',
		group: 'Run',
		help: "Select a case, or a skill's cases; saves then rerun only the selection",
		views: ['main', 'triage'],
		footer: ['select', 'main'],
		run: act.select,
	},
	{
		keys: [' '],
		label: 'Space',
		group: 'Edit',
		help: 'In a draft: keep or drop the case',
		views: ['authoring'],
		run: author.toggle,
	},
	{
		keys: ['i'],
		label: 'i',
		group: 'Edit',
		help: 'In a draft: edit the prompt',
		views: ['authoring'],
		run: author.editPrompt,
	},
	{
		keys: ['w'],
		label: 'w',
		group: 'Edit',
		help: 'Write the drafted cases, or the recommended description',
		views: ['authoring'],
		footer: ['write', 'authoring'],
		isOffered: hasAuthored,
		run: author.write,
	},
	{
		keys: ['D'],
		label: 'D',
		group: 'Edit',
		help: 'Draft cases for the skill',
		footer: ['draft cases', 'main'],
		isOffered: ({cases}) => cases.length === 0,
		run: (context) => author.start(context, 'draft'),
	},
	{
		keys: ['B'],
		label: 'B',
		group: 'Edit',
		help: 'Ablate: find the clauses that carry the description',
		run: (context) => author.start(context, 'ablate'),
	},
	{
		keys: ['S'],
		label: 'S',
		group: 'Edit',
		help: 'Suggest a better description, and test it on the holdout',
		run: (context) => author.start(context, 'suggest'),
	},
	{
		keys: ['V'],
		label: 'V',
		group: 'Views',
		help: 'The last draft, ablation or suggestion',
		run: toggleView('authoring'),
	},
	{
		keys: ['s'],
		label: 's',
		group: 'Edit',
		help: 'After t: keep the prompt as a case',
		views: ['tried'],
		footer: ['keep as a case', 'tried'],
		run: act.askToKeep,
	},
	{
		keys: ['r'],
		label: 'r',
		group: 'Run',
		help: 'Run the selection, or else the cases on screen',
		footer: ['run', 'main', 'triage', 'diff'],
		run: ({bench}) => runCases(bench, false),
	},
	{keys: ['a'], label: 'a', group: 'Run', help: 'Run all cases', run: ({bench}) => runCases(bench, true)},
	{
		keys: ['+', '='],
		label: '+',
		group: 'Run',
		help: 'More shots, on the uncertain cases first',
		footer: ['more', 'main', 'diff'],
		run: ({bench}) => moreShots(bench),
	},
	{
		keys: ['e'],
		label: 'e',
		group: 'Edit',
		help: 'Open the skill, or a file that is broken, in $EDITOR',
		footer: ['edit', 'main', 'triage', 'listing'],
		run: act.editFile,
	},
	{
		keys: ['t'],
		label: 't',
		group: 'Run',
		help: 'Type a prompt and take its rate',
		footer: ['try', 'main', 'tried'],
		run: act.askPrompt,
	},
	{
		keys: ['f'],
		label: 'f',
		group: 'Run',
		help: 'Show and run only the cases that are failing now',
		views: ['main'],
		footer: ['failing', 'main'],
		run: ({bench}) => toggleFailing(bench),
	},
	{
		keys: ['d'],
		label: 'd',
		group: 'Views',
		help: 'The whole diff against the baseline',
		footer: ['diff', 'main', 'timeline'],
		run: toggleView('diff'),
	},
	{
		keys: ['i'],
		label: 'i',
		group: 'Edit',
		help: 'Edit the description here, as a scratch variant',
		footer: ['scratch edit', 'main', 'triage'],
		run: act.editInPlace,
	},
	{
		keys: ['E'],
		label: 'E',
		group: 'Edit',
		help: "Open the case's file in $EDITOR",
		views: ['main', 'triage'],
		run: act.editCase,
	},
	{
		keys: ['/'],
		label: '/',
		group: 'Run',
		help: 'Filter the cases',
		views: ['main'],
		footer: ['filter', 'main'],
		run: act.filter,
	},
	{
		keys: ['x'],
		label: 'x',
		group: 'Run',
		help: "Rerun the case with 3 turns, in which the project's files can be read",
		views: ['main', 'triage'],
		footer: ['3 turns', 'triage'],
		run: act.deepen,
	},
	{
		keys: ['z'],
		label: 'z',
		group: 'Run',
		help: 'In triage: rerun the case under a catch-all description, as a control',
		views: ['triage'],
		run: act.tryCatchAll,
	},
	{
		keys: ['m'],
		label: 'm',
		group: 'Run',
		help: 'Confirm the selection on another model',
		footer: ['other model', 'triage', 'grid'],
		run: act.askModel,
	},
	{keys: ['o'], label: 'o', group: 'Run', help: 'Score the holdout cases, in aggregate', run: act.showHoldouts},
	{
		keys: ['A'],
		label: 'A',
		group: 'Run',
		help: "Grade the selection's answers, with the skills and without; there, any save reruns them",
		footer: ['grade again', 'answers'],
		run: act.showAnswers,
	},
	{keys: ['h'], label: 'h', group: 'Run', help: 'Choose the hook', footer: ['use a hook', 'grid'], run: act.askHook},
	{
		keys: ['c'],
		label: 'c',
		group: 'Run',
		help: 'Compare hooks on the selection',
		footer: ['compare hooks', 'grid'],
		run: act.askHooks,
	},
	{
		keys: ['[', ']'],
		label: '[ ]',
		group: 'Variants',
		help: 'Show the previous and the next variant',
		footer: ['variants', 'main', 'diff'],
		run: ({bench}, index) => stepVariant(bench, index === 0 ? -1 : 1),
	},
	{
		keys: ['v'],
		label: 'v',
		group: 'Variants',
		help: 'The timeline of variants, with their rates',
		footer: ['timeline', 'main'],
		run: toggleView('timeline'),
	},
	{
		keys: ['w'],
		label: 'w',
		group: 'Variants',
		help: 'Write the shown variant to the files: apply a scratch edit, or restore',
		footer: ['restore', 'timeline', 'diff'],
		run: ({bench}) => writeVariant(bench),
	},
	{
		keys: ['b'],
		label: 'b',
		group: 'Variants',
		help: 'Pin the shown variant as the baseline, or unpin it',
		footer: ['pin baseline', 'timeline', 'diff'],
		run: ({bench}) => togglePin(bench),
	},
	{
		keys: ['n'],
		label: 'n',
		group: 'Variants',
		help: 'Name the shown variant',
		footer: ['name', 'timeline'],
		run: act.askName,
	},
	{
		keys: ['p'],
		label: 'p',
		group: 'Run',
		help: 'Pause; or go on after a pause, the cap or a usage limit',
		footer: ['pause', 'main', 'grid'],
		run: ({bench}) => togglePause(bench),
	},
	{
		keys: ['u'],
		label: 'u',
		group: 'Views',
		help: 'The confusion matrix, and rates by tag',
		footer: ['confusion', 'main'],
		run: toggleView('breakdown'),
	},
	{
		keys: ['l'],
		label: 'l',
		group: 'Views',
		help: 'The listing that the model sees, and all problems',
		footer: ['listing', 'main'],
		run: toggleView('listing'),
	},
	{keys: ['C'], label: 'C', group: 'Views', help: 'The last comparison of hooks or models', run: toggleView('grid')},
	{
		keys: ['R'],
		label: 'R',
		group: 'Views',
		help: 'What skill-rules.json suggests for each case; takes no shot',
		run: toggleView('rules'),
	},
	{keys: ['?'], label: '?', group: 'Views', help: 'These keys', run: toggleView('help')},
	{
		keys: ['q'],
		label: 'q',
		group: 'Move',
		help: 'Quit; so does Ctrl-C',
		footer: ['quit', 'main', 'help'],
		run: ({onQuit}) => onQuit(false),
	},
];

export const groups = ['Move', 'Run', 'Edit', 'Variants', 'Views'] as const;
