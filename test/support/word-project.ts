import {skill, type Files} from './scratch.ts';
import type {Script} from './scripted-model.ts';

export const pdfFile = '.claude/skills/pdf/SKILL.md';
export const merge = {prompt: 'Please merge', expect: 'pdf'};
export const split = {prompt: 'Please split', expect: 'pdf'};

export function describePdf(description: string): Files {
	return {[pdfFile]: skill(description)};
}

/** Under `callByLastWord` its first case passes and its second fails. */
export const wordProject: Files = {...describePdf('Can merge'), 'cases/all.yaml': [merge, split]};

/** Calls the first skill whose description says "Can", and then the prompt's last word. So an edit moves the rates. */
export const callByLastWord: Script = ({prompt, listing}) => {
	const word = prompt.trim().split(' ').at(-1) ?? '';
	const entries = [...listing.matchAll(/^- (\S+): Can (.*)$/gm)];
	const name = entries.find(([, , words]) => words?.split(' ').includes(word))?.[1];
	return name ? {calls: [name]} : {text: 'I can do that myself.'};
};
