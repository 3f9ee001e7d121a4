import type {Measurement} from '../app/measurement.ts';
import type {Selection, SelectionReason} from '../app/select-changed.ts';
import {isPositive, wantedSkills, type Case} from '../core/case.ts';
import {groupBy, unique} from '../core/lists.ts';
import {nameList} from '../core/names.ts';
import {count} from '../core/text.ts';
import type {SkillChange} from '../engine/arm-difference.ts';
import {caseChangeTexts} from './case-change-words.ts';

const sharedWords: Record<NonNullable<Selection['shared']>, string> = {
	hooks: 'the hooks, or files that they may read, differ',
	request: 'a part of every request differs',
	files: 'files outside the skills differ, and a later turn can read them',
	unknown: 'a listing could not be read',
};

const changeWords: Record<SkillChange['change'], string> = {
	edited: 'edited',
	added: 'added',
	removed: 'removed',
	renamed: 'renamed',
	listing: 'listed differently',
	install: 'usable in only one variant',
	body: 'files edited',
};

const rivalWords = {confusion: 'confused in stored shots', wording: 'similar wording'} as const;

/** Such as "ads and seo (edited), tea (added)". */
function namesBy<T extends {readonly skill: string}>(rows: readonly T[], labelOf: (row: T) => string): string {
	const groups = [...groupBy(rows, (row) => [labelOf(row)])];
	return groups.map(([label, own]) => `${nameList(own.map(({skill}) => skill))} (${label})`).join(', ');
}

function leftOutText(cases: readonly Case[]): string {
	const positives = cases.filter(isPositive);
	const skills = unique(positives.flatMap(wantedSkills));
	const parts = [
		positives.length > 0 &&
			`${count(positives.length, 'case')} of ${count(skills.length, 'skill')} (${nameList(skills, 5)})`,
		positives.length < cases.length && count(cases.length - positives.length, 'negative'),
	];
	return parts.filter(Boolean).join(' and ');
}

function selectedText({selected, skills, rivals, leftOut}: Selection): string {
	const part = (wanted: SelectionReason, words: string): string[] => {
		const amount = selected.filter(({reason}) => reason === wanted).length;
		return amount > 0 ? [`${count(amount, 'case')} ${words}`] : [];
	};
	const parts = [
		...part('own', `of the changed ${skills.length === 1 ? 'skill' : 'skills'}`),
		...part('rival', `of the ${rivals.length === 1 ? 'rival' : 'rivals'} ${namesBy(rivals, ({by}) => rivalWords[by])}`),
		...part('forbids', 'on which a changed skill must not fire'),
		...part('similar', 'with a similar prompt'),
		...part('written', 'that the baseline does not have'),
	];
	const share = `${selected.length} of ${count(selected.length + leftOut.length, 'case')}`;
	return `Changed: ${namesBy(skills, ({change}) => changeWords[change])}. --changed selected ${share}${parts.length > 0 ? `: ${parts.join('; ')}` : ''}.`;
}

function choiceTexts({selection, unmeasured}: Measurement): string[] {
	if (unmeasured) {
		const rest = unmeasured.length > 0 ? [`Left out: ${leftOutText(unmeasured)}.`] : [];
		return ['No shot could change this result, so none was sent. List the skill again, or remove its cases.', ...rest];
	}
	if (!selection) return [];
	const {shared, differs, leftOut} = selection;
	if (shared) return [`--changed selected every case: ${sharedWords[shared]}.`];
	return [
		...(differs ? [selectedText(selection)] : []),
		...(leftOut.length > 0 ? [`Left out: ${leftOutText(leftOut)}.`] : []),
	];
}

/** What the branch did to the cases, which of them were measured, and which were left out. */
export function selectionTexts(measurement: Measurement): string[] {
	return [...caseChangeTexts(measurement), ...choiceTexts(measurement)];
}
