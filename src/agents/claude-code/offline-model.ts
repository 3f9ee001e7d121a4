import * as z from 'zod';
import type {Listing} from '../../core/listing.ts';
import type {ClassifierQuestion} from '../../core/llm-eval-prompt.ts';
import {escapeRegExp, parseJson} from '../../core/text.ts';
import {noPickText, pickSkills} from '../shared/offline-picks.ts';
import {callOf, say, type ReplyBlock} from './loopback.ts';
import {hasTools, readRequest, type HookText, type ModelRequest} from './protocol/model-request.ts';

const classifierSchema: z.ZodType<ClassifierQuestion> = z.object({
	skills: z.array(z.object({name: z.string(), description: z.string()})),
	request: z.string(),
});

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
 * The listed skills that a hook suggests for this prompt. A SessionStart hook has not seen the prompt, so it suggests
 * nothing. Nor does a catalogue, or a line of related skills.
 */
export function suggestedSkills(listing: Listing, hookTexts: readonly HookText[]): string[] {
	const text = hookTexts
		.filter(({event}) => event === 'UserPromptSubmit')
		.map((hook) => hook.text.replaceAll(catalogue, '').replaceAll(ruleReasons, '$1'))
		.join('\n\n');
	return listing.map(({name}) => name).filter((name) => namesSkill(text, name));
}

/** Answers a request that a hook has sent, and no other. `pick` chooses the skills for a hook that asks which fit. */
export function answerHook(
	request: ModelRequest,
	pick: (asked: ClassifierQuestion) => readonly string[],
): ReplyBlock[] | undefined {
	if (hasTools(request)) return undefined;
	const asked = classifierSchema.safeParse(parseJson(readRequest(request).prompt)).data;
	// A "prompt" hook's gate is let through.
	return say(JSON.stringify(asked ? pick(asked) : {ok: true}));
}

/** The offline model. It sees the listing, the last prompt and its hooks' text: no case, history or expected answer. */
export function answerOffline(request: ModelRequest, sampleIndex: number): ReplyBlock[] {
	const forHook = answerHook(request, ({skills, request: text}) => pickSkills(skills, text, sampleIndex));
	if (forHook) return forHook;
	// It chooses once, and does not follow what a skill says.
	const last = request.messages.findLast(({role}) => role === 'user')?.content;
	if (Array.isArray(last) && last.some(({type}) => type === 'tool_result')) return say('Done.');
	const {prompt, listing, hookTexts} = readRequest(request);
	const suggested = suggestedSkills(listing, hookTexts);
	const skills = suggested.length > 0 ? suggested : pickSkills(listing, prompt, sampleIndex);
	return skills.length === 0 ? say(noPickText) : skills.map((skill) => callOf('Skill', {skill}));
}
