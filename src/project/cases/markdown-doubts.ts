import type {Answer} from './label-words.ts';

const hedge =
	/\b(?:ambiguous|borderline|either|unclear|unsure|maybe|might|optional|gr[ae]y|except(?:ions?)?|unless|but|however|though|whereas|contrast|opposite|counter\w*|these|those|following|below)\b/i;
const opposite: Readonly<Record<Answer, RegExp>> = {
	yes: /\b(?:not|no|non|none|never|avoid|skip|ignore|exclu\w+|instead|other|another|elsewhere|outside|out[ -]of[ -]scope|off[ -]topic|unrelated|irrelevant|near[ -]?miss\w*|negatives?|false|wrong|bad|anti|decoys?|distractors?|quiet|silent|alone|belongs?|defer\w*|hand\w* (?:off|over)|nicht|kein\w*|pas|sauf|não|niet)\b|n['’]t\b|\bdont\b|[❌✗✘🚫⛔不非]|ない|(?:^|\s)не\s/iu,
	no: /^(?!.*(?:\b(?:not|no|never|false|other)\b|n['’]t\b)).*(?:\b(?:should|must|do|yes|positives?|in[ -]scope|good|valid|trigger|fire|activate|load|use)\b|[✓✔✅])/iu,
};
const plainNo = /^(?:(?:should|must) ?(?:not|never|n['’]t)|not for (?:these|this)(?: skill)?)$/i;

/** A title that makes sense only beside a clear one, such as "Should not". */
export function shortAnswerIn(text: string): Answer | undefined {
	const words = text.replaceAll(/^[^\p{L}]+|[^\p{L}]+$/gu, '');
	return plainNo.test(words) ? 'no' : undefined;
}

/** Whether a heading or a sentence may take the items below it out of a list with this answer, unlike the name of a topic. */
export function mayChangeAnswer(text: string, answer: Answer): boolean {
	const words = text
		.slice(0, 500)
		.replaceAll(/["“`][^"”`]*["”`]/g, '')
		.replaceAll('_', ' ');
	return hedge.test(words) || opposite[answer].test(words);
}
