import {mentionAt} from '../project/cases/skill-mentions.ts';
import type {OwnName} from './skill-names.ts';

// "Why didn't you use…" asks for a skill, and "don't use…" does not. "Edit the pdf skill" has none of these verbs.
const request =
	/(?<!\b(?:don['’]?t|do not|never|without|stop|no need to|not to|shouldn['’]?t(?: have)?|should not(?: have)?|why did you) )\b(?:us(?:e|ed|ing)|load(?:ed)?|invoked?|run|call|try|apply|follow|activate) (?:my |your )?/g;
const searched = 1000;
const longestMention = 120;

/** The project's skill that a prompt asks for in English, as in "use the pdf skill". */
export function askedSkill(prompt: string, ownName: OwnName): string | undefined {
	const text = prompt.slice(0, searched).toLowerCase().replaceAll('"', '`');
	for (const {index, 0: verb} of text.matchAll(request)) {
		const rest = text.slice(index + verb.length, index + verb.length + longestMention).replaceAll(/[!?\n]/g, '.');
		const found = mentionAt(rest, {own: undefined, find: (word) => ownName(word)});
		if (found?.name !== undefined && !found.isPlain) return found.name;
	}
	return undefined;
}
