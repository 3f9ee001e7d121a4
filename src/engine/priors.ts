import {isOtherAgent} from '../core/agent-names.ts';
import {isFree, type Arm} from '../core/arm.ts';
import {hashOf} from '../core/hash.ts';
import type {Shot} from '../core/shot.ts';
import type {CostKey} from '../store/cost-history.ts';
import type {Store} from '../store/store.ts';
import type {Observed} from './results.ts';
import {kindKey, type Prior} from './shot-kind.ts';

const wantedSamples = 60;

/** The agent's version is left out, since an update changes no price. */
export function costKeyOf(arm: Arm): CostKey {
	const {billing, gateway} = arm.provider;
	return {kind: hashOf(kindKey(arm)), provider: hashOf(arm.agent, billing, gateway, arm.endpoint)};
}

// An alias moves to a new model with another price. The id that answers may have a date that the request's lacks.
function isByModel({model: answered}: Shot, {model, probe}: Observed): boolean {
	if (!probe || answered === undefined) return true;
	return [model, probe.model].some((id) => id.includes(answered) || answered.includes(id));
}

function hasLaterTurn({steps}: Shot): boolean {
	const firstTool = steps.findIndex(({kind}) => kind === 'tool');
	return firstTool !== -1 && steps.slice(firstTool).some(({kind}) => kind === 'text');
}

// A store without kinds.jsonl has only the shots to tell by. Only an answer's transcript has a trace.
function resembles(shots: readonly Shot[], {arm: {task, turns}, probe}: Observed): boolean {
	if (!probe || shots.some(({model}) => model === undefined)) return false;
	if (task?.kind === 'answer') return shots.every(({transcript}) => Boolean(transcript?.trace));
	if (task) return shots.every(({transcript}) => transcript?.trace === '' && task.isReadable(transcript.lastMessage));
	return shots.every(({transcript}) => !transcript) && shots.some(hasLaterTurn) === turns > 1;
}

/** What the store and the probe say about the cost of an arm's shots. */
export function readPrior({costs}: Store, observed: Observed, isOwn: (shot: Shot) => boolean): Prior {
	const {arm, fingerprint, probe} = observed;
	const {kind, provider} = costKeyOf(arm);
	const shots = costs.latest(
		{
			kind,
			// A dry run may have no credential, and so no provider.
			provider: arm.provider.billing === 'none' ? undefined : provider,
			fingerprint,
			accepts: (shot) =>
				shot.historyTokens === undefined &&
				isByModel(shot, observed) &&
				(arm.provider.isUnpriced === true || isFree(arm) === (shot.costUsd === 0)),
			resembles: (stored) => !isOtherAgent(arm.agent) && resembles(stored, observed),
		},
		wantedSamples,
	);
	return {
		price: probe?.price,
		samples: shots.map((shot) => ({
			costUsd: shot.costUsd,
			latencyMs: shot.latencyMs,
			answered: shot.end === 'answered' || shot.end === 'cut',
			inputTokens: shot.inputTokens,
			at: shot.at,
			isOwn: isOwn(shot),
		})),
	};
}
