import {isHoldout, wantedSkills, type Case} from '../../core/case.ts';
import {count} from '../../core/text.ts';
import {verdictSpan} from '../../report/comparison-words.ts';
import {newCasesText} from '../../report/notes.ts';
import {percent} from '../../report/text/figures.ts';
import {styled, type Line} from '../../report/text/line.ts';
import {resultSentence, resultTone, takingTexts} from '../../report/text/result-sentence.ts';
import type {Outcome} from '../../stats/retest.ts';
import type {WatchView} from '../../watch/selectors.ts';

/** How many cases the result rests on. Without that, "No case changed" would say too much. */
export function checkedText({editedSkills, all, project}: WatchView): string {
	const checked = new Set(all.filter(({result}) => result.measured > 0).map(({item}) => item.id));
	const cases = project.cases.filter((item) => !item.skip && !isHoldout(item));
	const isOwn = (item: Case): boolean => wantedSkills(item).some((name) => editedSkills.includes(name));
	const part = (own: readonly Case[], noun: string): string => {
		const done = own.filter(({id}) => checked.has(id)).length;
		return `${done < own.length ? `${done} of ` : ''}${count(own.length, noun)}`;
	};
	const [own, others] = [cases.filter(isOwn), cases.filter((item) => !isOwn(item))];
	if (own.length === 0 || others.length === 0) return `Checked ${part(cases, 'case')}.`;
	const filtered = all.filter(({item}) => !item.skip).length < cases.length ? ' Your filter leaves some out.' : '';
	return `Checked ${part(own, 'own case')} and ${part(others, 'other')}.${filtered}`;
}

export function answerLine({nameOf}: WatchView, retest: Outcome): Line {
	return [styled(resultTone(retest), [resultSentence(retest), ...takingTexts(retest.lost, nameOf)].join(' '))];
}

/** The answer to "keep this edit?" as far as it is known, and what the run is doing about the rest. */
function runningLine(view: WatchView, retest: Outcome): Line {
	const {all, settings} = view;
	const moved = settings.retest === false ? 0 : retest.open.filter(({direction}) => direction).length;
	const isLooking = retest.compared === 0 || all.some(({result, pending}) => pending > 0 && result.measured === 0);
	const isOpen = isLooking || retest.open.length > 0;
	const known = {...retest, open: [], rateChange: undefined};
	const hasAnswer = known.won.length + known.lost.length > 0 || !isOpen;
	const doing =
		moved > 0 ? `Retesting ${count(moved, 'case')}…` : isOpen ? 'Measuring…' : 'Looking for smaller changes…';
	return [...(hasAnswer ? [...answerLine(view, known), ' '] : []), styled('accent', doing)];
}

/** Empty when the shown variant is the baseline. */
export function resultLine(view: WatchView): Line {
	const {baseline, shown, retest, comparison, running, all} = view;
	if (baseline.snapshot.id === shown.snapshot.id) return [];
	if (!retest || !comparison) return [styled('dim', 'The model sees no difference.')];
	if (all.length === 0) return [styled('dim', 'There are no cases to compare it on.')];
	if (running) return runningLine(view, retest);
	if ((view.edit ? retest.compared : retest.paired) + retest.unlisted.length > 0) return answerLine(view, retest);
	if (comparison.shared === 0 && comparison.added.length > 0)
		return [styled('dim', newCasesText(comparison.added.length))];
	// More shots cannot fix a baseline that only gives errors.
	const hasErrors = all.some(({diff, result}) => result.measured > 0 && diff?.before.shots.length);
	if (comparison.shared === 0 && hasErrors)
		return [
			styled(
				'warn',
				`${baseline.variant} only gives errors. Press v, then b, to compare later saves with ${shown.variant}.`,
			),
		];
	return [styled('warn', `Not compared with ${baseline.variant} yet. Press r.`)];
}

/** The test of all compared cases together, which finds a change that moves many of them a little. */
export function overallLine({comparison, running}: WatchView): Line {
	if (!comparison || comparison.rated === 0 || running) return [];
	const {rated, before, after, verdict} = comparison;
	const figures = styled('dim', `${count(rated, 'case')} together: ${percent(before)} → ${percent(after)}`);
	return verdict === 'better' || verdict === 'worse' ? [figures, ', ', verdictSpan(verdict)] : [figures];
}
