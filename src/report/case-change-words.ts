// What a branch did to the cases, for every report.
import {diffsAgainstFirst, type Measurement} from '../app/measurement.ts';
import type {Case} from '../core/case.ts';
import {clip, count, oneLine} from '../core/text.ts';
import {isFailing} from '../stats/rates.ts';
import {placeOf} from './moved-cases.ts';
import {expectationText} from './text/case-words.ts';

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
export function caseChangeTexts(measurement: Measurement): string[] {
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
		const {length} = rows;
		const more = length > mostNamed ? `; and ${length - mostNamed} more` : '';
		return length > 0 ? `${title}: ${rows.slice(0, mostNamed).join('; ')}${more}.` : [];
	});
}
