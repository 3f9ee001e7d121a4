import {dollars} from '../../core/money.ts';
import {nameList} from '../../core/names.ts';
import {count} from '../../core/text.ts';
import {remainingOf, type Retest} from '../../stats/retest.ts';
import type {Tone} from './line.ts';

/** `unlisted` are the skills with cases that only the baseline lists. */
export type Outcome = Retest & {readonly unlisted?: readonly string[]};

function unclearText(retest: Retest): string {
	const {shots, usd} = remainingOf(retest);
	const need = `${count(retest.open.length, 'case needs', 'cases need')} about ${count(shots, 'more shot')}`;
	return `Unclear: ${need}${usd > 0 ? `, ${dollars(usd)}` : ''}`;
}

/** The answer to "keep this edit?". */
export function resultSentence(outcome: Outcome): string {
	const {won, lost, open, compared, unlisted = []} = outcome;
	const parts = [
		unlisted.length > 0 && `${nameList(unlisted)} ${unlisted.length === 1 ? 'is' : 'are'} no longer listed`,
		won.length + lost.length > 0 && `Won ${won.length}, lost ${lost.length} (confirmed)`,
		open.length > 0 && unclearText(outcome),
	].filter(Boolean);
	if (parts.length > 0) return `${parts.join('. ')}.`;
	return compared > 0 ? 'No case changed.' : 'No case could be compared.';
}

export function resultTone({won, lost, open, unlisted = []}: Outcome): Tone {
	if (lost.length + unlisted.length > 0) return 'bad';
	return open.length > 0 ? 'warn' : won.length > 0 ? 'good' : 'strong';
}
