import {execa} from 'execa';
import {classifierInstruction} from '../../src/core/llm-eval-prompt.ts';
import {packagedClaude} from './claude.ts';
import {environmentFor, type EnvironmentOptions} from './environment.ts';
import {pdfProject} from './pdf-project.ts';
import type {Files, Scratch} from './scratch.ts';
import type {Asked, Script, ScriptedModel} from './scripted-model.ts';

export const presetProject: Files = {
	...pdfProject,
	'.claude/hooks/skill-rules.json': {skills: {pdf: {keywords: ['form']}}},
};

/** Words by which to know each preset's text in a request. */
export const presetTexts = {
	simple: 'If this prompt matches one of the available skills',
	'forced-eval': 'Step 1, decide.',
	'llm-eval': 'call the Skill tool for each:\n- pdf',
	'type-prompt': 'Go through the available skills',
	rules: '- pdf: keyword "form"',
};

export function presetsIn({text}: Asked): string[] {
	return Object.entries(presetTexts).flatMap(([name, words]) => (text.includes(words) ? [name] : []));
}

export function isMain({body}: Asked): boolean {
	return body.tools?.some(({name}) => name === 'Skill') ?? false;
}

export function isClassifier({body}: Asked): boolean {
	return JSON.stringify(body.system ?? '').includes(classifierInstruction.slice(0, 25));
}

/** Picks pdf as the classifier, says yes as a gate, and as the main model calls pdf only when a hook has spoken. */
export const followHooks: Script = (asked) => {
	if (isClassifier(asked)) return {text: '["pdf"]'};
	if (!isMain(asked)) return {text: '{"ok":true}'};
	return presetsIn(asked).length > 0 && asked.turn === 1 ? {calls: ['pdf']} : {};
};

/** `claude -p` as a user runs it, with no skillwatch around it. */
export async function runPlainClaude(
	scratch: Scratch,
	model: ScriptedModel,
	prompt: string,
	options: EnvironmentOptions & {readonly flags?: readonly string[]} = {},
): Promise<void> {
	await execa(packagedClaude, ['-p', '--model', 'haiku', ...(options.flags ?? [])], {
		cwd: scratch.project,
		env: environmentFor(scratch, model, options),
		extendEnv: false,
		input: prompt,
	});
}
