import {groupBy} from '../../core/lists.ts';
import {didYouMean, type Problem} from '../../core/problem.ts';
import {clip} from '../../core/text.ts';
import {qualifiedId} from './case-ids.ts';
import type {CaseFile, Correction} from './written-case.ts';

type Identified = {readonly id: string; readonly writtenId: string; readonly file: string};

export type PlacedCorrection = Correction & {readonly file: string};

// Each suggestion compares the id with those of all cases.
const maxSuggestions = 50;

/**
 * The correction of each case, by its id. An id with its file's name in front always works, since which ids get one
 * depends on the files that are read.
 */
export function matchCorrections(
	files: readonly CaseFile[],
	cases: readonly Identified[],
	problems: Problem[],
): Map<string, PlacedCorrection> {
	const all = files.flatMap(({file, named, corrections = []}) => corrections.map((one) => ({...one, file, named})));
	const matched = new Map<string, PlacedCorrection>();
	if (all.length === 0) return matched;
	const ids = cases.map(({id}) => id);
	const byId = groupBy(cases, ({id}) => [id]);
	const byQualifiedId = groupBy(cases, ({file, writtenId}) => [qualifiedId(file, writtenId)]);
	const byWrittenId = groupBy(cases, ({writtenId}) => [writtenId]);
	let unused = 0;
	for (const {named, ...correction} of all) {
		const {id, file, line} = correction;
		const [found] = byId.get(id) ?? byQualifiedId.get(id) ?? [];
		if (found) {
			matched.set(found.id, correction);
			continue;
		}
		const sharing = byWrittenId.get(id)?.map((item) => `"${item.id}"`);
		const advice = sharing
			? ` Several files use it, so write ${sharing.slice(0, 3).join(' or ')}.`
			: unused++ < maxSuggestions
				? didYouMean(id, ids)
				: '';
		problems.push({
			id: 'unused-correction',
			// With --cases, it may be for a file that was not read.
			severity: named && !sharing ? 'note' : 'warning',
			file,
			line,
			message: `no case${named ? ' given with --cases' : ''} has the id "${clip(id, 200)}".${advice}`,
		});
	}
	return matched;
}
