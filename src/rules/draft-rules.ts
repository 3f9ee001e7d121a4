import {groupBy, unique} from '../core/lists.ts';
import {bareName} from '../core/names.ts';
import {contentWords, stem} from '../core/relevance.ts';
import {fold, hasKeyword} from './keywords.ts';

export type DescribedSkill = {readonly name: string; readonly text: string};

type Triggers = {readonly keywords: readonly string[]; readonly contextPatterns: readonly string[]};

export type DraftedRules = {
	readonly config: {readonly minConfidenceScore: number; readonly maxSkillsToShow: number};
	readonly scoring: {readonly keyword: number; readonly contextPattern: number};
	readonly skills: Readonly<Record<string, {readonly triggers: Triggers}>>;
};

// One keyword is enough to suggest a skill, and so are two context words.
const config = {minConfidenceScore: 4, maxSkillsToShow: 3};
const scoring = {keyword: 4, contextPattern: 2};
const mostContextWords = 15;
const longestPhrase = 60;

// An apostrophe inside a word neither opens nor closes a quotation.
const quotation = /"([^"]+)"|“([^”]+)”|「([^」]+)」|`([^`]+)`|(?<![\p{L}\p{N}])['‘](\S.*?)['’](?![\p{L}\p{N}])/gu;
const sentenceEnd = /(?<=[.!?;]['"’”]?)\s+(?=[^\p{Ll}'"‘“])|(?<=[。；])/u;
// From these words on, a sentence says what the skill is not for.
const exclusion =
	/^for\b.*,\s*(?:see|use)\s+(?!this\b|it\b).*|\b(?:(?:do not|don't|never|not to be) (?:use|trigger|invoke|activate)|not (?:intended )?for\b|skip (?:if|when|for)\b).*|(?:不适用|不要用|不用于).*/i;
// Descriptions use these words to talk about triggering, and prompts use them for anything.
const fillerStems = new Set(
	`skill trigger mention say ask request help include cover provide claude agent task need phrase keyword e g etc
	something anything someone even every always must new create add build write check start best good specific
	existing based across between`
		.split(/\s+/)
		.map(stem),
);

// The search runs on a copy without the quotations, since a trigger phrase may hold "don't use" or a full stop.
function withoutExclusions(text: string): string {
	const masked = text.replaceAll(
		quotation,
		(quoted) => `${quoted.slice(0, -2).replaceAll(/[^]/g, 'X')}${quoted.slice(-2)}`,
	);
	let end = 0;
	return masked
		.split(sentenceEnd)
		.map((sentence) => {
			const start = masked.indexOf(sentence, end);
			end = start + sentence.length;
			return text.slice(start, start + (exclusion.exec(sentence)?.index ?? sentence.length));
		})
		.join(' ');
}

function quotedPhrases(text: string): string[] {
	return (
		[...text.matchAll(quotation)]
			.map((match) => fold(match.slice(1).join('')).replace(/[\s,.;:!?…，。？]+$/u, ''))
			// A phrase with a placeholder is never typed as it is written.
			.filter((phrase) => phrase.length > 1 && phrase.length <= longestPhrase && !/[[<{]|\.\.\./.test(phrase))
			.filter((phrase) => contentWords(phrase).length > 0)
	);
}

// A keyword also matches its inflections, so the plain form matches most.
function plainForm(word: string): string {
	const forms = [
		word.replace(/(?<=\w\w)ies$/, 'y'),
		word.replace(/(?<=ss|x|[cs]h)es$/, ''),
		word.replace(/(?<=\w\w[^siu])s$/, ''),
		/\w[^aeiou][^aeioulcsvr](?:ing|ed)$/.test(word) ? stem(word) : word,
	];
	return forms.find((form) => form !== word && hasKeyword(word, form)) ?? word;
}

function wordsOf(text: string): string[] {
	const words = contentWords(fold(text)).filter((word) => /\p{L}/u.test(word) && !fillerStems.has(stem(word)));
	return words.filter((word) => word.length > (/^[ -~]+$/.test(word) ? 2 : 1));
}

/** Rules from names and descriptions alone. Drafting from the cases would make a score on those cases too high. */
export function draftRules(described: readonly DescribedSkill[]): DraftedRules {
	const skills = described.map(({name, text}) => {
		const title = fold(bareName(name));
		const own = withoutExclusions(text);
		return {name, title, phrases: quotedPhrases(own), words: wordsOf(`${title} ${own}`)};
	});
	const skillsWith = groupBy(skills, ({words}) => unique(words.map(stem)));
	const spread = (word: string): number => skillsWith.get(stem(word))?.length ?? 0;
	// A single word that many descriptions have says little, even as a name or in quotes.
	const isTelling = (phrase: string): boolean => spread(phrase) <= Math.max(2, skills.length / 10);

	const rules = skills.map(({name, title, phrases, words}) => {
		const keywords = unique([title.replaceAll(/[-_]+/g, ' '), title, ...phrases].filter(isTelling).map(plainForm));
		const counted = new Set(keywords.map(stem));
		const contextPatterns = words
			.filter((word) => spread(word) === 1 || hasKeyword(title, word))
			.filter((word) => !counted.has(stem(word)) && counted.add(stem(word)))
			.slice(0, mostContextWords)
			.map(plainForm);
		return [name, {triggers: {keywords, contextPatterns}}] as const;
	});
	return {config, scoring, skills: Object.fromEntries(rules)};
}
