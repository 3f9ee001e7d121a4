import {wantedSkills, type Case} from '../core/case.ts';
import {isFailing} from '../stats/rates.ts';
import type {Bench} from './state.ts';

/** The cases that "failing only" and the text filter leave on screen. */
export function visibleCases({cases, failing, filter}: Bench): readonly Case[] {
	const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
	const matches = (item: Case): boolean => {
		const text = [item.prompt, item.id, ...item.tags, ...wantedSkills(item)].join(' ').toLowerCase();
		return words.every((word) => text.includes(word));
	};
	return cases.filter((item) => (failing?.has(item.id) ?? true) && (words.length === 0 || matches(item)));
}

/** What the user has narrowed the runs to, if anything. */
export function chosenCases(bench: Bench): readonly Case[] | undefined {
	if (bench.selection.size > 0) return bench.cases.filter(({id}) => bench.selection.has(id));
	return bench.failing || bench.filter.trim() !== '' ? visibleCases(bench) : undefined;
}

function noteLook(bench: Bench): void {
	bench.lookedAt = [...new Set([...bench.lookedAt, bench.shown.arm, bench.baseline.arm])];
}

/** Selects the cases, or unselects them if all are selected already. */
export function toggleSelected(bench: Bench, cases: readonly Case[]): void {
	const all = cases.every(({id}) => bench.selection.has(id));
	for (const {id} of cases) bench.selection[all ? 'delete' : 'add'](id);
	noteLook(bench);
}

export function toggleFailing(bench: Bench): void {
	if (bench.failing) {
		bench.failing = undefined;
		return;
	}
	const ids = bench.cases.flatMap((item) => {
		const result = bench.staleFor(item)?.result ?? bench.shown.arm.result(item);
		return isFailing(result, bench.settings.threshold) || result.shots.length > result.measured ? [item.id] : [];
	});
	if (ids.length === 0) {
		bench.tell('No case is failing.');
		return;
	}
	bench.failing = new Set(ids);
	noteLook(bench);
}

/** Undoes one narrowing at a time. Returns whether there was any. */
export function widen(bench: Bench): boolean {
	if (bench.filter !== '') bench.filter = '';
	else if (bench.failing) bench.failing = undefined;
	else if (bench.selection.size > 0) bench.selection.clear();
	else return false;
	return true;
}
