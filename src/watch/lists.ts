import {wantedSkills} from '../core/case.ts';
import {groupBy} from '../core/lists.ts';
import {memo} from '../core/memo.ts';
import {searchWords} from '../core/text.ts';
import {takerOf} from '../stats/compare.ts';
import {isFailing} from '../stats/rates.ts';
import type {WatchLoop} from './loop.ts';
import {latestResult, viewOf, type CaseRow, type SkillRow, type WatchView} from './selectors.ts';
import type {Narrowing} from './state.ts';

// Which skills and cases the main screen lists, and in which order.
export type SkillOrder = 'worst' | 'name';

// A rate counts as if the skill also had this many cases at the usual rate, so that one unlucky case cannot put it first.
const prior = {cases: 2, rate: 0.85};

function skillRank(row: SkillRow): number {
	const {cannotLoad, summary, notShown, rows} = row;
	if (cannotLoad) return -2;
	if (summary.rate === null && notShown?.status === 'name-only') return -1;
	// Any other skill with no rate goes after all that have one.
	if (summary.rate === null)
		return summary.errors > 0 ? 2 : notShown && notShown.status !== 'hidden' ? 3 : rows.length > 0 ? 4 : 5;
	const measured = summary.cases;
	const unknown = Math.min(prior.cases, rows.filter(({item}) => !item.skip).length - measured);
	return (summary.rate * measured + prior.rate * unknown) / (measured + unknown);
}

/** The heading above a skill. There is none with one plugin, or where most plugins have one skill. */
export function pluginOf({shown: {snapshot}}: WatchView, {name}: SkillRow): string | undefined {
	const {plugins, skills} = snapshot;
	if (plugins.length < 2 || skills.length < 1.5 * plugins.length) return undefined;
	return name.includes(':') ? name.split(':', 1)[0] : '';
}

/** The name of its plugin counts where there are several. */
function hasWord({shown, nameOf}: WatchView, {name, rows}: SkillRow, word: string): boolean {
	if (word === 'lost' || word === 'won') return rows.some(({move}) => move?.change === word);
	return (shown.snapshot.plugins.length > 1 ? name : nameOf(name)).toLowerCase().includes(word);
}

/** Of two skills with one rate, the one with more shots is more surely as bad. */
export function listSkills(view: WatchView, order: SkillOrder, search: string): SkillRow[] {
	const {skills, nameOf} = view;
	const words = searchWords(search);
	const byName = (a: SkillRow, b: SkillRow): number => {
		const [one, other] = [nameOf(a.name), nameOf(b.name)];
		return Number(one.toLowerCase() > other.toLowerCase()) - Number(one.toLowerCase() < other.toLowerCase());
	};
	const worstFirst = (a: SkillRow, b: SkillRow): number =>
		skillRank(a) - skillRank(b) || b.summary.measured - a.summary.measured;
	const sorted = skills
		.filter((skill) => words.every((word) => hasWord(view, skill, word)))
		.sort((a, b) => (order === 'worst' ? worstFirst(a, b) : 0) || byName(a, b));
	// A plugin's skills stand together, in the place of the first of them.
	return [...groupBy(sorted, (skill) => [pluginOf(view, skill) ?? '']).values()].flat();
}

function caseRank(row: CaseRow): number {
	const {move, pending, pendingInBaseline, item, result} = row;
	if (move) return (move.change === 'lost' ? -5 : -3) + Number(!move.isConfirmed);
	if (pending + pendingInBaseline > 0) return -1;
	if (item.skip) return 4;
	const {rate, shots} = latestResult(row);
	// Results of an earlier variant come after those of this one.
	return rate === null ? (shots.length > 0 ? 0 : 3) : rate + (result.measured > 0 ? 0 : 1.5);
}

/** An edited skill also has the cases that moved, and the others that were run to see whether they would. */
function casesOfSkill({skills, all, editedSkills, comparing}: WatchView, name: string): readonly CaseRow[] {
	const own = skills.find((skill) => skill.name === name)?.rows ?? [];
	if (!comparing || !editedSkills.includes(name)) return own;
	const isNear = ({item, result, pending}: CaseRow): boolean =>
		result.shots.length + pending > 0 && !wantedSkills(item).some((wanted) => editedSkills.includes(wanted));
	return [...new Set([...own, ...all.filter((row) => row.move !== undefined || isNear(row))])];
}

const lists = new WeakMap<WatchView['all'], Map<string | undefined, readonly CaseRow[]>>();

/** The cases of a skill, or of all skills: lost, won, running, and then the worst first. */
export function listCases(view: WatchView, skill: string | undefined): readonly CaseRow[] {
	const ids = view.narrowings.at(-1)?.ids;
	const find = (): readonly CaseRow[] => {
		if (ids) return view.all.filter(({item}) => ids.has(item.id));
		return skill === undefined ? view.all : casesOfSkill(view, skill);
	};
	const known = memo(lists, view.all, () => new Map());
	return memo(known, skill, () => find().toSorted((a, b) => caseRank(a) - caseRank(b)));
}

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
