import {agentTitles} from '../core/agent-names.ts';
import {inputIn, type Arm} from '../core/arm.ts';
import {type Case, concernedSkills, isHeld, isPositive, mentionsFile, wantedSkills} from '../core/case.ts';
import type {Listing} from '../core/listing.ts';
import {unique} from '../core/lists.ts';
import {type NameIndex, nameList} from '../core/names.ts';
import {isHiddenByPaths} from '../project/skills/skill-file.ts';
import {forRecordedNames} from '../project/cases/skill-names.ts';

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
