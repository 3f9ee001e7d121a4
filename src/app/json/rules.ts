import type {Rules} from '../../project/hooks/rules-file.ts';
import type {Evaluation, Scored} from '../../rules/score.ts';
import type {ReportOf} from './command-schemas.ts';
import {schemaVersion} from './schemas.ts';

export function explainJson({matches, dropped, ...rest}: Evaluation, {file, set}: Rules): ReportOf<'hookExplain'> {
	const withReasons = (scored: Scored): ReportOf<'hookExplain'>['matches'][number] => ({
		...scored,
		reasons: scored.parts.map(({reason}) => reason),
	});
	return {
		schemaVersion,
		matches: matches.map(withReasons),
		dropped: dropped.map(withReasons),
		...rest,
		file,
		threshold: set.threshold,
	};
}
