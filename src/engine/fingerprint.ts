import {hashOf} from '../core/hash.ts';
import type {Probe, RunConfig} from '../core/runner.ts';
import type {Snapshot} from '../core/snapshot.ts';

// These keys are stored, so a change to any of them orphans users' results. `identity` is the runner's.

// A task can load a skill's body and read its files, whatever its turn limit.
function taskKey({task, staging}: RunConfig): unknown[] {
	return task ? [task, staging.id] : [];
}

/** Names all that a probe depends on, so that a past variant's results can be found without a new one. */
export function probeKeyOf(identity: string, setup: RunConfig): string {
	return hashOf(identity, setup.staging.id, setup.model, setup.turns, ...taskKey(setup));
}

/** A free guess at the fingerprint, from the files alone. It only decides whether shots may go ahead of the probe. */
export function guessKeyOf(identity: string, {staging, model, turns}: RunConfig, {skills, settings}: Snapshot): string {
	const entries = skills.filter(({hidden}) => !hidden).map(({name, surface}) => [name, surface]);
	return hashOf('guess', identity, entries, settings, staging.hookKey, model, turns > 1 ? staging.id : '');
}

/** All that can change a shot's result, but for its prompt. */
export function fingerprintOf(identity: string, setup: RunConfig, {requestKey}: Probe): string {
	const {staging, turns} = setup;
	return hashOf(requestKey, identity, staging.hookKey, turns, turns > 1 ? staging.id : '', ...taskKey(setup));
}
