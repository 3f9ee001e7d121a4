import {wantedSkills} from '../../core/case.ts';
import {unique} from '../../core/lists.ts';
import {nameList} from '../../core/names.ts';
import {count} from '../../core/text.ts';
import {verdictSpan} from '../../report/comparison-words.ts';
import {newCasesText} from '../../report/notes.ts';
import {percent} from '../../report/text/figures.ts';
import {styled, type Line} from '../../report/text/line.ts';
import {resultSentence, resultTone} from '../../report/text/result-sentence.ts';
import type {WatchView} from '../../watch/selectors.ts';

/** It follows a result. Without the cases of every edited skill, "No case changed" would say too much. */
export function missingText({editedSkills, all, nameOf}: WatchView): string {
	const missing = all
		.filter(({item, diff}) => !item.skip && diff?.change === 'open')
		.map(({item}) => wantedSkills(item).filter((name) => editedSkills.includes(name)))
		.filter((names) => names.length > 0);
	if (missing.length === 0) return '';
	return ` Not compared: ${count(missing.length, 'case')} of ${nameList(unique(missing.flat()).map(nameOf), 2)}.`;
}

// The answer to "keep this edit?", as the screen words it.
// While shots run, hits come back sooner than misses, so nothing is called confirmed.
function runningText({retest, settings}: WatchView): string {
	const open = retest?.open ?? [];
	const moved = open.filter(({nextShots}) => nextShots > settings.shots).length;
	const isRetesting = settings.retest !== false && moved > 0 && moved === open.length;
	return isRetesting ? `Retesting ${count(moved, 'case')} whose result changed…` : 'Measuring…';
}

/** Empty when the shown variant is the baseline. */
export function resultLine(view: WatchView): Line {
	const {baseline, shown, retest, comparison, running, all} = view;
	if (baseline.snapshot.id === shown.snapshot.id) return [];
	if (!retest || !comparison) return [styled('dim', 'The model sees no difference.')];
	if (running) return [styled('accent', runningText(view))];
	if (retest.compared + retest.unlisted.length > 0)
		return [styled(resultTone(retest), resultSentence(retest)), styled('warn', missingText(view))];
	if (comparison.shared === 0 && comparison.added.length > 0)
		return [styled('dim', newCasesText(comparison.added.length))];
	// More shots cannot fix a baseline that only gives errors.
	const hasErrors = all.some(({diff, result}) => result.measured > 0 && diff?.before.shots.length);
	if (comparison.shared === 0 && hasErrors)
		return [
			styled('warn', `${baseline.variant} only gives errors. Press b to compare later saves with ${shown.variant}.`),
		];
	return [styled('warn', `Not compared with ${baseline.variant} yet. Press r.`)];
}

/** The test of all compared cases together, which finds a change that moves many of them a little. */
export function overallLine({comparison, running}: WatchView): Line {
	if (!comparison || comparison.shared === 0 || running) return [];
	const {shared, before, after, verdict} = comparison;
	const figures = styled('dim', `${count(shared, 'case')} together: ${percent(before)} → ${percent(after)}`);
	return verdict === 'better' || verdict === 'worse' ? [figures, ', ', verdictSpan(verdict)] : [figures];
}
