import * as z from 'zod';
import {isOtherAgent, agentNames, agentTitles, agentIdOf, supports, agentNameOf} from '../../core/agent-names.ts';
import {ownModel, offlineModel} from '../../core/arm.ts';
import {commaList, unique} from '../../core/lists.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {UserError} from '../../core/problem.ts';
import {settingsSchema} from '../../core/settings.ts';
import {findOnPath} from '../../platform/find-executable.ts';
import type {InstallTarget} from '../../project/edit/hook-target.ts';
import {planRules} from '../../project/edit/init-rules.ts';
import {installTargetOf, planHook} from '../../project/edit/install-hook.ts';
import {hookParts, hookNames} from '../../project/hooks/find-hook.ts';
import {rulesOf} from '../../project/hooks/rules-file.ts';
import {modelFor, agentList} from '../../session/agents.ts';
import {diffsAgainstFirst} from '../../session/measurement.ts';
import {compareDiffs} from '../../stats/compare.ts';
import {choiceOfAgent, changeChoice} from '../../watch/choice.ts';
import {askToApply} from '../../watch/labels.ts';
import {sideRunOf} from '../../watch/page-data.ts';
import {runGrid, repeatOnOwnModel, deeperTurns} from '../../watch/side-runs.ts';
import type {WatchState} from '../../watch/state.ts';
import type {Option} from '../input/text-input.ts';
import {type KeyContext, listedCases} from './context.ts';
import {marked} from './pick.ts';

// The Setup menu: pick an agent, a model, a hook or turns, and then use it or compare with it.

const hookDetails: Readonly<Record<string, string>> = {
	project: "the project's current hooks",
	none: 'no hooks',
};

function modelOptions({loop: {state, session}}: KeyContext): Option[] {
	const own = state.project.access.model;
	const always = [
		{value: ownModel, detail: 'the model of your own sessions'},
		{value: offlineModel, detail: 'word matching, and free'},
	];
	if (isOtherAgent(state.live.agent)) return always;
	if (session.settings.endpoint !== undefined) return [{value: state.choice.model}];
	const known: Option[] = [
		...(own ? [{value: own, detail: 'in your settings'}] : []),
		...['sonnet', 'haiku', 'opus', modelFor('claude', session.settings)].map((value) => ({value})),
		...always,
	];
	return known.filter(({value}, index) => known.findIndex((other) => other.value === value) === index);
}

/** Opens the comparison, if `start` has begun one. */
function openGrid({loop, screen}: KeyContext, start: () => Promise<void>): Promise<void> {
	const before = loop.state.sideRuns.grid;
	const running = start();
	if (loop.state.sideRuns.grid !== before) screen.open('grid');
	return running;
}

function showGrid(context: KeyContext, changes: Parameters<typeof runGrid>[1]): Promise<void> {
	return openGrid(context, () => runGrid(context.loop, changes, listedCases(context)));
}

export function repeatChanged(context: KeyContext): Promise<void> {
	return openGrid(context, () =>
		repeatOnOwnModel(context.loop, context.screen.focus.page === 'authoring' ? context.screen.focus.row : undefined),
	);
}

function agentOptions(): Option[] {
	return agentNames.map((value) => {
		const isFound = value === 'claude' || findOnPath(value).length > 0;
		return {value, detail: `${agentTitles[agentIdOf(value)]}${isFound ? '' : ', not installed'}`};
	});
}

type Change = Partial<WatchState['choice']>;

/** `text` is a kind and a name, such as "model opus". */
async function changesOf({loop}: KeyContext, text: string): Promise<Change[]> {
	const [, kind, names = ''] = /^(agent|model|hook|turns) +(\S.*)$/.exec(text.trim()) ?? [];
	if (kind === 'agent') {
		const {agents} = parseFlags(z.object({agents: agentList}), {agents: [names]});
		return Promise.all(agents.map((agent) => choiceOfAgent(loop, agent)));
	}
	if (kind === 'turns') return [parseFlags(settingsSchema.pick({turns: true}), {turns: Number(names)})];
	if (kind === undefined) throw new UserError('Type a kind and a name, such as "model opus" or "hook ./my-hook.sh".');
	return commaList(names).map((name) => ({[kind]: name}));
}

function targetOf({loop, screen}: KeyContext): InstallTarget {
	const {project} = loop.state;
	return installTargetOf(project, screen.skill ?? project.snapshot.skills[0]?.name ?? '');
}

