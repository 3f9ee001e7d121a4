import {wantedSkills, type Case} from '../core/case.ts';
import {bySkill} from '../stats/rates.ts';
import type {WatchState} from './state.ts';

/** The cases that "failing only" and the text filter leave on screen. */
export function visibleCases({cases, failing, filter}: WatchState): readonly Case[] {
	const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
	const matches = (item: Case): boolean => {
		const text = [item.prompt, item.id, ...item.tags, ...wantedSkills(item)].join(' ').toLowerCase();
		return words.every((word) => text.includes(word));
	};
	return cases.filter((item) => (failing?.has(item.id) ?? true) && (words.length === 0 || matches(item)));
}

/** What the user has narrowed the runs to, if anything. */
export function chosenCases(state: WatchState): readonly Case[] | undefined {
	if (state.selection.size > 0) return state.cases.filter(({id}) => state.selection.has(id));
	return state.failing || state.filter.trim() !== '' ? visibleCases(state) : undefined;
}

/** Whether the cases of the next run were picked one by one, or for failing. A whole skill is chosen for what it is. */
export function isChosenByResults({cases, selection, failing}: WatchState): boolean {
	if (selection.size === 0) return failing !== undefined;
	const whole = bySkill(cases.map((item) => ({item})))
		.map(([, rows]) => rows.map(({item}) => item.id))
		.filter((ids) => ids.every((id) => selection.has(id)));
	return new Set(whole.flat()).size < selection.size;
}

export function isNarrowed({filter, failing, selection}: WatchState): boolean {
	return filter !== '' || failing !== undefined || selection.size > 0;
}
