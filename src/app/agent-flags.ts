import * as z from 'zod';
import {agentNames, type AgentName} from '../core/agent-names.ts';
import {offlineModel} from '../core/arm.ts';
import {commaList, unique} from '../core/lists.ts';
import {names} from '../core/parse-flags.ts';
import {agentRule, defaultModelOf, type Settings} from '../core/settings.ts';

/** The value of `--agents`. */
export const agentList = names
	.transform((values) => unique(commaList(...values)))
	.pipe(z.array(z.enum(agentNames, agentRule)));

/** A model that was chosen for one agent means nothing to another. `isForAll` is set when a flag names it for several. */
export function modelFor(agent: AgentName, settings: Pick<Settings, 'agent' | 'model'>, isForAll = false): string {
	const fits = isForAll || agent === settings.agent || settings.model === offlineModel;
	return fits ? settings.model : defaultModelOf(agent);
}
