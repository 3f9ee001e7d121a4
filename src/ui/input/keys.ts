import type {NextAction} from '../../diagnose/triage.ts';
import {hasAuthored} from '../../watch/authoring.ts';
import type {WatchState} from '../../watch/state.ts';
import {moreShots, runCases, togglePause} from '../../watch/runs.ts';
import {toggleFailing} from '../../watch/failing.ts';
import {togglePin} from '../../watch/baseline.ts';
import {stepVariant, writeVariant} from '../../watch/variants.ts';
import * as act from './actions.ts';
import * as author from './authoring-actions.ts';
import {pageNames, type PageName} from './focus.ts';

export type Binding = {
	/** As `keyName` spells them. The action is told which of them was pressed. */
	readonly keys: readonly string[];
	readonly label: string;
	readonly help: string;
	readonly group: 'Move' | 'Run' | 'Edit' | 'Variants' | 'Views';
	/** Where it works, if not everywhere. */
	readonly pages?: readonly PageName[];
	/** Its word in the footer, and the pages that show it there. */
	readonly footer?: readonly [word: string, ...pages: PageName[]];
	/** Whether it has anything to do now. Otherwise the footer leaves it out. */
	readonly isOffered?: (state: WatchState) => boolean;
	readonly run: (context: act.KeyContext, index: number) => unknown;
};

const far = 1_000_000;
const togglePage =
	(page: PageName): Binding['run'] =>
	({screen}) =>
		screen.open(screen.focus.page === page ? 'main' : page);

/** The one table behind dispatch, the footer, the help page and docs/workbench.md. The footer keeps this order. */
export const bindings: readonly Binding[] = [
	{
		keys: ['escape'],
		label: 'Esc',
		group: 'Move',
		help: 'Go back; then clear the filter, the selection, and the older variant',
		footer: ['back', ...pageNames],
		run: act.goBack,
	},
	{
		keys: ['return'],
		label: '↵',
		group: 'Views',
		help: 'Why a case fails, and what to do next; never spends',
		pages: ['main', 'timeline'],
		footer: ['why', 'main'],
		run: act.openDetail,
	},
	{
		keys: ['j', 'down', 'k', 'up'],
		label: 'j k',
		group: 'Move',
		help: 'Down and up; so do the arrows',
		footer: ['move', ...pageNames],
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
		run: (context, index) => act.moveByPage(context, index === 0 ? 1 : -1),
	},
	{
		keys: ['tab', 'shiftTab'],
		label: 'Tab',
		group: 'Move',
		help: 'Next pane',
		pages: ['main'],
		run: (context, index) => act.nextPane(context, 1 + index),
	},
	{
		keys: [' '],
		label: 'Space',
		group: 'Run',
		help: "Select a case, or a skill's cases; saves then rerun only the selection",
		pages: ['main', 'triage'],
		footer: ['select', 'main'],
		run: act.select,
	},
	{
		keys: [' '],
		label: 'Space',
		group: 'Edit',
		help: 'In a draft: keep or drop the case',
		pages: ['authoring'],
		run: author.toggle,
	},
	{
		keys: ['i'],
		label: 'i',
		group: 'Edit',
		help: 'In a draft: edit the prompt',
		pages: ['authoring'],
		run: author.editPrompt,
	},
	{
		keys: ['w'],
		label: 'w',
		group: 'Edit',
		help: 'Write the drafted cases, or the recommended description',
		pages: ['authoring'],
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
		run: togglePage('authoring'),
	},
	{
		keys: ['s'],
		label: 's',
		group: 'Edit',
		help: 'After t: keep the prompt as a case',
		pages: ['tried'],
		footer: ['keep as a case', 'tried'],
		run: act.askToKeep,
	},
	{
		keys: ['r'],
		label: 'r',
		group: 'Run',
		help: 'Run the selection, or else the cases on screen',
		footer: ['run', 'main', 'triage', 'diff'],
		run: ({loop}) => runCases(loop, false),
	},
	{keys: ['a'], label: 'a', group: 'Run', help: 'Run all cases', run: ({loop}) => runCases(loop, true)},
	{
		keys: ['+', '='],
		label: '+',
		group: 'Run',
		help: 'More shots, on the uncertain cases first',
		footer: ['more', 'main', 'diff'],
		run: ({loop}) => moreShots(loop),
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
		pages: ['main'],
		footer: ['failing', 'main'],
		run: ({loop}) => toggleFailing(loop),
	},
	{
		keys: ['d'],
		label: 'd',
		group: 'Views',
		help: 'The whole diff against the baseline',
		footer: ['diff', 'main', 'timeline'],
		run: togglePage('diff'),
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
		pages: ['main', 'triage'],
		run: act.editCase,
	},
	{
		keys: ['/'],
		label: '/',
		group: 'Run',
		help: 'Filter the cases',
		pages: ['main'],
		footer: ['filter', 'main'],
		run: act.filter,
	},
	{
		keys: ['x'],
		label: 'x',
		group: 'Run',
		help: "Rerun the case with 3 turns, in which the project's files can be read",
		pages: ['main', 'triage'],
		footer: ['3 turns', 'triage'],
		run: act.deepen,
	},
	{
		keys: ['z'],
		label: 'z',
		group: 'Run',
		help: 'In triage: rerun the case under a catch-all description, as a control',
		pages: ['triage'],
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
		run: ({loop}, index) => stepVariant(loop, index === 0 ? -1 : 1),
	},
	{
		keys: ['v'],
		label: 'v',
		group: 'Variants',
		help: 'The timeline of variants, with their rates',
		footer: ['timeline', 'main'],
		run: togglePage('timeline'),
	},
	{
		keys: ['w'],
		label: 'w',
		group: 'Variants',
		help: 'Write the shown variant to the files: apply a scratch edit, or restore',
		footer: ['restore', 'timeline', 'diff'],
		run: ({loop}) => writeVariant(loop),
	},
	{
		keys: ['b'],
		label: 'b',
		group: 'Variants',
		help: 'Pin the shown variant as the baseline, or unpin it',
		footer: ['pin baseline', 'timeline', 'diff'],
		run: ({loop}) => togglePin(loop),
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
		help: 'Pause; or continue after a pause, the cap or a usage limit',
		footer: ['pause', 'main', 'grid'],
		run: ({loop}) => togglePause(loop),
	},
	{
		keys: ['u'],
		label: 'u',
		group: 'Views',
		help: 'The confusion matrix, and rates by tag',
		footer: ['confusion', 'main'],
		run: togglePage('breakdown'),
	},
	{
		keys: ['l'],
		label: 'l',
		group: 'Views',
		help: 'The listing that the model sees, and all problems',
		footer: ['listing', 'main'],
		run: togglePage('listing'),
	},
	{keys: ['C'], label: 'C', group: 'Views', help: 'The last comparison of hooks or models', run: togglePage('grid')},
	{
		keys: ['R'],
		label: 'R',
		group: 'Views',
		help: 'What skill-rules.json suggests for each case; takes no shot',
		run: togglePage('rules'),
	},
	{keys: ['?'], label: '?', group: 'Views', help: 'These keys', run: togglePage('help')},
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

/** The keys that triage names beside its advice. */
export const actionKeys: Readonly<Record<NextAction, string>> = {
	edit: 'e',
	'try-wording': 'i',
	rerun: 'r',
	'choose-hook': 'h',
	'more-turns': 'x',
	control: 'z',
	'compare-hooks': 'c',
};
