import {measurementJson} from '../app/json/measurement.ts';
import type {RunReport} from '../app/json/schemas.ts';
import type {Measurement} from '../app/measurement.ts';
import {sentenceOf} from './comparison-words.ts';
import {plainText} from './text/print.ts';
import {withBranchNames} from './title.ts';

/** The JSON of `compare`, with the sentence that its reports lead with. */
export function comparisonJson(measurement: Measurement): RunReport {
	return {...measurementJson(measurement), sentence: plainText(sentenceOf(withBranchNames(measurement)))};
}
