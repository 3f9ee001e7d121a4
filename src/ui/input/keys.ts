// The one table behind dispatch, the footer, the command list, the help page and docs/workbench.md.
import type {ActionKeys} from '../../report/terminal/triage.ts';

/** Each key has one meaning, on every page. Keys are spelt as `keyName` spells them. */
export const keyGroups = [
	{
		task: 'Find what fails',
		bindings: [
			{command: 'why', keys: ['return'], help: 'Why the case fails, and what to do next; never spends'},
			{command: 'nextCase', keys: ['J', 'right'], help: 'Next case'},
			{command: 'previousCase', keys: ['K', 'left'], help: 'Previous case'},
			{command: 'search', keys: ['/'], help: 'Search the pane in focus; "lost" and "won" find what moved'},
			{command: 'pickSkill', keys: ['@'], help: 'Go to a skill'},
			{command: 'sort', keys: ['O'], help: 'Sort the skills worst first, or by name'},
			{command: 'failing', keys: ['f'], help: 'List only the failing cases'},
			{command: 'confusion', keys: ['u'], help: "Skills that take each other's prompts, and rates by tag"},
			{command: 'listing', keys: ['l'], help: 'Problems, and the listing that the model gets'},
			{command: 'deepen', keys: ['x'], help: 'Rerun the case with 3 turns, in which files can be read'},
			{command: 'control', keys: ['z'], help: 'Rerun the case under a catch-all description, as a control'},
		],
	},
	{
		task: 'Run',
		bindings: [
			{command: 'run', keys: ['r'], help: 'Run the cases on screen, or the selection'},
			{command: 'runAll', keys: ['a'], help: 'Run all cases, or a survey of them'},
			{command: 'more', keys: ['+', '='], help: 'Take more shots, on the uncertain cases first'},
			{command: 'try', keys: ['t'], help: 'Try a prompt'},
			{command: 'select', keys: [' '], help: 'Select the row, or unselect it; saves rerun only a selection'},
			{command: 'pause', keys: ['p'], help: 'Pause; or continue after a pause, the cap or a usage limit'},
			{command: 'cancel', keys: ['X'], help: 'Cancel all that is running'},
			{command: 'holdout', keys: ['o'], help: 'Score the holdout cases, in aggregate'},
			{command: 'answers', keys: ['A'], help: 'Grade the answers, with the skills and without'},
		],
	},
	{
		task: 'Improve a description',
		bindings: [
			{command: 'edit', keys: ['e'], help: 'Edit the skill, or a broken file, in $EDITOR'},
			{command: 'editHere', keys: ['i'], help: 'Edit the description or drafted prompt here, without saving'},
			{command: 'write', keys: ['w'], help: 'Write the edit, older variant or draft on screen to the files'},
			{command: 'ablate', keys: ['B'], help: 'Ablate: find the clauses that carry the description'},
			{command: 'suggest', keys: ['S'], help: 'Suggest a better description, and test it on the holdout'},
			{command: 'authoring', keys: ['V'], help: 'Show the last draft, ablation or suggestion'},
		],
	},
	{
		task: 'Add and correct cases',
		bindings: [
			{command: 'acceptFired', keys: ['F'], help: 'Label: expect the skill that fired'},
			{command: 'acceptBoth', keys: ['&'], help: 'Label: accept the expected skill or the one that fired'},
			{command: 'negative', keys: ['N'], help: 'Label: make the case a negative'},
			{command: 'confirmLabel', keys: ['Y'], help: 'Label: the guess is right'},
			{command: 'editCase', keys: ['E'], help: 'Edit the case in $EDITOR'},
			{command: 'keep', keys: ['s'], help: 'Keep the tried prompt, or one from a session, as a case'},
			{command: 'draft', keys: ['D'], help: 'Draft cases for the skill'},
		],
	},
	{
		task: 'Review prompts from your sessions',
		bindings: [
			{command: 'review', keys: ['I'], help: 'Import: read your Claude Code sessions, and list prompts to keep'},
			{command: 'history', keys: ['H'], help: 'Keep the prompt with its history, or without'},
			{command: 'tracked', keys: ['L'], help: 'Keep the prompt in a file for git, or in a local one'},
			{command: 'drop', keys: ['-'], help: 'Drop the prompt from the review'},
			{command: 'undo', keys: ['Z'], help: 'Undo the last decision of the review'},
		],
	},
	{
		task: 'Compare variants',
		bindings: [
			{command: 'diff', keys: ['d'], help: 'Diff against the baseline, with the cases won and lost'},
			{command: 'timeline', keys: ['v'], help: 'Timeline of the variants'},
			{command: 'previousVariant', keys: ['['], help: 'Show the previous variant'},
			{command: 'nextVariant', keys: [']'], help: 'Show the next variant'},
			{command: 'pin', keys: ['b'], help: 'Pin the shown variant as the baseline, or unpin it'},
			{command: 'pickBaseline', keys: ['P'], help: 'Pick the baseline: a git ref or a variant'},
			{command: 'name', keys: ['n'], help: 'Name the shown variant'},
		],
	},
	{
		task: 'Change agent, hook, model or turns',
		bindings: [
			{command: 'pickAgent', keys: ['U'], help: 'Use another agent'},
			{command: 'pickHook', keys: ['h'], help: 'Use another hook'},
			{command: 'pickModel', keys: ['M'], help: 'Use another model'},
			{command: 'turns', keys: ['T'], help: 'Use 3 turns for every shot, or 1 again'},
			{command: 'compareAgents', keys: ['W'], help: 'Compare with another agent on the cases on screen'},
			{command: 'compareHooks', keys: ['c'], help: 'Compare hooks on the cases on screen'},
			{command: 'compareModels', keys: ['m'], help: 'Compare with another model on the cases on screen'},
			{command: 'grid', keys: ['C'], help: 'Show the last comparison of agents, hooks or models'},
			{command: 'rules', keys: ['R'], help: 'Show what skill-rules.json suggests; takes no shot'},
		],
	},
	{
		task: 'Move',
		bindings: [
			{command: 'down', keys: ['j', 'down'], help: 'Down'},
			{command: 'up', keys: ['k', 'up'], help: 'Up'},
			{command: 'top', keys: ['g', 'home'], help: 'To the top'},
			{command: 'bottom', keys: ['G', 'end'], help: 'To the bottom'},
			{command: 'pageDown', keys: ['pageDown'], help: 'A page down'},
			{command: 'pageUp', keys: ['pageUp'], help: 'A page up'},
			{command: 'nextPane', keys: ['tab'], help: 'Next pane'},
			{command: 'previousPane', keys: ['shiftTab'], help: 'Previous pane'},
			{command: 'back', keys: ['escape'], help: 'Go back; then clear the search, selection and older variant'},
			{command: 'commands', keys: [':'], help: 'Search all commands'},
			{command: 'help', keys: ['?'], help: 'Help'},
			{command: 'suspend', keys: ['ctrl-z'], help: 'Suspend; "fg" comes back'},
			{command: 'quit', keys: ['q'], help: 'Quit; so does Ctrl-C'},
		],
	},
] as const;

export type Binding = (typeof keyGroups)[number]['bindings'][number];
export type Command = Binding['command'];

export const bindings = keyGroups.flatMap((group): readonly Binding[] => group.bindings);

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
export function keyOf(command: Command): string {
	const [key = ''] = bindings.find((binding) => binding.command === command)?.keys ?? [];
	return labels[key] ?? key;
}

/** The keys that triage names beside its advice. */
export const actionKeys: ActionKeys = {
	edit: keyOf('edit'),
	'try-wording': keyOf('editHere'),
	rerun: keyOf('run'),
	'choose-hook': keyOf('pickHook'),
	'more-turns': keyOf('deepen'),
	control: keyOf('control'),
	confirm: keyOf('confirmLabel'),
	fired: keyOf('acceptFired'),
	both: keyOf('acceptBoth'),
	negative: keyOf('negative'),
	'compare-hooks': keyOf('compareHooks'),
};
