import * as z from 'zod';
import {agentIdOf, agentNameOf, agentNames, agentTitles, isOtherAgent} from '../../core/agent-names.ts';
import {offlineModel, ownModel} from '../../core/arm.ts';
import {commaList} from '../../core/lists.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {findOnPath} from '../../platform/find-executable.ts';
import {hookNames} from '../../project/hooks/find-hook.ts';
import {rulesOf} from '../../project/hooks/rules-file.ts';
import {percent} from '../../report/text/figures.ts';
import {agentList, modelFor} from '../../session/agents.ts';
import {baselineChoices, chooseBaseline} from '../../watch/baseline.ts';
import {changeChoice, choiceOfAgent} from '../../watch/choice.ts';
import {listSkills} from '../../watch/lists.ts';
import {repeatOnOwnModel, runGrid} from '../../watch/side-runs.ts';
import type {Option} from '../input/text-input.ts';
import {listedCases, type KeyContext} from './context.ts';
import {chooseSkill} from './move.ts';

const hookDetails: Readonly<Record<string, string>> = {
	project: "the project's current hooks",
	none: 'no hooks',
};

function marked(options: readonly Option[], current: string): Option[] {
	return options.map((option) => (option.value === current ? {...option, detail: 'in use'} : option));
}

export function pickSkill(context: KeyContext): void {
	const {screen} = context;
	const {view} = screen;
	const options = listSkills(view, 'name', '').map(({name, summary}) => ({
		value: name,
		label: view.nameOf(name),
		detail: summary.rate === null ? '' : percent(summary.rate),
	}));
	const submit = (name: string): void => {
		screen.open('main');
		screen.set({pane: 'skills', skillSearch: ''});
		chooseSkill(context, name);
	};
	screen.ask({label: 'Go to skill', options, submit});
}

export function pickBaseline({loop, screen}: KeyContext): void {
	const options = marked(baselineChoices(loop), loop.state.baseline.variant);
	screen.ask({
		label: 'Baseline: a git ref or a variant',
		options,
		isOpen: true,
		submit: (text) => chooseBaseline(loop, text),
	});
}

export function pickHook({loop, screen}: KeyContext): void {
	const {live, choice} = loop.state;
	const options = marked(
		hookNames(live.snapshot).map((value) => ({value, detail: hookDetails[value]})),
		choice.hook,
	);
	screen.ask({label: 'Hook', options, isOpen: true, submit: (hook) => changeChoice(loop, {hook})});
}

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

export function pickModel(context: KeyContext): void {
	const {loop, screen} = context;
	const options = marked(modelOptions(context), loop.state.choice.model);
	screen.ask({label: 'Model', options, isOpen: true, submit: (model) => changeChoice(loop, {model})});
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

export function compareModels(context: KeyContext): void {
	const {model} = context.loop.state.choice;
	context.screen.ask({
		label: `Take shots to compare ${model} with`,
		options: modelOptions(context).filter(({value}) => value !== model),
		isOpen: true,
		submit: (text) =>
			showGrid(
				context,
				commaList(model, text).map((name) => ({model: name})),
			),
	});
}

function agentOptions(): Option[] {
	return agentNames.map((value) => {
		const isFound = value === 'claude' || findOnPath(value).length > 0;
		return {value, detail: `${agentTitles[agentIdOf(value)]}${isFound ? '' : ', not installed'}`};
	});
}

export function pickAgent({loop, screen}: KeyContext): void {
	const submit = async (name: string): Promise<void> => {
		const agent = agentNames.find((known) => known === name);
		if (agent) await changeChoice(loop, await choiceOfAgent(loop, agent));
	};
	screen.ask({label: 'Agent', options: marked(agentOptions(), agentNameOf(loop.state.live.agent)), submit});
}

export function compareAgents(context: KeyContext): void {
	const {loop, screen} = context;
	const current = agentNameOf(loop.state.live.agent);
	const submit = async (text: string): Promise<void> => {
		const {agents} = parseFlags(z.object({agents: agentList}), {agents: [current, text]});
		const choices = await Promise.all(agents.map((agent) => choiceOfAgent(loop, agent)));
		loop.set({notice: undefined});
		await showGrid(context, choices);
	};
	const options = agentOptions().filter(({value}) => value !== current);
	screen.ask({label: `Take shots to compare ${current} with`, options, isOpen: true, submit});
}

export function compareHooks(context: KeyContext): void {
	const {live} = context.loop.state;
	const hasRules = rulesOf(live.snapshot, context.loop.session.root) !== undefined;
	const names = hookNames(live.snapshot).filter((name) => name !== 'project' && (name !== 'rules' || hasRules));
	const submit = (text: string): Promise<void> =>
		showGrid(
			context,
			commaList(text).map((hook) => ({hook})),
		);
	context.screen.ask({label: 'Compare hooks, the baseline first', submit}, names.join(','));
}
