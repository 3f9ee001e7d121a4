import {wantedSkills} from '../../core/case.ts';
import {dollars} from '../../core/figures.ts';
import {tally} from '../../core/lists.ts';
import {nameList} from '../../core/names.ts';
import {count} from '../../core/text.ts';
import {mainTakerOf, type CaseDiff, type RateChange} from '../../stats/compare.ts';
import {remainingOf, type Outcome as Full, type Retest} from '../../stats/retest.ts';
import {percent} from './figures.ts';
import type {Tone} from './line.ts';

export type Outcome = Retest & Partial<Full>;

function unclearText(retest: Retest): string {
	const {shots, usd} = remainingOf(retest);
	const need = `${count(retest.open.length, 'case needs', 'cases need')} about ${count(shots, 'more shot')}`;
	return `Unclear: ${need}${usd > 0 ? `, ${dollars(usd)}` : ''}`;
}

function rateText({skill, before, after}: RateChange): string {
	const subject = skill === null ? 'The rate' : `The rate of ${skill === 'none' ? 'the negatives' : skill}`;
	const [verb, noun] = after < before ? ['fell', 'loss'] : ['rose', 'win'];
	return `${subject} ${verb} from ${percent(before)} to ${percent(after)}. No single ${noun} is confirmed yet`;
}

function hasFallen({rateChange}: Outcome): boolean {
	return rateChange !== undefined && rateChange.after < rateChange.before;
}

/** The answer to "keep this edit?". With `followsCases`, other words have named some changed cases. */
export function resultSentence(outcome: Outcome, followsCases = false): string {
	const {won, lost, open, compared, paired, unlisted = [], rateChange} = outcome;
	const isUntold =
		lost.length + open.length + unlisted.length === 0 &&
		(won.length === 0 || (hasFallen(outcome) && rateChange?.skill === null));
	const parts = [
		unlisted.length > 0 && `${nameList(unlisted)} ${unlisted.length === 1 ? 'is' : 'are'} no longer listed`,
		won.length + lost.length > 0 && `Won ${won.length}, lost ${lost.length} (confirmed)`,
		open.length > 0 && unclearText(outcome),
		isUntold && rateChange && rateText(rateChange),
	].filter(Boolean);
	if (parts.length > 0) return `${parts.join('. ')}.`;
	if (compared === 0) return 'No case could be compared.';
	return `No ${followsCases ? 'other ' : ''}case ${paired > 0 ? 'changed' : 'is lost'}.`;
}

/** Who takes the lost cases, such as "seo takes 2 prompts from ads." */
export function takingTexts(lost: readonly CaseDiff[], nameOf = (name: string): string => name): string[] {
	const takings = lost.flatMap(({item, after}) => {
		const [taker, owner] = [mainTakerOf(after), wantedSkills(item)[0]];
		return taker ? `${nameOf(taker)}\n${owner ? `from ${nameOf(owner)}` : 'that it should not'}` : [];
	});
	return tally(takings)
		.slice(0, 3)
		.map(([text, cases]) => `${text.replace('\n', ` takes ${count(cases, 'prompt')} `)}.`);
}

export function resultTone(outcome: Outcome): Tone {
	const {won, lost, open, unlisted = []} = outcome;
	if (lost.length + unlisted.length > 0) return 'bad';
	return open.length > 0 ? 'warn' : won.length > 0 ? 'good' : hasFallen(outcome) ? 'warn' : 'strong';
}
