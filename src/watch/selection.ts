import type {Case} from '../core/case.ts';
import {bySkill} from '../stats/rates.ts';
import type {WatchState} from './state.ts';

/** What the user has selected, or else narrowed the list to, if anything. */
export function chosenCases({cases, selection, narrowings}: WatchState): readonly Case[] | undefined {
	const ids = selection.size > 0 ? selection : narrowings.at(-1)?.ids;
	return ids && cases.filter(({id}) => ids.has(id));
}

/** Whether the cases of the next run were picked one by one, or for their results. A whole skill is chosen for what it is. */
export function isChosenByResults({cases, selection, narrowings}: WatchState): boolean {
	if (selection.size === 0) return narrowings.some(({byResults}) => byResults);
	const whole = bySkill(cases.map((item) => ({item})))
		.map(([, rows]) => rows.map(({item}) => item.id))
		.filter((ids) => ids.every((id) => selection.has(id)));
	return new Set(whole.flat()).size < selection.size;
}

export function isNarrowed({narrowings, selection}: WatchState): boolean {
	return narrowings.length > 0 || selection.size > 0;
}
