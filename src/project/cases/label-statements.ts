import {deferralsIn} from './hand-overs.ts';
import {listedAfter, mentionAt, subjectOf, type Mention, type Names} from './skill-mentions.ts';

/** What one sentence of an expected output says about which skill should fire. */
export type Statement = {readonly sentence: string} & (
	| {readonly kind: 'fires' | 'forbids' | 'is-right' | 'defers' | 'defers-part'; readonly skill: Mention}
	| {readonly kind: 'none' | 'doubt' | 'other-topic'}
);

const firing = 'trigger(?:s|ed|ing)?|activat(?:e|es|ed|ing)|fir(?:e|es|ed|ing)|invok(?:e|es|ed|ing)';
const using =
	'load(?:s|ed|ing)?|us(?:e|es|ed|ing)|call(?:s|ed|ing)?|appl(?:y|ies|ied|icable)|run|engaged?|select(?:ed)?|consult(?:ed|ing)?|need(?:ed)?|required?|relevant|kick in|pick(?:ed)?|chosen';
const negated = new RegExp(
	String.raw`(?:\b(?:not|never|without|cannot|avoids?|refrains? from)|n't) (?:(?:be|get|to|expected|supposed|meant|automatically|even|cause) ){0,3}(?:auto-?)?(?:(${firing})|${using})\b(?: or (?:${firing}|${using})\b)?`,
	'g',
);
const affirmed = new RegExp(String.raw`(?:^|\b(?:should|must) )(?:be )?(?:(${firing})|loads?|uses?|calls?)\b`);
const noSkill = new RegExp(
	String.raw`\b(?:no|none of the) skills? (?:(?:should|must|is|are|be|gets?|will) ){0,2}(?:${firing}|${using}|activation|invocation)\b`,
);
// Most sentences have none of these words, and need no closer look.
const worthReading =
	/skill|\bnot\b|n['’]t|never|without|trigger|activat|invo[kc]|\bfire|\bload|scope|topic|unrelated|negative|near|stay|remain|keep|instead|rather|defer|delegat|redirect|rout|yield|forward|hand|\b(?:pass|leave|refer|point|direct|send|belong|go|switch)\w{0,3}\b|covered|served|owned|(?:job|task|case|request|one) for|domain|territory|under|\bis (?:the|a) |take|own\b|\b(?:use|call)s? \S*[`/:-]|触发|觸發|激活/i;
const noCall = /\bno (?:skill )?(?:invocation|activation|triggering|use|call|loading) (?:of|to) /;
const neverCauses = /(?:\bnot|n't|\bnever) (?:cause|make|result in|lead to) /;
const aboutFiring = new RegExp(String.raw`\b(?:${firing}|invocation|activation|load(?:s|ed)?)\b`);
const labelled =
	/^\W*(?:expected:? )?(?:negative(?: (?:test|case|control|example|trigger|eval))+\b|(?:negative|near[- ]miss|no[ _-]?(?:trigger|activation)|non-trigger|should_not_trigger)(?: case| test)?\s*(?:$|[:\])(,–—]|- ))|\bthis is a negative (?:test|case|control)|不(?:应该?|應該?|该|要|会)?被?(?:触发|觸發|激活)(?:本|此|该|这个)?\s*(?:skill|技能|$|[，,。])/;
const quiet = /\b(?:stays?|remains?|keeps?) (?:silent|quiet|inactive|dormant|unused|out of it)\b/;
const outOfScope =
	/\b(?:this|it|request|task|question|prompt)(?: \w+)? (?:is|as|falls) (?:out[ -]of[ -]scope|outside (?:of )?(?:its|the|this) [\w' -]{0,30}scope|unrelated|off[ -]topic)|^(?:should recogni[sz]e (?:as )?)?(?:out[ -]of[ -]scope|off[ -]topic)\b|\bout of scope for (?:this|the) skill/;
const otherTopic =
	/\b(?:recogni[sz]e|identif(?:y|ie)|note|notice)s? (?:that )?(?:this|it|the \w+)\b.*\b(?:not|rather than)\b|^this is\b.*\bnot\b/;
function denialIn(
	text: string,
	match: RegExpExecArray,
	names: Names,
	isFirst: boolean,
): Mention | 'none' | 'doubt' | undefined {
	const [before, after] = [text.slice(0, match.index), text.slice(match.index + match[0].length).trimStart()];
	const isFiring = match[1] !== undefined;
	if (/^(?:any(?: of (?:the|these|our))?(?: project)?|a) skills?\b|^skills\b/.test(after)) return 'none';
	const object = mentionAt(after, names);
	const rest = (object?.rest ?? after).trimStart();
	if (/^(?:twice|again|more than|a second)\b/.test(rest)) return undefined;
	const isConditional =
		/^(?:if|unless|until|before|without)\b/.test(rest) || /\b(?:if|unless|may|might)\b/.test(before);
	if (object) {
		if (object.isPlain && !isFiring && !/^(?:$|[,:;(–—-]|here|for this)/.test(rest)) return undefined;
		return isConditional && object.isOwn ? 'doubt' : object;
	}
	const subject = subjectOf(before, names);
	const isBare = /^(?:$|[,:;()–—-]|(?:here|at all|because|since|as|(?:for|on|in|by|to) (?:this|such))\b)/.test(after);
	if (!subject || !(isBare || isConditional || /^(?:for|on|when|by|in)\b/.test(after))) return undefined;
	if (subject !== 'implied')
		return subject.isPlain && !isFiring && !isBare ? undefined : isConditional ? 'doubt' : subject;
	if (!isFiring && !(isBare && /load|appl/.test(match[0]) && isFirst)) return undefined;
	// "Does not fire on page load" may be about what the skill builds.
	if (isConditional || !(isBare || isFirst)) return isFirst ? 'doubt' : undefined;
	return isBare || !after.startsWith('on') || /\b(?:requests?|questions?|prompts?|quer\w+|tasks?)\b/.test(after)
		? {name: names.own, isOwn: true}
		: 'doubt';
}

/** Skills that are ruled out with no negated verb: "no invocation of X", "must not cause X to load", "triggers Y, not X". */
function exclusionsIn(text: string, names: Names): Mention[] {
	const after = (pattern: RegExp): ReturnType<typeof mentionAt> => {
		const match = pattern.exec(text);
		return match ? mentionAt(text.slice(match.index + match[0].length), names) : undefined;
	};
	const caused = after(neverCauses);
	const contrasted = aboutFiring.test(text) ? after(/(?:,|\band|\bbut) not /) : undefined;
	return [
		after(noCall),
		caused && aboutFiring.test(caused.rest) ? caused : undefined,
		contrasted?.rest === '' ? contrasted : undefined,
	].filter((skill) => skill !== undefined);
}

// A sentence that none of the patterns fits may still be about which skill fires.
function isSuspect(text: string, names: Names): boolean {
	const skills = [...text.matchAll(/(?:\bthis|[\w:`'-]+) skill\b(?!['-])/g)].flatMap(
		([words]) => mentionAt(words, names) ?? [],
	);
	if (/\b(?:may|might|other skills?|twice|again)\b/.test(text)) return false;
	const isDenied = /\b(?:no|not|never)\b|n't/.test(text) && aboutFiring.test(text);
	const isElsewhere =
		/\binstead$|\b(?:wrong|different|another) skill\b|\bnot (?:a \w+ )?for (?:this|the) [\w -]{0,30}skill\b/.test(text);
	return skills.length > 0 && (isElsewhere || (isDenied && skills.some(({isOwn}) => isOwn)));
}

/** Reads one sentence. `isFirst` marks the one that opens the expected output, which is more often about the skill itself. */
export function statementsIn(sentence: string, names: Names, isFirst: boolean): Statement[] {
	if (!worthReading.test(sentence)) return [];
	const text = sentence
		.toLowerCase()
		.replaceAll(/[‘’"“”]/g, "'")
		.replaceAll(/\*+|\b_|_\b/g, '')
		.replaceAll(/\s+/g, ' ')
		.replace(/[.!;。\s]+$/, '');
	const own = {name: names.own, isOwn: true};
	const statements: Statement[] = [];
	if (noSkill.test(text)) statements.push({kind: 'none', sentence});
	const stays = quiet.exec(text);
	if (labelled.test(text)) statements.push({kind: 'forbids', skill: own, sentence});
	const silent = stays ? subjectOf(text.slice(0, stays.index), names) : undefined;
	if (typeof silent === 'object') statements.push({kind: 'forbids', skill: silent, sentence});
	else if (silent && isFirst) statements.push({kind: 'doubt', sentence});
	for (const match of text.matchAll(negated)) {
		const denial = denialIn(text, match, names, isFirst);
		const object =
			typeof denial === 'object' && mentionAt(text.slice(match.index + match[0].length).trimStart(), names);
		for (const skill of object ? listedAfter(object, names) : []) statements.push({kind: 'forbids', skill, sentence});
		if (denial)
			statements.push(
				typeof denial === 'string' ? {kind: denial, sentence} : {kind: 'forbids', skill: denial, sentence},
			);
	}
	for (const skill of exclusionsIn(text, names)) statements.push({kind: 'forbids', skill, sentence});
	for (const found of deferralsIn(text, names)) statements.push({...found, sentence});

	const fires = statements.some(({kind}) => kind === 'none') ? null : affirmed.exec(text);
	const subject = fires ? subjectOf(text.slice(0, fires.index), names) : undefined;
	const object =
		fires && subject === 'implied'
			? mentionAt(text.slice(fires.index + fires[0].length).trimStart(), names)
			: undefined;
	const skill = typeof subject === 'object' && (fires?.[1] ?? /\bbe /.test(fires?.[0] ?? '')) ? subject : object;
	if (skill && (!skill.isPlain || fires?.[1])) statements.push({kind: 'fires', skill, sentence});
	if (outOfScope.test(text) || (statements.length === 0 && isSuspect(text, names)))
		statements.push({kind: 'doubt', sentence});
	if (otherTopic.test(text) || outOfScope.test(text)) statements.push({kind: 'other-topic', sentence});
	return statements;
}
