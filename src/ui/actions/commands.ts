import {togglePin} from '../../watch/baseline.ts';
import {cancelAll} from '../../watch/cancel.ts';
import {toggleTurns} from '../../watch/choice.ts';
import {moreShots, runCases, togglePause} from '../../watch/runs.ts';
import {stepVariant} from '../../watch/variants.ts';
import {bindings, keyLabel, type Command} from '../input/keys.ts';
import {listedCases, type KeyContext} from './context.ts';
import * as edit from './edit.ts';
import {move, moveByPage, stepCase, stepPane} from './move.ts';
import * as navigate from './navigate.ts';
import * as pick from './pick.ts';
import * as review from './review.ts';
import * as run from './run.ts';

type Action = (context: KeyContext) => unknown;

const far = 1_000_000;

// These change no result, so nothing is computed again for them.
const moves = {
	down: (context) => move(context, 1),
	up: (context) => move(context, -1),
	top: (context) => move(context, -far),
	bottom: (context) => move(context, far),
	pageDown: (context) => moveByPage(context, 1),
	pageUp: (context) => moveByPage(context, -1),
	nextPane: (context) => stepPane(context, 1),
	previousPane: (context) => stepPane(context, -1),
	nextCase: (context) => stepCase(context, 1),
	previousCase: (context) => stepCase(context, -1),
	sort: navigate.sort,
} satisfies Partial<Record<Command, Action>>;

const actions: Readonly<Record<Command, Action>> = {
	...moves,
	why: navigate.openDetail,
	back: navigate.goBack,
	search: navigate.search,
	failing: navigate.showFailing,
	confusion: (context) => navigate.togglePage(context, 'breakdown'),
	listing: (context) => navigate.togglePage(context, 'listing'),
	authoring: (context) => navigate.togglePage(context, 'authoring'),
	diff: (context) => navigate.togglePage(context, 'diff'),
	timeline: (context) => navigate.togglePage(context, 'timeline'),
	grid: (context) => navigate.togglePage(context, 'grid'),
	rules: (context) => navigate.togglePage(context, 'rules'),
	help: (context) => navigate.togglePage(context, 'help'),

	run: run.run,
	runAll: ({loop}) => runCases(loop),
	more: (context) => moreShots(context.loop, listedCases(context)),
	try: run.askPrompt,
	select: run.select,
	pause: ({loop}) => togglePause(loop),
	cancel: ({loop}) => cancelAll(loop),
	deepen: run.deepen,
	control: run.tryCatchAll,
	holdout: run.showHoldouts,
	answers: run.showAnswers,

	edit: edit.editFile,
	editCase: edit.editCase,
	editHere: edit.editHere,
	write: edit.write,
	keep: edit.askToKeep,
	name: edit.askName,
	draft: (context) => edit.author(context, 'draft'),
	ablate: (context) => edit.author(context, 'ablate'),
	suggest: (context) => edit.author(context, 'suggest'),
	acceptFired: (context) => edit.relabel(context, 'fired'),
	acceptBoth: (context) => edit.relabel(context, 'both'),
	negative: (context) => edit.relabel(context, 'negative'),
	confirmLabel: (context) => edit.relabel(context, 'confirm'),

	review: review.openReview,
	history: review.toggleHistory,
	tracked: review.toggleTracked,
	drop: review.drop,
	undo: review.undo,

	previousVariant: ({loop}) => stepVariant(loop, -1),
	nextVariant: ({loop}) => stepVariant(loop, 1),
	pin: ({loop}) => togglePin(loop),
	pickBaseline: pick.pickBaseline,
	pickSkill: pick.pickSkill,
	pickAgent: pick.pickAgent,
	pickHook: pick.pickHook,
	compareAgents: pick.compareAgents,
	pickModel: pick.pickModel,
	compareHooks: pick.compareHooks,
	compareModels: pick.compareModels,
	turns: ({loop}) => toggleTurns(loop),

	commands: askCommand,
	suspend: ({stop}) => stop(),
	quit: ({onQuit}) => onQuit(false),
};

// In the review, these act on the candidate under the cursor.
const inReview: Readonly<Partial<Record<Command, Action>>> = {
	why: review.toggleExpanded,
	back: review.leaveReview,
	run: review.runKept,
	keep: review.keepAsPicked,
	confirmLabel: review.keepAsHinted,
	acceptFired: review.keepAsFired,
	negative: review.keepAsNegative,
};

export function runCommand(context: KeyContext, command: Command): void {
	const {loop, screen} = context;
	if (command in moves) return void actions[command](context);
	// Clear the old notice. A broken file and a halt stay in view.
	loop.dispatch({type: 'noticeSet', notice: undefined});
	const action = (screen.focus.page === 'review' && inReview[command]) || actions[command];
	loop.attempt(() => action(context));
	return screen.refresh();
}

function askCommand(context: KeyContext): void {
	const listed = bindings.filter(({command}) => command !== 'commands');
	context.screen.ask({
		label: 'Commands',
		options: listed.map((binding) => ({value: binding.command, label: binding.help, key: keyLabel(binding)})),
		submit(value) {
			const chosen = listed.find(({command}) => command === value);
			if (chosen) runCommand(context, chosen.command);
		},
	});
}
