/** The skill that some words name. `name` is the listed one; without it, the words name a skill that is not here. */
export type Mention = {readonly name?: string; readonly isOwn: boolean};

export type Names = {readonly own: string | undefined; readonly find: (word: string) => string | undefined};

export type Found = Mention & {readonly isPlain: boolean; readonly rest: string};

const endOfName =
	/^(?:\s*$|\s*[,.:;()–—]|\s-\s| (?:for|which|instead|as|since|because|here|and|or|but|with|via|to|on|in|at|when|if|unless|rather|not|is|should|must|would)\b)/;

/** The skill that the text starts with. A plain word such as "pricing" counts only where a name could end. */
export function mentionAt(text: string, {own, find}: Names): Found | undefined {
	const start = text.replace(/^(?:(?:the|a|an|our|its|sibling|dedicated|separate) )+/, '');
	const self = /^(?:(?:this|that) )?skill\b(?!['-])(?! `)/.exec(start);
	const named = /^skill[ (]`?([\w:.-]*\w)[`)]?/.exec(start);
	const found = (name: string | undefined, length: number, isPlain = false): Found => ({
		name,
		isOwn: name !== undefined && name === own,
		isPlain,
		rest: start.slice(length),
	});
	if (named && find(named[1] ?? '')) return found(find(named[1] ?? ''), named[0].length);
	if (self)
		return endOfName.test(start.slice(self[0].length)) ? {...found(own, self[0].length), isOwn: true} : undefined;
	const [phrase, words = ''] = /^[`'/$]*([\w:.-]+(?: [\w-]+){0,2}?)[`']* skill\b(?!['-])/.exec(start) ?? [];
	const full = phrase && find(words.replaceAll(' ', '-'));
	if (phrase && full) return found(full, phrase.length);
	const [word = '', mark, bare = ''] = /^([`'/$]*)([\w:.-]*\w)[`']?/.exec(start) ?? [];
	const [name, isPlain] = [find(bare), !mark && !/[:-]/.test(bare)];
	if (name && endOfName.test(start.slice(word.length))) return found(name, word.length, isPlain);
	if (!phrase || /\b(?:any|the|this|in|of|from|for|with|to|and|or)\b/.test(words.replaceAll('-', ''))) return undefined;
	// "The optimizer skill" is short for query-optimizer.
	return found(own?.toLowerCase().split(/[:-]/).includes(words) ? own : undefined, phrase.length);
}

/** The skill that is the subject of a verb. "implied" stands for no subject, "it" or "Claude". */
export function subjectOf(before: string, names: Names): Found | 'implied' | undefined {
	const clause = before.split(/[,:;(–—]\s*(?=\S)(?<!\w:)|\s-\s|\b(?:and|but|so|that|because) /).at(-1) ?? '';
	const words = clause
		.replaceAll(/\b(?:should|must|shall|does|do|did|will|is|was|ought|would|wo|ca|correctly|therefore)(?=\s|$)/g, '')
		.replaceAll(/^[^\w`]+|\s+$/g, '');
	if (/^(?:|it|this|claude|(?:the )?(?:agent|model|assistant)|(?:this|the) (?:prompt|request|query))$/.test(words))
		return 'implied';
	const found = mentionAt(words, names);
	return found?.rest.trim() === '' ? found : undefined;
}

/** The further skills of a list such as "ads, pricing or the emails skill". */
export function listedAfter({rest}: Found, names: Names): Found[] {
	const joint = /^(?:,? (?:or|nor|and)|,) /.exec(rest)?.[0];
	const next = joint ? mentionAt(rest.slice(joint.length), names) : undefined;
	// In "not ads, pricing should handle it", a new clause has begun.
	return next?.name && !/^ (?:is|should|must|would|instead)\b/.test(next.rest)
		? [next, ...listedAfter(next, names)]
		: [];
}
