import type {Case} from '../../core/case.ts';
import {failingNewCases, sentenceOf} from '../../report/comparison-words.ts';
import {withBranchNames} from '../../report/terminal/heading.ts';
import {plainText} from '../../report/text/print.ts';
import {measurementJson} from '../../session/json/measurement.ts';
import type {RunReport} from '../../session/json/schemas.ts';
import type {Measurement} from '../../session/measurement.ts';

function caseChangesJson(measurement: Measurement): RunReport['caseChanges'] {
	if (!measurement.caseChanges) return undefined;
	const {removed, excluded, relabelled, added} = measurement.caseChanges;
	const idsOf = (cases: readonly Case[]): string[] => cases.map(({id}) => id);
	return {
		removed: idsOf(removed),
		excluded: idsOf(excluded),
		relabelled: relabelled.map(({item}) => item.id),
		added: idsOf(added),
		failingNew: idsOf(failingNewCases(measurement)),
	};
}

/** The JSON of `compare`, with the sentence that its reports lead with. */
export function comparisonJson(measurement: Measurement): RunReport {
	return {
		...measurementJson(measurement),
		sentence: plainText(sentenceOf(withBranchNames(measurement))),
		caseChanges: caseChangesJson(measurement),
	};
}
