import {inputIn, type Arm} from '../core/arm.ts';
import {mentionsFile, type CaseInput} from '../core/case.ts';
import {hashOf} from '../core/hash.ts';
import type {Probe} from '../core/runner.ts';
import {isListed} from '../project/skills/skill-file.ts';

// These keys are stored, so a change to any of them loses users' results.

// A task can load a skill's body and read its files, whatever its turn limit.
function taskKey({task, staging}: Arm): unknown[] {
	return task ? [task, staging.id] : [];
}

/** Names all that a probe depends on, so that a past variant's results can be found without a new one. */
export function probeKeyOf(arm: Arm): string {
	return hashOf(arm.provider.identity, arm.staging.id, arm.model, arm.turns, ...taskKey(arm));
}

/** A free guess at the fingerprint, from the files alone. It only decides whether shots may go ahead of the probe. */
export function guessKeyOf({provider, staging, model, turns, snapshot: {skills, settings}}: Arm): string {
	const entries = skills.filter((skill) => isListed(skill)).map(({name, surface}) => [name, surface]);
	return hashOf('guess', provider.identity, entries, settings, staging.hookKey, model, turns > 1 ? staging.id : '');
}

/** All that can change a shot's result, except its input. */
export function fingerprintOf(arm: Arm, {requestKey}: Probe): string {
	const {provider, staging, turns} = arm;
	return hashOf(requestKey, provider.identity, staging.hookKey, turns, turns > 1 ? staging.id : '', ...taskKey(arm));
}

/** Names the stored shots of one input within a fingerprint. An input with no history keeps its released key. */
export function shotKeyOf(arm: Arm, input: CaseInput): string {
	const {prompt, history, goal} = inputIn(arm, input);
	return hashOf(
		prompt,
		mentionsFile(prompt) ? arm.staging.id : '',
		...(history ? [history.key] : []),
		...(goal ? [goal] : []),
	);
}
