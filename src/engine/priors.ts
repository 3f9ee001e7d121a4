import {isFree, type Arm} from '../core/arm.ts';
import {hashOf} from '../core/hash.ts';
import type {Shot} from '../core/shot.ts';
import type {CostKey} from '../store/cost-history.ts';
import type {Store} from '../store/store.ts';
import type {Observed} from './results.ts';
import {kindKey, type Prior} from './shot-kind.ts';
import type {ShotLog} from './shot-log.ts';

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

/** What the store and the probe say about the cost of an arm's shots. */
export function readPrior({costs}: Store, observed: Observed, log: ShotLog): Prior {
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
			isOwn: log.isOwn(shot),
		})),
	};
}
