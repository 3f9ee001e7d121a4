// How a case is named and explained, in every report and page.
import {isPositive, wantedSkills, type Case} from '../../core/case.ts';
import {tally} from '../../core/lists.ts';
import {bareName, nameList} from '../../core/names.ts';
import {notShownFor, notShownText} from '../../diagnose/not-shown.ts';
import type {Observed} from '../../engine/results.ts';
import {skillFilesRead} from '../../stats/direct-reads.ts';
import type {CaseResult, ClassifiedShot} from '../../stats/rates.ts';
import {toned, type Line} from './line.ts';

/** It goes before the prompt, whose end may be cut. */
export function guessedMark({guessed}: Case): Line {
	return guessed === undefined ? [] : [toned('warn', '(guessed) ')];
}

export function promptLine(item: Case): Line {
	return [...guessedMark(item), item.prompt];
}

export function expectationText(item: Case): string {
	const {expect, any, forbid, guessed} = item;
	const parts = [expect.length > 0 && expect.join(' and '), any.length > 0 && `any of ${any.join(', ')}`];
	const never =
		forbid.length > 3 && !isPositive(item)
			? "none of the project's skills"
			: forbid.length > 0 && `not ${forbid.join(', ')}`;
	const label = [...parts, never].filter(Boolean).join('; ');
	return guessed === undefined ? label : `${label} (guessed${guessed && `: ${guessed}`})`;
}

/** Empty unless the shot opened a SKILL.md without the Skill tool. */
export function directReadText({shot}: ClassifiedShot): string {
	const files = skillFilesRead(shot.steps);
	return files.length > 0 ? `read ${nameList(files, 3)} directly` : '';
}

/** The commonest way in which a case went wrong, in a few words. */
function mainFault({shots}: CaseResult): string {
	const faults = shots
		.filter(({outcome}) => outcome !== 'pass')
		.map((one) => {
			const {outcome, skills} = one;
			const fault = skills.length > 0 && outcome !== 'error' ? `${outcome}: ${skills.join(', ')}` : outcome;
			return [fault, directReadText(one)].filter(Boolean).join(', ');
		});
	return tally(faults)[0]?.[0] ?? '';
}

/** Why the model did not get the descriptions that the case wants. A skill is named only where there is a choice. */
export function causesText(observed: Observed, result: CaseResult): string {
	const isSeveral = wantedSkills(result.item).length > 1;
	return notShownFor(observed, result)
		.map((found) => `${isSeveral ? `${found.skill} ` : ''}${notShownText(found)}`)
		.join('; ');
}

/** Such as "missed (name only: listing over budget)". */
export function faultText(observed: Observed, result: CaseResult): string {
	const [fault, found] = [mainFault(result), notShownFor(observed, result)];
	if (found.length === 0) return fault;
	if (result.shots.every(({skills}) => skills.length === 0)) return `${fault} (${causesText(observed, result)})`;
	// After the names that were called, a cause would seem to be theirs.
	return [...found.map((one) => `${bareName(one.skill)} ${notShownText(one)}`), fault].join('; ');
}
