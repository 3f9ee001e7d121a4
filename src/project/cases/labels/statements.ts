import {listedAfter, mentionAt, subjectOf, type Found, type Mention, type Names} from './skill-mentions.ts';

/** What a sentence of an expected output says about which skill should fire. */
export type Statement = {
	readonly kind: 'fires' | 'forbids' | 'is-right' | 'defers' | 'defers-part' | 'none' | 'doubt' | 'other-topic';
	readonly skill?: Mention;
};

const deferral =
	/\b(?:(?:defer|delegat|redirect|rout|yield|forward)(?:s|e|es|red|ed|ring|ing)?|hand(?:s|ed|ing)?(?:-?off|-?over)?|pass(?:es|ed)?|leaves?|(refer|point|direct|send)(?:s|ed|red)?|belongs?|go(?:es)?|switch(?:es)?)\b((?: [\w',-]+){0,12}?) to (?=\S)/g;
// "Defer to or cross-reference X" still says that the request is X's.
const alternative = /^(?:or|and) (?:[\w-]+ ){1,2}?(?:to )?(?=the |`)|^or [\w-]+ /;
const wholeRequest =
	/^(?: (?:off|over|out|it|this|that|them|entirely|fully|instead|directly|or|references?|the|users?|request|task|question|work|prompt))*$/;
const replacement =
	/\b(?:uses?|using|used|loads?|triggers?|invokes?|activates?|calls?|suggests?|recommends?|prefers?|try) /g;
const handledBy =
	/\b(?:(?:handled|covered|served|owned) by|(?:job|task|case|request|one) for|(?:right|correct|expected) skill(?: is|:)|(?:domain|scope|territory) of|belongs (?:in|with)|falls under) /;
const isRight =
	/\b(?:is|would be) (?:the|a) (?:right|correct|primary|better|best|appropriate|proper) (?:skill|fit|one|choice)|\b(?:should|must) (?:handle|take|own) (?:this|it|over)\b/;
const optional = /\b(?:may|might|can|could|optionally|possibly|if|when|where|unless|offers? to)\b/;
const afterwards = /\b(?:then|after|afterwards|finally|once|ends?|next|later|also)\b/;
const denied = /(?:\bnot|n't|\bnever|\bwithout|\brather than|\binstead of|\bno need to)(?: \w+)? $/;

/** The skill that the text names right after a match in it. */
function mentionAfter(text: string, match: RegExpExecArray | null, names: Names): Found | undefined {
	return match ? mentionAt(text.slice(match.index + match[0].length).trimStart(), names) : undefined;
}

/** The other skills that a lower-case sentence gives the request, or a part of it, to. */
function deferralsIn(text: string, names: Names): Statement[] {
	const targets = [
		...[...text.matchAll(deferral)].flatMap((match) => {
			const after = text.slice(match.index + match[0].length);
			const skill = mentionAt(after.replace(alternative, ''), names);
			const isWeak = /^(?:refer|point|direct|send|pass|go|switch|lea|forward|redirect|rout)/.test(match[0]);
			// "Point to the ads skill for budgets" is a cross-reference, and "send them to signup" is about a page.
			if (skill && ((match[1] && /^ for\b(?! this)/.test(skill.rest)) || (isWeak && skill.isPlain && match[2])))
				return [];
			return [{index: match.index, skill, isWhole: wholeRequest.test(match[2] ?? '')}];
		}),
		...[...text.matchAll(replacement)].flatMap(({0: verb, index}) => {
			const skill = mentionAt(text.slice(index + verb.length), names);
			const isInstead =
				/^(?: for (?:this|that))?,? (?:instead\b(?! of)|(?:instead of|rather than|not) (?:this|the [\w-]+ skill))/.test(
					skill?.rest ?? '',
				) ||
				/\binstead,? (?:it |should )*$/.test(text.slice(0, index)) ||
				mentionAt(skill?.rest.replace(/^,? (?:instead of|rather than|not) /, '') ?? '', names)?.isOwn === true;
			return isInstead ? [{index, skill, isWhole: true}] : [];
		}),
	];
	const found = targets.flatMap(({index, skill, isWhole}): Statement[] => {
		const before = text.slice(0, index);
		if (!skill || skill.isOwn || optional.test(before) || denied.test(before)) return [];
		if (/^ (?:only )?(?:if|when)\b/.test(skill.rest)) return [];
		const isPart = !isWhole || (afterwards.test(before) && !isFraming(before));
		const kind = isPart ? 'defers-part' : 'defers';
		return [skill, ...listedAfter(skill, names).filter(({isOwn}) => !isOwn)].map((one) => ({skill: one, kind}));
	});
	const [owned, right] = [handledBy.exec(text), isRight.exec(text)];
	const subject = right ? subjectOf(text.slice(0, right.index).replace(/.*\bmakes? clear /, ''), names) : undefined;
	const isAboutRequest =
		owned &&
		subjectOf(text.slice(0, owned.index).replace(/(?:\b(?:be|better|best|a|in|the) )+$/, ''), names) === 'implied';
	const handler = isAboutRequest ? mentionAfter(text, owned, names) : undefined;
	const skill = typeof subject === 'object' ? subject : handler;
	return skill && !skill.isOwn && !/\bnot $/.test(text.slice(0, owned?.index ?? 0))
		? [...found, {skill, kind: 'is-right'}]
		: found;
}

/** Whether a sentence only describes the request or limits the answer, and asks for no work. */
export function isFraming(sentence: string): boolean {
	return /^\W*(?:(?:but|it|claude|(?:the|this) (?:skill|agent|model|response|answer)|should|must|will|first|briefly|politely) ){0,4}(?:$|recogni[sz]|identif\w+ (?:this|that|it)|notes? that|notice|acknowledg|understand|reali[sz]|detect|declin|clarif|explains? that|says? |makes? clear|tells? the user|checks? (?:for|if|whether)|this\b|that\b|the (?:user|request|prompt|task)\b|may\b|might\b|can\b|not?\b|never\b|does(?: not|n't)|do(?: not|n't)|shouldn't|out of scope|since\b|because\b|instead\b|references? or)/i.test(
		sentence,
	);
}

/** Whether the words before a hand-over in its sentence ask for work, as in "Writes the brief and hands off to ads". */
export function worksFirst(sentence: string): boolean {
	const [before = ''] = sentence.split(
		/(?:,? (?:and|but|while)|,) (?:should |must )?(?=defer|delegat|hand|rout|redirect|refer|point|use|recommend|suggest)/i,
	);
	return before.length < sentence.length && !isFraming(before);
}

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

const doubt: Statement = {kind: 'doubt'};

function forbids(skill: Mention): Statement {
	return {kind: 'forbids', skill};
}

function denialsIn(text: string, match: RegExpExecArray, names: Names, isFirst: boolean): Statement[] {
	const [before, after] = [text.slice(0, match.index), text.slice(match.index + match[0].length).trimStart()];
	const isFiring = match[1] !== undefined;
	if (/^(?:any(?: of (?:the|these|our))?(?: project)?|a) skills?\b|^skills\b/.test(after)) return [{kind: 'none'}];
	const object = mentionAt(after, names);
	const rest = (object?.rest ?? after).trimStart();
	if (/^(?:twice|again|more than|a second)\b/.test(rest)) return [];
	const isConditional =
		/^(?:if|unless|until|before|without)\b/.test(rest) || /\b(?:if|unless|may|might)\b/.test(before);
	if (object) {
		if (object.isPlain && !isFiring && !/^(?:$|[,:;(–—-]|here|for this)/.test(rest)) return [];
		return isConditional && object.isOwn ? [doubt] : [...listedAfter(object, names), object].map(forbids);
	}
	const subject = subjectOf(before, names);
	const isBare = /^(?:$|[,:;()–—-]|(?:here|at all|because|since|as|(?:for|on|in|by|to) (?:this|such))\b)/.test(after);
	if (!subject || !(isBare || isConditional || /^(?:for|on|when|by|in)\b/.test(after))) return [];
	if (subject !== 'implied')
		return subject.isPlain && !isFiring && !isBare ? [] : [isConditional ? doubt : forbids(subject)];
	if (!isFiring && !(isBare && /load|appl/.test(match[0]) && isFirst)) return [];
	// "Does not fire on page load" may be about what the skill builds.
	if (isConditional || !(isBare || isFirst)) return isFirst ? [doubt] : [];
	const isSure =
		isBare || !after.startsWith('on') || /\b(?:requests?|questions?|prompts?|quer\w+|tasks?)\b/.test(after);
	return [isSure ? forbids({name: names.own, isOwn: true}) : doubt];
}

/** Skills that are ruled out with no negated verb: "no invocation of X", "must not cause X to load", "triggers Y, not X". */
function exclusionsIn(text: string, names: Names): Mention[] {
	const after = (pattern: RegExp): Found | undefined => mentionAfter(text, pattern.exec(text), names);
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
	const statements: Statement[] = noSkill.test(text) ? [{kind: 'none'}] : [];
	if (labelled.test(text)) statements.push(forbids({name: names.own, isOwn: true}));
	const stays = quiet.exec(text);
	const silent = stays ? subjectOf(text.slice(0, stays.index), names) : undefined;
	if (typeof silent === 'object') statements.push(forbids(silent));
	else if (silent && isFirst) statements.push(doubt);
	for (const match of text.matchAll(negated)) statements.push(...denialsIn(text, match, names, isFirst));
	statements.push(...exclusionsIn(text, names).map(forbids), ...deferralsIn(text, names));

	const fires = statements.some(({kind}) => kind === 'none') ? null : affirmed.exec(text);
	const subject = fires ? subjectOf(text.slice(0, fires.index), names) : undefined;
	const object = subject === 'implied' ? mentionAfter(text, fires, names) : undefined;
	const skill = typeof subject === 'object' && (fires?.[1] ?? /\bbe /.test(fires?.[0] ?? '')) ? subject : object;
	if (skill && (!skill.isPlain || fires?.[1])) statements.push({kind: 'fires', skill});
	if (outOfScope.test(text) || (statements.length === 0 && isSuspect(text, names))) statements.push(doubt);
	if (otherTopic.test(text) || outOfScope.test(text)) statements.push({kind: 'other-topic'});
	return statements;
}
