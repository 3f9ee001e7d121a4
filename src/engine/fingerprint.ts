import {inputIn, type Arm, type Provider} from '../core/arm.ts';
import {mentionsFile, type CaseInput} from '../core/case.ts';
import {hashOf} from '../core/hash.ts';
import {isPlainEcho} from '../core/hook-config.ts';
import type {Probe} from '../core/runner.ts';
import type {StagedFile, Staging} from '../core/staging.ts';
import {readFrontmatter} from '../project/skills/frontmatter.ts';
import {isListed} from '../project/skills/skill-file.ts';

// What a script reads cannot be told from its text, so it is taken to read every file in the copy.
/** Whether a hook runs code of the user's own. What the unedited presets read is in the `hookKey`. */
export function hooksReadFiles({stateless, hooks}: Staging): boolean {
	return !stateless && hooks.some(({handler}) => !isPlainEcho(handler.command ?? ''));
}

function withoutDescription(file: StagedFile): string {
	const {fields, body} = readFrontmatter(file.read().toString());
	return hashOf({...fields, description: '', when_to_use: ''}, body);
}

/** Whether such a hook can read a difference other than a description, whose effect is taken to stay near its skill. */
export function hookInputsDiffer(before: Staging, after: Staging): boolean {
	if (!hooksReadFiles(before) && !hooksReadFiles(after)) return false;
	const olds = new Map(before.files.map((file) => [file.path, file]));
	const isAlike = (file: StagedFile): boolean => {
		const old = olds.get(file.path);
		if (old?.executable !== file.executable) return false;
		return (
			old.hash === file.hash || (file.path.endsWith('.md') && withoutDescription(old) === withoutDescription(file))
		);
	};
	return before.files.length !== after.files.length || !after.files.every(isAlike);
}

// These keys are stored, so a change to any of them loses users' results.

// A task can load a skill's body and read its files, whatever its turn limit.
function taskKey({task, staging}: Arm): unknown[] {
	return task ? [task, staging.id] : [];
}

/** It is the same for all versions of the agent that may share shots. Their requests then decide whether they do. */
export function storedIdentity({identity, storedAs}: Provider): string {
	return storedAs ?? identity;
}

/** Names what the user chose for an arm, apart from the session and the context, to find its earlier shots. */
export function setupKeyOf({snapshot, agent, endpoint, hook, model, turns, task, others}: Arm): string {
	return hashOf(snapshot.id, agent, endpoint, hook, model, turns, task !== undefined, ...(others ? [others.id] : []));
}

/** Names all that a probe depends on, so that a past variant's results can be found without a new one. */
export function probeKeyOf(arm: Arm): string {
	return hashOf(arm.provider.identity, arm.staging.id, arm.model, arm.turns, ...taskKey(arm));
}

/** A free guess at the fingerprint, from the files alone. It only decides whether shots may go ahead of the probe. */
export function guessKeyOf({provider, staging, model, turns, others, snapshot: {skills, settings}}: Arm): string {
	const entries = [...skills, ...(others?.skills ?? [])]
		.filter((skill) => isListed(skill))
		.map(({name, surface}) => [name, surface]);
	return hashOf(
		'guess',
		storedIdentity(provider),
		entries,
		settings,
		staging.hookKey,
		model,
		turns > 1 ? staging.id : '',
	);
}

function poolKey(arm: Arm, {requestKey}: Probe, readsFiles: boolean): string {
	const {provider, staging, turns} = arm;
	const files = turns > 1 || readsFiles ? staging.id : '';
	return hashOf(requestKey, storedIdentity(provider), staging.hookKey, turns, files, ...taskKey(arm));
}

/** All that can change a shot's result, except its input. */
export function fingerprintOf(arm: Arm, probe: Probe): string {
	return poolKey(arm, probe, hooksReadFiles(arm.staging));
}

/** As releases had it that did not cover all that a hook can read. */
export function releasedFingerprintOf(arm: Arm, probe: Probe): string {
	return poolKey(arm, probe, false);
}

/** Names the stored shots of one input within a fingerprint. An input with no history keeps its released key. */
export function shotKeyOf(arm: Arm, input: CaseInput): string {
	const {prompt, history, goal} = inputIn(arm, input);
	const attached = arm.staging.mentions?.of(prompt).key;
	// A probe does not show how a version of the agent sends a mentioned file or a history.
	const isUnprobed = arm.provider.storedAs !== undefined && (mentionsFile(prompt) || history !== undefined);
	return hashOf(
		prompt,
		mentionsFile(prompt) ? arm.staging.id : '',
		...(history ? [history.key] : []),
		...(goal ? [goal] : []),
		...(attached ? [attached] : []),
		...(isUnprobed ? [arm.provider.identity] : []),
	);
}

/** As releases without `--session` had it. `stagingId` is what they staged in a clean context. */
export function releasedShotKeyOf(arm: Arm, input: CaseInput, stagingId: () => string): string {
	const {prompt, history} = inputIn(arm, input);
	return hashOf(prompt, mentionsFile(prompt) ? stagingId() : '', ...(history ? [history.key] : []));
}
