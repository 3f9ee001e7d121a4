import {agentTitles} from '../core/agent-names.ts';
import {inputIn, type Arm} from '../core/arm.ts';
import {concernedSkills, isHeld, isPositive, mentionsFile, wantedSkills, type Case} from '../core/case.ts';
import type {Listing} from '../core/listing.ts';
import {unique} from '../core/lists.ts';
import {nameList, type NameIndex} from '../core/names.ts';
import type {Shot} from '../core/shot.ts';
import {forRecordedNames} from '../project/cases/skill-names.ts';
import {isHiddenByPaths} from '../project/skills/skill-file.ts';
import {originalOf} from '../store/originals.ts';

/** The skills that the case's history has loaded in this arm, by their listed names. */
export function loadedBefore(arm: Arm, item: Case, lookUp: NameIndex): string[] {
	const named = (name: string): readonly string[] => {
		const found = forRecordedNames(lookUp, arm.snapshot.skills)(name);
		return found.length === 1 ? found : [];
	};
	return unique((inputIn(arm, item).history?.loaded ?? []).flatMap(named));
}

/** Why the arm cannot send this case's history, if it cannot. */
export function whyNoHistory(arm: Arm, item: Case): string | undefined {
	if (arm.provider.takesHistory || !inputIn(arm, item).history) return undefined;
	return arm.agent === 'claude-code'
		? 'it has a history, which needs --sandbox local'
		: `it has a history, which ${arm.endpoint === undefined ? agentTitles[arm.agent] : 'a model at --endpoint'} cannot take`;
}

/** Why a case with a history is not run in this arm. A pass or a miss would then be the history's, and not the skill's. */
export function historySkip(arm: Arm, item: Case, lookUp: NameIndex, listing?: Listing): string | undefined {
	const {history, prompt} = inputIn(arm, item);
	if (!history) return undefined;
	const unsupported = whyNoHistory(arm, item);
	if (unsupported !== undefined || arm.task) return unsupported;

	const loaded = loadedBefore(arm, item, lookUp);
	const about = concernedSkills(item).filter((name) => loaded.includes(name));
	const isDecided = isPositive(item) ? isHeld(item, loaded) : about.length > 0 && about.length === item.forbid.length;
	if (isDecided) return `already loaded: its history has loaded ${nameList(about)}, so no second call is needed`;

	// No file is read again, so a read in the history does not get such a skill listed.
	const hasFiles = history.entries.some(({calls, text}) => calls.length > 0 || mentionsFile(text));
	const byPath = arm.snapshot.skills.find(
		(skill) => wantedSkills(item).includes(skill.name) && isHiddenByPaths(skill, listing),
	);
	return byPath && hasFiles && !mentionsFile(prompt) && !loaded.includes(byPath.name)
		? `${byPath.name} sets "paths", and a file that only the history has read does not get it listed. @-mention the file in the prompt`
		: undefined;
}

/** What a stored shot must agree with, beyond its fingerprint. */
export type Conditions = {
	/** When the oldest shot that counts may have been taken. */
	readonly since: number;
	/** The id that answers now. */
	readonly served?: string;
	/** See `ExpectedRequest.key`. */
	readonly request?: string;
	readonly decideAfterMs: number;
	readonly cutsByLength: boolean;
	/** Whether shots from before verification existed can be relied on. */
	readonly trustsUnchecked: boolean;
};

// Old shots do not record their limit, but their answer had run for at least that long.
function cutLimit({cutAfterMs, latencyMs, steps}: Shot): number {
	return cutAfterMs ?? latencyMs - (steps.findLast(({kind}) => kind === 'text')?.atMs ?? 0);
}

/** Whether a stored shot says what a new one would measure. */
export function isCurrent(shot: Shot, conditions: Conditions): boolean {
	const {since, served, request, decideAfterMs, cutsByLength, trustsUnchecked} = conditions;
	const agrees = (stored: string | undefined, now: string | undefined): boolean =>
		stored === undefined || now === undefined || stored === now;
	return (
		shot.at >= since &&
		agrees(shot.model, served) &&
		agrees(shot.request, request) &&
		(shot.end !== 'cut' || (shot.cutAtLength ? cutsByLength : cutLimit(shot) >= decideAfterMs)) &&
		(shot.verified !== undefined || trustsUnchecked) &&
		// Its redacted transcript could get another grade.
		(shot.original === undefined || originalOf(shot) !== undefined)
	);
}