function askToInstall(context: KeyContext, hook: string): void {
	const {loop} = context;
	const planned = planHook(loop.state.project, hook, targetOf(context));
	askToApply(loop, `the ${hook} hook`, planned, () => loop.tell(`Installed ${hook}. It takes effect in new sessions.`));
}

function askToDraftRules(context: KeyContext): void {
	const {loop} = context;
	const draft = planRules(loop.state.project.snapshot, targetOf(context), context.screen.view.observed.probe?.listing);
	if (!draft)
		throw new UserError('There is no skill that the model can call, so there is nothing to draft rules from.');
	loop.ask(
		{text: `Write this draft to ${draft.destination.label}?`, title: 'Rules', rows: draft.text.trimEnd().split('\n')},
		draft.apply,
	);
}

/** The hook of the last comparison with the best rate, if its verdict is better. */
function winningHook({loop}: KeyContext): string | undefined {
	const grid = sideRunOf(loop, 'grid');
	const [first, ...later] = grid?.arms ?? [];
	const ranked = (grid ? diffsAgainstFirst(grid) : [])
		.map((diffs, index) => ({...compareDiffs(diffs), hook: later[index]?.arm.hook ?? ''}))
		.filter(
			({verdict, hook}) => verdict === 'better' && hook !== first?.arm.hook && !['project', 'none'].includes(hook),
		)
		.sort((a, b) => (b.after ?? 0) - (a.after ?? 0));
	return ranked[0] && hookParts(ranked[0].hook).at(-1);
}

function askWhatToDo(context: KeyContext, text: string): void {
	const {loop, screen} = context;
	const hook = /^hook (?!project$|none$)(?:project\+)?([^,]+)$/.exec(text)?.[1];
	const options = [
		{value: 'use', label: 'Use it', detail: 'from now on, and at the next start'},
		{value: 'compare', label: 'Compare with it', detail: 'on the cases on screen'},
		...(hook ? [{value: 'install', label: 'Install it', detail: 'for real sessions'}] : []),
	];
	const submit = async (action: string): Promise<void> => {
		if (action === 'install' && hook) return askToInstall(context, hook);
		const changes = await changesOf(context, text);
		loop.set({notice: undefined});
		return action === 'use' ? changeChoice(loop, changes[0] ?? {}) : showGrid(context, [{}, ...changes]);
	};
	screen.ask({label: text, options, submit});
}

export function askSetup(context: KeyContext): void {
	const {loop, screen} = context;
	const {live, choice, sideRuns} = loop.state;
	const hasRules = rulesOf(live.snapshot, loop.session.root) !== undefined;
	const hooks = supports(live.agent, 'hooks') ? hookNames(live.snapshot) : [];
	const raced = hooks.filter((name) => name !== 'project' && (name !== 'rules' || hasRules));
	const winner = winningHook(context);
	const tasks = new Map<string, () => unknown>();
	if (winner) tasks.set(`Install ${winner}, which won`, () => askToInstall(context, winner));
	if (sideRuns.grid) tasks.set('Show the last comparison', () => screen.open('grid'));
	if (raced.length > 0)
		tasks.set('Compare all hooks', () =>
			showGrid(
				context,
				raced.map((hook) => ({hook})).sort((a, b) => Number(b.hook === 'none') - Number(a.hook === 'none')),
			),
		);
	if (raced.length > 0 && !hasRules) tasks.set('Draft rules for the rules hook', () => askToDraftRules(context));
	const ofKind = (kind: string, options: readonly Option[], current: string): Option[] =>
		marked(options, current).map((option) => ({...option, value: `${kind} ${option.value}`}));
	const turns = unique([1, deeperTurns, loop.session.settings.turns]).map((value) => ({
		value: String(value),
		detail: value > 1 ? 'the model may read files first' : '',
	}));
	const options = [
		...[...tasks.keys()].map((value) => ({value})),
		...ofKind('model', modelOptions(context), choice.model),
		...ofKind(
			'hook',
			hooks.map((value) => ({value, detail: hookDetails[value]})),
			choice.hook,
		),
		...ofKind('turns', isOtherAgent(live.agent) ? [] : turns, String(live.turns)),
		...ofKind('agent', agentOptions(), agentNameOf(live.agent)),
	];
	screen.ask({
		label: 'Setup',
		options,
		isOpen: true,
		submit: (text) => (tasks.get(text) ?? (() => askWhatToDo(context, text)))(),
	});
}
