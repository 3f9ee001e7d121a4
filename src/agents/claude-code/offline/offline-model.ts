import * as z from 'zod';
import type {ClassifierQuestion} from '../../../core/llm-eval-prompt.ts';
import {hashOf} from '../../../core/hash.ts';
import {unescapeShown, type Listing} from '../../../core/listing.ts';
import {bareName} from '../../../core/names.ts';
import {indexTexts, type Match} from '../../../core/relevance.ts';
import {escapeRegExp, parseJson} from '../../../core/text.ts';
import type {ReplyBlock} from './loopback.ts';
import {readRequest, type HookText, type ModelRequest} from '../protocol/model-request.ts';

// In a listing of ordinary size, one word that no other description has scores about 3: a toss-up. Two make it near sure.
const firingScore = 3.2;
const ordinarySize = 17;
const spread = 0.5;
// A second skill needs words of its own, and more of them.
const secondScore = 5;

const classifierSchema: z.ZodType<ClassifierQuestion> = z.object({
	skills: z.array(z.object({name: z.string(), description: z.string()})),
	request: z.string(),
});

let cached: {readonly key: string; readonly search: (query: string) => Match[]} | undefined;

function searchOf(listing: Listing): (query: string) => Match[] {
	const texts = listing.map(({name, description}) => `${bareName(name)} ${unescapeShown(description ?? '')}`);
	const key = texts.join('\n');
	if (cached?.key !== key) cached = {key, search: indexTexts(texts)};
	return cached.search;
}

// Logistic noise. The seed leaves the descriptions out, so an edit changes only the picks that its words bear on.
function noise(...seed: readonly unknown[]): number {
	const uniform = (Number.parseInt(hashOf(...seed).slice(0, 8), 16) + 0.5) / 2 ** 32;
	return spread * Math.log(uniform / (1 - uniform));
}

function rarity(skills: number): number {
	return Math.log(1 + (skills - 0.5) / 1.5);
}

/** Picks by BM25 between the prompt and each listed skill, built-in ones included. */
export function pickSkills(listing: Listing, prompt: string, sampleIndex: number): string[] {
	// BM25 weighs a word by its rarity among the skills, so scores are scaled to what a listing of ordinary size gives.
	const scale = rarity(ordinarySize) / rarity(listing.length);
	const ranked = searchOf(listing)(prompt)
		.map((match) => {
			const name = listing[match.index]?.name ?? '';
			return {...match, name, drawn: scale * match.score + noise(prompt, name, sampleIndex)};
		})
		.sort((a, b) => b.drawn - a.drawn);
	const [best, ...others] = ranked;
	if (!best || best.drawn < firingScore) return [];
	const second = others.find(({drawn, terms}) => {
		const own = terms.filter((term) => !best.terms.includes(term));
		return (drawn * own.length) / terms.length >= secondScore;
	});
	return second ? [best.name, second.name] : [best.name];
}

function namesSkill(text: string, name: string): boolean {
	const word = escapeRegExp(name);
	// A name such as "run" or "init" is also an everyday word, so it counts only where it is set off as a name.
	const pattern = /[-:_]/.test(name)
		? String.raw`(?<![\w:-])${word}(?![\w-]|:\w)`
		: String.raw`["'\x60(]${word}["'\x60)]|^[^\w\n]{0,40}(?:\d+\.\s*)?${word}(?:$|\s*[:(])|\b[Ss]kills?: (?:[\w:-]+, )*${word}(?![\w-])|(?<![\w-])${word} skill\b`;
	return new RegExp(pattern, 'm').test(text);
}

// A heading, and the list under it.
const catalogue =
	/^[^\w\n]{0,40}(?:(?:available|installed|related|all) skills|(?:the following )?skills (?:are )?(?:available|installed))\b.*(?:\n\s{0,200}(?:[-*•→]|\d+\.).*)*/gim;
// The rules hook quotes the keyword that matched, which may also be the name of another skill.
const ruleReasons = /^(- \S+): (?:keyword|pattern|intent|context|content|path|edited file) .*/gm;

/**
 * The listed skills that a hook puts forward for this prompt. A SessionStart hook has not seen the prompt, so it suggests
 * nothing. Nor does a catalogue, or a line of related skills.
 */
export function suggestedSkills(listing: Listing, hookTexts: readonly HookText[]): string[] {
	const text = hookTexts
		.filter(({event}) => event === 'UserPromptSubmit')
		.map((hook) => hook.text.replaceAll(catalogue, '').replaceAll(ruleReasons, '$1'))
		.join('\n\n');
	return listing.map(({name}) => name).filter((name) => namesSkill(text, name));
}

/** The offline model. It sees the request and nothing else: no case, and no expected answer. */
export function answerOffline(request: ModelRequest, sampleIndex: number): ReplyBlock[] {
	const {prompt, listing, hookTexts} = readRequest(request);
	const asked = classifierSchema.safeParse(parseJson(prompt)).data;
	if (asked && listing.length === 0) {
		const described = asked.skills.map((skill) => ({...skill, aliases: []}));
		return [{type: 'text', text: JSON.stringify(pickSkills(described, asked.request, sampleIndex))}];
	}
	// A "prompt" hook's gate asks with no tools, and is let through.
	if (!Array.isArray(request.tools) || request.tools.length === 0) return [{type: 'text', text: '{"ok":true}'}];
	const suggested = suggestedSkills(listing, hookTexts);
	const skills = suggested.length > 0 ? suggested : pickSkills(listing, prompt, sampleIndex);
	if (skills.length === 0) return [{type: 'text', text: 'No description shares enough words with this prompt.'}];
	return skills.map((skill) => ({type: 'tool_use', name: 'Skill', input: {skill}}));
}
