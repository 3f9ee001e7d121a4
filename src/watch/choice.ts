import type {Session} from '../session/session.ts';
import * as z from 'zod';
import {agentIdOf, agentTitles, isOtherAgent, type AgentName, agentNames} from '../core/agent-names.ts';
import {isOffline} from '../core/arm.ts';
import {hashOf} from '../core/hash.ts';
import {UserError} from '../core/problem.ts';
import {settingsSchema, type Settings} from '../core/settings.ts';
import {count} from '../core/text.ts';
import {hookParts, hookNames} from '../project/hooks/find-hook.ts';
import type {Project} from '../project/project.ts';
import {agentItems} from '../project/trust/agent-items.ts';
import {modelFor} from '../session/agents.ts';
import {armOf} from './arms.ts';
import type {WatchLoop} from './loop.ts';
import {runCases} from './run-menu.ts';
import {cancelRun, warmUp} from './runs.ts';
import type {WatchState} from './state.ts';
import {showVariant} from './variants.ts';

type Change = Partial<WatchState['choice']>;

function describe({agent, hook, model, turns = 1}: Change, {project}: WatchState): string {
	if (agent !== undefined) {
		const unread = isOtherAgent(agent) && project.problems.some(({id}) => id === 'agents-folder');
		return `The agent is now ${agentTitles[agent]}.${unread ? ` To include the skills in .agents/skills, start with --agent ${agent}.` : ''}`;
	}
	if (hook !== undefined) return `The hook is now ${hook}.`;
	return model === undefined ? `Every shot now has ${count(turns, 'turn')}.` : `The model is now ${model}.`;
}

/** Measures with another agent, hook, model or number of turns from now on. Each has its own stored shots. */
export async function changeChoice(loop: WatchLoop, change: Change): Promise<void> {
	const {session, state} = loop;
	if (change.model !== undefined) session.requireUsable(change.model, {...state.live, ...change});
	const live = armOf(loop, 'live', state.live.snapshot, change);
	cancelRun(loop);
	const baseline = armOf(loop, 'baseline', live.snapshot, change);
	loop.dispatch({type: 'choiceChanged', choice: change, arms: {live, shown: live, showsPast: false, baseline}});
	const kept = {
		agent: agentNames.find((name) => agentIdOf(name) === live.agent),
		model: loop.state.choice.model,
		hook: loop.state.choice.hook,
		turns: live.turns,
	};
	session.store.saved.set(choiceKey, {over: givenKey(session.settings), choice: kept});
	// An older variant may not have this hook.
	loop.attempt(() => loop.set({baseline: armOf(loop, 'baseline', state.baseline.snapshot)}));
	loop.attempt(() => showVariant(loop, state.shown.snapshot.id));
	loop.tell(describe(change, state), 'info', {keys: isOffline(live) ? undefined : 'Press r to measure it.'});
	const {shown} = loop.state;
	await session.probes.runAll([shown, loop.state.baseline]);
	if (isOffline(shown) && loop.state.shown === shown) await runCases(loop, false);
	else warmUp(loop);
}

/** Opens an agent, and returns the choice that suits it. Only Claude Code has hooks and turns. */
export async function choiceOfAgent(loop: WatchLoop, name: AgentName): Promise<Required<Change>> {
	const {session, state} = loop;
	const [agent, {settings}] = [agentIdOf(name), session];
	if (settings.endpoint !== undefined) throw new UserError('With --endpoint, no agent takes the shots.');
	loop.trust.require(() => agentItems(session.root, name));
	if (!session.agents.has(agent)) loop.tell(`Starting ${agentTitles[agent]}…`);
	await session.addAgent(agent);
	const {live, choice} = state;
	if (agent === live.agent) return {...choice, agent, turns: live.turns};
	const model = isOffline(live) ? live.model : modelFor(name, settings);
	return name === 'claude'
		? {agent, model, hook: settings.hook, turns: settings.turns}
		: {agent, model, hook: 'none', turns: 1};
}

const choiceKey = 'workbench setup';
const keptSchema = settingsSchema.pick({agent: true, model: true, hook: true, turns: true});

/** What was last chosen in the Setup menu. It does not hold once a flag or skillwatch.yaml makes another choice. */
export function keptChoice({store, settings}: Session, {snapshot}: Project): z.infer<typeof keptSchema> | undefined {
	const {data} = z.object({over: z.string(), choice: keptSchema}).safeParse(store.saved.get(choiceKey));
	const isKnown = data && hookParts(data.choice.hook).every((name) => hookNames(snapshot).includes(name));
	return isKnown && data.over === givenKey(settings) ? data.choice : undefined;
}

function givenKey({agent, model, modelChosen, hook, turns, endpoint, user}: Settings): string {
	return hashOf(agent, model, modelChosen, hook, turns, endpoint, user);
}
