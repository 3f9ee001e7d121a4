import {listedAfter, mentionAt, subjectOf, type Mention, type Names} from './skill-mentions.ts';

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

/** The other skills that a lower-case sentence gives the request, or a part of it, to. */
export function deferralsIn(
	text: string,
	names: Names,
): {skill: Mention; kind: 'defers' | 'defers-part' | 'is-right'}[] {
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
	const found = targets.flatMap(({index, skill, isWhole}) => {
		const before = text.slice(0, index);
		if (
			!skill ||
			skill.isOwn ||
			optional.test(before) ||
			denied.test(before) ||
			/^ (?:only )?(?:if|when)\b/.test(skill.rest)
		)
			return [];
		const isPart = !isWhole || (afterwards.test(before) && !isFraming(before));
		const kind = isPart ? ('defers-part' as const) : ('defers' as const);
		return [skill, ...listedAfter(skill, names).filter(({isOwn}) => !isOwn)].map((one) => ({skill: one, kind}));
	});
	const [owned, right] = [handledBy.exec(text), isRight.exec(text)];
	const subject = right ? subjectOf(text.slice(0, right.index).replace(/.*\bmakes? clear /, ''), names) : undefined;
	const isAboutRequest =
		owned &&
		subjectOf(text.slice(0, owned.index).replace(/(?:\b(?:be|better|best|a|in|the) )+$/, ''), names) === 'implied';
	const skill =
		typeof subject === 'object'
			? subject
			: isAboutRequest
				? mentionAt(text.slice(owned.index + owned[0].length), names)
				: undefined;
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
