import {ageText} from '../core/figures.ts';
import {count} from '../core/text.ts';
import {styled, type Line} from '../report/text/line.ts';
import type {CaseRow} from './selectors.ts';

/** Says how many of the rows show an earlier result, and how old the oldest is. */
export function earlierLines(rows: readonly CaseRow[]): Line[] {
	const times = rows.flatMap(({stale}) => stale?.at ?? []);
	if (times.length === 0) return [];
	const cases = count(times.length, 'case shows an earlier result', 'cases show earlier results');
	return [[styled('dim', `* ${cases}, from ${ageText(Math.min(...times))}. No verdict counts these.`)]];
}
