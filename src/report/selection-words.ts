// What a branch did to the cases, and which of them were measured or left out, in words.
import {isPositive, wantedSkills, type Case} from '../core/case.ts';
import {groupBy, unique} from '../core/lists.ts';
import {nameList} from '../core/names.ts';
import {clip, count, oneLine, present} from '../core/text.ts';
import type {SkillChange} from '../engine/arm-difference.ts';
import type {ScopeReason} from '../engine/scope.ts';
import {diffsAgainstFirst, retestsOf, type Measurement} from '../session/measurement.ts';
import type {Selection} from '../session/select-changed.ts';
import {isFailing} from '../stats/rates.ts';
import {placeOf} from './moved-cases.ts';
import {takingTexts} from './text/result-sentence.ts';
import {expectationText} from './text/words.ts';

const mostNamed = 5;

/** The cases that fail in the last arm, and that the baseline lacks or has no skill for. */
export function failingNewCases(measurement: Measurement): Case[] {
	const added = new Set(measurement.caseChanges?.added.map(({id}) => id));
	return (diffsAgainstFirst(measurement).at(-1) ?? [])
		.filter(
			({item, change, after}) => (change === 'new' || added.has(item.id)) && isFailing(after, measurement.threshold),
		)
		.map(({item}) => item);
}

/** For the headline. Empty when the cases are the baseline's. */
export function caseChangeSentence(measurement: Measurement): string {
	const {removed = [], excluded = [], relabelled = [], added = []} = measurement.caseChanges ?? {};
	const measured = new Set(measurement.arms.at(-1)?.results.flatMap(({item, rate}) => (rate === null ? [] : item.id)));
	const parts = [
		[removed, 'case was removed', 'cases were removed'],
		[excluded, 'case is no longer run', 'cases are no longer run'],
		[relabelled, 'case was relabelled', 'cases were relabelled'],
		[failingNewCases(measurement), 'new case fails', 'new cases fail'],
		[added.filter(({id}) => !measured.has(id)), 'new case was not run', 'new cases were not run'],
	] as const;
	return parts.flatMap(([{length}, one, many]) => (length > 0 ? `${count(length, one, many)}. ` : [])).join('');
}

function describe(item: Case, label = `expects ${expectationText(item)}`): string {
	return `"${clip(oneLine(item.prompt), 80)}" (${label}, ${placeOf(item)})`;
}

/** Names the cases that the headline counts. */
function caseChangeTexts(measurement: Measurement): string[] {
	const {removed = [], excluded = [], relabelled = []} = measurement.caseChanges ?? {};
	const groups = {
		'Removed, or no longer read': removed.map((item) => describe(item)),
		'No longer run': excluded.map((item) => describe(item, item.skip ?? 'a filter leaves it out')),
		'Relabelled, and so never counted as won': relabelled.map(({item, old}) =>
			describe(item, `${expectationText(old)} → ${expectationText(item)}`),
		),
		'New and failing': failingNewCases(measurement).map((item) => describe(item)),
	};
	return Object.entries(groups).flatMap(([title, rows]) => {
		const more = rows.length > mostNamed ? `; and ${rows.length - mostNamed} more` : '';
		return rows.length > 0 ? `${title}: ${rows.slice(0, mostNamed).join('; ')}${more}.` : [];
	});
}

const sharedWords: Record<NonNullable<Selection['shared']>, string> = {
	hooks: 'the hooks, or files that they may read, differ',
	request: 'a part of every request differs',
	files: 'files outside the skills differ, and a later turn can read them',
	unknown: 'a listing could not be read',
};

const changeWords: Partial<Record<SkillChange['change'], string>> = {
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

export function skillsText(skills: readonly string[]): string {
	return `${count(skills.length, 'skill')} (${nameList(skills, 5)})`;
}

function leftOutText(cases: readonly Case[]): string | false {
	const positives = cases.filter(isPositive);
	const parts = present(
		positives.length > 0 &&
			`${count(positives.length, 'case')} of ${skillsText(unique(positives.flatMap(wantedSkills)))}`,
		positives.length < cases.length && count(cases.length - positives.length, 'negative'),
	);
	return cases.length > 0 && `Left out: ${parts.join(' and ')}.`;
}

function selectedText({selected, skills, rivals, leftOut}: Selection): string {
	const reasons: Record<Exclude<ScopeReason, 'all'>, string> = {
		own: `of the changed ${skills.length === 1 ? 'skill' : 'skills'}`,
		rival: `of the ${rivals.length === 1 ? 'rival' : 'rivals'} ${namesBy(rivals, ({by}) => rivalWords[by])}`,
		forbids: 'on which a changed skill must not fire',
		similar: 'with a similar prompt',
		sample: 'of one other skill each',
		further: 'of skills that needed a closer look',
		written: 'that the baseline does not have',
	};
	const parts = Object.entries(reasons).flatMap(([wanted, words]) => {
		const {length} = selected.filter(({reason}) => reason === wanted);
		return length > 0 ? `${count(length, 'case')} ${words}` : [];
	});
	const share = `${selected.length} of ${count(selected.length + leftOut.length, 'case')}`;
	return `Changed: ${namesBy(skills, ({change}) => changeWords[change] ?? change)}. --changed selected ${share}${parts.length > 0 ? `: ${parts.join('; ')}` : ''}.`;
}

function choiceTexts({selection, unmeasured}: Measurement): string[] {
	const decided = 'No shot could change this result, so none was sent. List the skill again, or remove its cases.';
	if (unmeasured) return present(decided, leftOutText(unmeasured));
	if (!selection) return [];
	const {shared, differs, leftOut} = selection;
	if (shared) return [`--changed selected every case: ${sharedWords[shared]}.`];
	return present(differs && selectedText(selection), leftOutText(leftOut));
}

/** What the branch did to the cases, which of them were measured, and which were left out. */
export function selectionTexts(measurement: Measurement): string[] {
	const lost = measurement.retested ? (retestsOf(measurement).at(-1)?.lost ?? []) : [];
	return [...takingTexts(lost), ...caseChangeTexts(measurement), ...choiceTexts(measurement)];
}
