import {mentionAt} from '../project/cases/skill-mentions.ts';
import type {OwnName} from './skill-names.ts';

// "Why didn't you use…" asks for a skill, and "don't use…" does not. "Edit the pdf skill" has none of these verbs.
const request = /\b(?:us(?:e|ed|ing)|load(?:ed)?|invoked?|run|call|try|apply|follow|activate) (?:my |your )?/g;
const refusal =
	/\b(?:don['’]?t|do not|never|without|stop|no need to|not to|should(?:n['’]?t| not)(?: have)?|why did you) $/;
// A plain word, as in "use pdf", may mean anything.
const namesSkill = /skill|[-:`'"/$]/i;
const searched = 1000;
const longestMention = 120;

/** The project's skill that a prompt asks for in English, as in "use the pdf skill". */
export function askedSkill(prompt: string, ownName: OwnName): string | undefined {
	if (!namesSkill.test(prompt)) return undefined;
	const text = prompt.slice(0, searched).toLowerCase().replaceAll('"', '`');
	for (const {index, 0: verb} of text.matchAll(request)) {
		if (refusal.test(text.slice(Math.max(0, index - 20), index))) continue;
		const rest = text.slice(index + verb.length, index + verb.length + longestMention).replaceAll(/[!?\n]/g, '.');
		const found = mentionAt(rest, {own: undefined, find: (word) => ownName(word)});
		if (found?.name !== undefined && !found.isPlain) return found.name;
	}
	return undefined;
}
