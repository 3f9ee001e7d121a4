import {wantedSkills, type Case} from '../../core/case.ts';
import {aboutTokens, turnsOf, type History} from '../../core/history.ts';
import {tally} from '../../core/lists.ts';
import {bareName, nameList} from '../../core/names.ts';
import type {Outcome} from '../../core/shot.ts';
import {count} from '../../core/text.ts';
import {notShownFor, notShownText} from '../../diagnose/not-shown.ts';
import type {Observed} from '../../engine/results.ts';
import {labelText} from '../../project/cases/labels/words.ts';
import {skillFilesRead, type CaseResult, type ClassifiedShot} from '../../stats/rates.ts';
import {styled, type Line} from './line.ts';

// How a case is named and explained, in every report and page.

/** What a shot did, for a reader who does not know the outcomes' names. */
export const outcomeWords: Readonly<Record<Outcome, string>> = {
	pass: 'passed',
	error: 'error, so nothing was measured',
	'false-fire': 'called a skill that must not fire',
	invented: 'called a skill that does not exist',
	'wrong-skill': 'called another skill',
	explored: 'used another tool first',
	asked: 'asked the user a question first',
	missed: 'did not load what was expected',
};

/** It goes before the prompt, whose end may be cut. */
export function guessedMark({guessed}: Case): Line {
	return guessed === undefined ? [] : [styled('warn', '(guessed) ')];
}

/** It tells apart the cases of one prompt. */
export function historyMark({history}: Case): Line {
	return history ? [styled('dim', `(after ${count(turnsOf(history), 'turn')}) `)] : [];
}

export function promptLine(item: Case): Line {
	return [...guessedMark(item), ...historyMark(item), item.prompt];
}

export function expectationText(item: Case): string {
	const [{guessed}, label] = [item, labelText(item)];
	return guessed === undefined ? label : `${label} (guessed${guessed && `: ${guessed}`})`;
}

/** Empty unless the shot opened a SKILL.md without the Skill tool. */
export function directReadText({shot}: ClassifiedShot): string {
	const files = skillFilesRead(shot.steps);
	return files.length > 0 ? `read ${nameList(files, 3)} directly` : '';
}

/** Such as "Loaded testing, but not fixtures". */
function partlyLoadedText({expect, any}: Case, fired: readonly string[]): string {
	const choice = any.length === 0 || any.some((name) => fired.includes(name)) ? [] : [any.join(' or ')];
	return `Loaded ${fired.join(', ')}, but not ${[...expect.filter((name) => !fired.includes(name)), ...choice].join(', ')}`;
}

/** The commonest way in which a case went wrong, in a few words. */
function mainFault({item, shots}: CaseResult): string {
	const faults = shots
		.filter(({outcome}) => outcome !== 'pass')
		.map((one) => {
			const {outcome, skills} = one;
			const called = skills.length > 0 && outcome !== 'error' ? `${outcome}: ${skills.join(', ')}` : outcome;
			const fault = outcome === 'missed' && one.fired.length > 0 ? partlyLoadedText(item, one.fired) : called;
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

/** Such as "3 turns, about 1,200 tokens, from cases/long.jsonl". */
export function historySummary(history: History): string {
	const {tokens, file} = history;
	return [count(turnsOf(history), 'turn'), aboutTokens(tokens), file && `from ${file}`].filter(Boolean).join(', ');
}
