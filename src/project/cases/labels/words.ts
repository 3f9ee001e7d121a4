import type {Case, Expectation} from '../../../core/case.ts';
import {firstNames} from '../../../core/names.ts';
import type {Skill} from '../../../core/snapshot.ts';
import {expectsNoSkill, nameShortener} from '../skill-names.ts';
import {truthOf} from '../spellings.ts';

// A plugin's negatives can forbid dozens of skills.
const mostForbidden = 5;

/** What follows "expects". With the project's `skills`, names lose a prefix that adds nothing. */
export function labelText(label: Expectation & Pick<Case, 'expectsNone'>, skills?: readonly Skill[]): string {
	if (skills ? expectsNoSkill(label, skills) : label.expectsNone) return "none of the project's skills";
	const shorten = nameShortener(skills ?? []);
	const part = (lead: string, names: readonly string[], separator: string): string[] =>
		names.length > 0 ? [lead + names.map(shorten).join(separator)] : [];
	const forbid = firstNames(label.forbid, mostForbidden);
	return [...part('', label.expect, ' and '), ...part('any of ', label.any, ', '), ...part('not ', forbid, ', ')].join(
		'; ',
	);
}

/** Whether the skill that a case is for should fire. */
export type Answer = 'yes' | 'no';

const firing =
	/^(?:(?:auto)?trigger(?:s|ed|ing)?|activat(?:e|es|ed|ion)|fir(?:e|es|ed|ing)|invo(?:ke|kes|ked|cation)|load(?:s|ed)?|use[sd]?|match(?:es|ed)?|call(?:s|ed)?|select(?:s|ed)?|appl(?:y|ies))$/;
const negation = /^(?:no|not|non|never|dont|doesnt|shouldnt|mustnt|wont|anti)$/;
const filler =
	/^(?:should|must|shall|will|does|do|is|be|to|that|which|the|this|these|following|a|skill|expect|expects|expected|true|cases?|tests?|prompts?|quer(?:y|ies)|examples?|samples?|phrases?|set|list|evals?|controls?|scenarios?|requests?|inputs?|\d+)$/;
const positive = /^(?:pos|positives?|in scope|hit)$/;
const negative =
	/^(?:(?:hard )?(?:neg|negatives?)|near miss(?:es)?|out of scope|off topic|unrelated|distractors?|decoys?|skip|ignore|(?:stay )?(?:silent|quiet)|abstain)$/;

/** The lower-case words of a key, name or heading, however they are joined. */
export function wordsOf(text: string): string[] {
	return (
		text
			.slice(0, 200)
			.replaceAll(/['’]/g, '')
			.replaceAll(/(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])/g, ' ')
			.toLowerCase()
			.replaceAll(/\b(not?|non|should)(?=(?:not)?(?:trigger|fire|activat))/g, '$1 ')
			.replaceAll(/\bnot(?=trigger|fire|activat)/g, 'not ')
			.match(/[\p{L}\d]+/gu) ?? []
	);
}

/** What a value or key such as "no_trigger", "shouldFire" or "Negative cases" says. Plain true and false say nothing. */
export function answerIn(text: string): Answer | undefined {
	const words = wordsOf(text).filter((word) => !filler.test(word));
	const rest = words.filter((word) => !negation.test(word));
	const kind = rest.filter((word) => !firing.test(word)).join(' ');
	const isNegated = rest.length < words.length;
	// A title such as "Should trigger / should not trigger" has both answers.
	if (rest.length === 0 || rest.filter((word) => firing.test(word)).length > 1) return undefined;
	if (kind === '' || positive.test(kind)) return isNegated ? 'no' : 'yes';
	return negative.test(kind) && !isNegated ? 'no' : undefined;
}

/** The same, where the key is known to hold a label, so that true and false count too. */
export function answerOrTruthIn(text: string): Answer | undefined {
	const truth = truthOf(text);
	return truth === undefined ? answerIn(text) : truth ? 'yes' : 'no';
}

/** Whether the text is about firing, unlike "positive", which may also be a sentiment. */
export function mentionsFiring(text: string): boolean {
	return wordsOf(text).some((word) => /^(?:trigger|activat|fir(?:e|ing)|invo[kc])/.test(word));
}
