import {unique} from '../../../core/lists.ts';
import {clip, oneLine} from '../../../core/text.ts';
import type {Clues, Label} from '../written-case.ts';
import type {Names} from './skill-mentions.ts';
import {isFraming, statementsIn, worksFirst, type Statement} from './statements.ts';
import {answerIn, mentionsFiring, wordsOf} from './words.ts';

/** Its `quiet` falls back to the skills of the case's plugin. */
export type Guess = Partial<Label> & {
	/** What it was guessed from. */
	readonly from: string;
	/** Why the guess is too unsafe to run. */
	readonly doubt?: string;
};

type Said = Statement & {readonly sentence: string};

// A label is stated early and briefly, and the patterns take longer on long text.
const maxSentences = 60;
const longestSentence = 500;
const negativeName =
	/ (?:neg|(?:no|not|non|never|dont|doesnt|shouldnt) (?:trigger(?:s|ed|ing)?|activat(?:e|ion)|fire|invoke|skill)|near miss|negative (?:\d+|case|test|control|trigger|example)s?) /;
const negativeTopic =
	/ neg(?:ative)? (?:amount|number|value|balance|total|quantit|price|margin|keyword|review|feedback|sentiment|comment|space|index|integer|offset)/;

/** What an id, a folder's name or a tag says. */
function answerOfName(name: string, prompt: string, skill: string | undefined): 'no' | 'doubt' | undefined {
	const words = ` ${wordsOf(name).join(' ')} `.replace(` ${wordsOf(skill?.split(':').at(-1) ?? '').join(' ')} `, ' ');
	if (negativeTopic.test(words)) return undefined;
	if (negativeName.test(words) || (answerIn(words) === 'no' && (mentionsFiring(words) || /neg|near/.test(words))))
		return 'no';
	if (/ (?:out of scope|off topic|unrelated) /.test(words)) return 'doubt';
	if (!words.includes(' negative ') || /negative/i.test(prompt) || words.includes(' false negative ')) return undefined;
	return /^ (?:(?:\d+|case|test|eval|trigger) )*negative | negative $/.test(words) ? 'no' : 'doubt';
}

function sentencesOf(text: string): string[] {
	return text
		.slice(0, maxSentences * longestSentence)
		.split(/(?<=[.!?;])(?<!\b(?:e\.g|i\.e|vs)\.)\s+|(?<=[。；])|\n\s*(?:[-*] |\n)/)
		.map((sentence) => oneLine(sentence).slice(0, longestSentence))
		.filter(Boolean);
}

function quote({sentence}: Said): string {
	return `"${clip(sentence.replace(/[.;]$/, ''), 80)}"`;
}

/** The hand-overs to another skill, and whether they are for the whole request. */
function handOvers(statements: readonly Said[], outcome: readonly string[]): {to: Said[]; isWhole: boolean} {
	const parts = statements.filter(
		({kind, sentence}) => kind === 'defers-part' || (kind === 'defers' && worksFirst(sentence)),
	);
	const partNames = new Set(parts.map(({skill}) => skill?.name));
	const to = statements.filter(({kind, skill, sentence}) => {
		if (kind !== 'fires') return kind === 'is-right' || (kind === 'defers' && !partNames.has(skill?.name));
		// "Should trigger the ads skill" hands the request over, unless it is one step among others.
		return skill?.name && !skill.isOwn && outcome.every((text) => text === sentence || isFraming(text));
	});
	const stated = new Set(statements.map(({sentence}) => sentence));
	const first = outcome.findIndex((sentence) => sentence === to[0]?.sentence);
	const asksForWork = outcome.some(
		(sentence, index) =>
			!stated.has(sentence) &&
			!isFraming(sentence) &&
			(first === -1 || index < first || /^(?:should|must)\b/i.test(sentence)),
	);
	const isElsewhere = statements.some(({kind}) => kind === 'other-topic');
	const isRight = to.some(
		({kind, sentence}) => kind === 'is-right' && !/\bfor (?!this|the (?:task|request))/.test(sentence),
	);
	return {to, isWhole: !asksForWork || isElsewhere || isRight};
}

/**
 * The label of a case that states none. It expects its own skill, unless its name or its expected output says that the
 * skill should stay quiet or that the request is another skill's.
 */
export function guessLabel({names: caseNames, outcome, checks}: Clues, prompt: string, names: Names): Guess {
	const described = sentencesOf(outcome ?? '');
	const sentences = [...described, ...checks.flatMap(sentencesOf)].slice(0, maxSentences);
	const statements = sentences.flatMap((sentence, index) =>
		statementsIn(sentence, names, index === 0).map((one) => ({...one, sentence})),
	);
	const unsafe = (doubt: string): Guess => ({own: 'yes', from: 'the skill that its file is for', doubt});
	const named = (answer: string): string | undefined =>
		caseNames.find((name) => answerOfName(name, prompt, names.own) === answer);

	const none = statements.find(({kind}) => kind === 'none');
	const quiet = statements.find((one) => one.kind === 'forbids' && one.skill?.isOwn);
	const fires = statements.find((one) => one.kind === 'fires' && one.skill?.isOwn);
	const rivals = statements.filter((one) => one.kind === 'forbids' && !one.skill?.isOwn);
	const skillsOf = (all: readonly Said[]): string[] => unique(all.flatMap(({skill}) => skill?.name ?? []));
	const forbid = skillsOf(rivals);
	const {to, isWhole} = handOvers(statements, described.length > 0 ? described : sentences);
	const others = skillsOf(to).filter((name) => !forbid.includes(name));
	const wanted = others.length > 1 ? {any: others} : {expect: others};

	const [denial, name] = [none ?? quiet, named('no')];
	const from = denial ? `its words ${quote(denial)}` : name && `its name or tag "${clip(name, 80)}"`;
	if (from && fires) return unsafe(`${from} and its words ${quote(fires)} disagree`);
	if (none && from) return {none: true, from};
	if (from) return {...wanted, forbid, own: 'quiet', from};
	const [handOver] = to;
	if (handOver && !fires) {
		if (others.length === 0) return unsafe(`${quote(handOver)} names no skill of this project`);
		if (!isWhole) return unsafe(`it asks for an answer, and also says ${quote(handOver)}`);
		return {...wanted, forbid, from: `its words ${quote(handOver)}`};
	}
	const doubt = statements.find(({kind}) => kind === 'doubt') ?? rivals.find(({skill}) => !skill?.name);
	if (doubt && !fires) return unsafe(`${quote(doubt)} may mean that the skill should not fire`);
	if (named('doubt') && !fires)
		return unsafe(`its name or tag "${clip(named('doubt') ?? '', 80)}" may mark a negative`);
	if (rivals[0] && names.own === undefined) return {forbid, from: `its words ${quote(rivals[0])}`};
	return {forbid, own: 'yes', from: 'the skill that its file is for'};
}
