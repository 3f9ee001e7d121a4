import {wantedSkills} from '../core/case.ts';
import {searchWords} from '../core/text.ts';
import {takerOf} from '../stats/compare.ts';
import {isFailing} from '../stats/rates.ts';
import type {WatchLoop} from './loop.ts';
import {latestResult, viewOf, type CaseRow} from './selectors.ts';
import type {Narrowing} from './state.ts';

const resultWords = new Set(['lost', 'won']);

function idsOf(rows: readonly CaseRow[]): Set<string> {
	return new Set(rows.map(({item}) => item.id));
}

function without({state}: WatchLoop, kind: Narrowing['kind']): readonly Narrowing[] {
	const place = state.narrowings.findIndex((narrowing) => narrowing.kind === kind);
	return place === -1 ? state.narrowings : state.narrowings.slice(0, place);
}

/** Switches "failing only" on or off. A case with errors counts as failing. */
export function toggleFailing(loop: WatchLoop, among = viewOf(loop).all): void {
	const others = without(loop, 'failing');
	if (others !== loop.state.narrowings) return loop.dispatch({type: 'narrowed', narrowings: others});
	const failing = among.filter((row) => {
		const result = latestResult(row);
		return isFailing(result, loop.session.settings.threshold) || result.shots.length > result.measured;
	});
	if (failing.length === 0) return loop.tell('No case in this list is failing.');
	const narrowing: Narrowing = {kind: 'failing', label: 'failing', ids: idsOf(failing), byResults: true};
	return loop.dispatch({type: 'narrowed', narrowings: [...others, narrowing]});
}

function textOf({item}: CaseRow): string {
	const guess = item.guessed === undefined ? [] : ['guessed'];
	return [item.prompt, item.id, ...item.tags, ...wantedSkills(item), ...guess].join(' ').toLowerCase();
}

export function endSearch(loop: WatchLoop): void {
	loop.dispatch({type: 'narrowed', narrowings: without(loop, 'search')});
}

/** Keeps the cases that have every word. "lost" and "won" ask for the result, and not for a prompt with that word. */
export function searchCases(loop: WatchLoop, among: readonly CaseRow[], text: string): void {
	const words = searchWords(text);
	if (words.length === 0) return endSearch(loop);
	const hasInText = (row: CaseRow): boolean => words.every((word) => textOf(row).includes(word));
	const found = among.filter((row) => {
		const own = `${textOf(row)} ${takerOf(latestResult(row))?.toLowerCase() ?? ''}`;
		return words.every((word) => (resultWords.has(word) ? row.move?.change === word : own.includes(word)));
	});
	const byResults = words.some((word) => resultWords.has(word)) || !found.every(hasInText);
	const narrowing: Narrowing = {kind: 'search', label: `/${text}`, ids: idsOf(found), byResults};
	return loop.dispatch({type: 'narrowed', narrowings: [...without(loop, 'search'), narrowing]});
}
