// Bundled into hooks/llm-eval/llm-eval.cjs. It asks through `claude`, so that a login is enough.
import {spawnSync} from 'node:child_process';
import {writeSync} from 'node:fs';
import {explicitReason} from '../core/case.ts';
import {classifierInstruction, costPrefix, type ClassifierQuestion} from '../core/llm-eval-prompt.ts';
import {indexNames} from '../core/names.ts';
import {clip, oneLine, parseJson} from '../core/text.ts';
import {findEntry, isTrue} from '../project/skills/frontmatter.ts';
import {findClaude} from './find-claude.ts';
import {fail, field, readHookInput, readText, textField} from './hook-input.ts';
import {candidateSkills} from './loaded-skills.ts';

// Shorter than the hook's own timeout, so that the reason can still be printed.
const timeoutMs = 25_000;
const longestRequest = 20_000;
const flags =
	'-p --model haiku --output-format json --max-turns 1 --no-session-persistence --strict-mcp-config --disable-slash-commands';

function describeSkills(root: string): ClassifierQuestion['skills'] {
	return candidateSkills(root).flatMap(({name, path}) => {
		const text = readText(path);
		const meant = (key: string): string => findEntry(text, key)?.meant ?? '';
		// Claude cannot call these skills, so they must not be suggested.
		if (meant('description') === '' || isTrue(meant('disable-model-invocation')) || meant('paths') !== '') return [];
		return [{name, description: oneLine(`${meant('description')} ${meant('when_to_use')}`)}];
	});
}

function classify(question: ClassifierQuestion): string[] {
	// A sandbox passes its own settings. Elsewhere the user's settings have the credentials.
	const staged = process.env.SKILLWATCH_SETTINGS;
	const settings =
		staged === undefined ? ['--settings', '{"disableAllHooks":true}'] : ['--setting-sources', '', '--settings', staged];
	const dummyKey = textField(field(parseJson(staged ?? ''), 'env'), 'ANTHROPIC_API_KEY');
	const args = [...flags.split(' '), '--tools', '', '--system-prompt', classifierInstruction, ...settings];
	const {stdout, stderr, error} = spawnSync(findClaude(), args, {
		input: JSON.stringify(question),
		encoding: 'utf8',
		timeout: timeoutMs,
		env: {
			...process.env,
			// In a free run under managed settings, Claude Code withholds the recorder's dummy key from hooks.
			...(dummyKey !== undefined && {ANTHROPIC_API_KEY: dummyKey}),
			SKILLWATCH_CLASSIFYING: '1',
			CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1',
			CLAUDE_CODE_MAX_RETRIES: '1',
			MAX_THINKING_TOKENS: '0',
		},
	});
	if (error) fail('llm-eval', `the classifier did not run or finish: ${error.message}`);

	const result = [parseJson(stdout)].flat().at(-1);
	const cost = field(result, 'total_cost_usd');
	if (typeof cost === 'number') writeSync(2, `${costPrefix}${cost}\n`);
	const reply = textField(result, 'result') ?? stderr;
	const hint = /not logged in/i.test(reply)
		? '. Hooks are not given CLAUDE_CODE_OAUTH_TOKEN: log in, or set a key.'
		: '';
	if (field(result, 'is_error') !== false)
		fail('llm-eval', `the classifier failed: ${clip(oneLine(reply), 300)}${hint}`);
	const names = parseJson(/\[[^[\]]*\]/.exec(reply)?.[0] ?? '');
	if (!Array.isArray(names))
		fail('llm-eval', `the classifier's reply is no list of names: ${clip(oneLine(reply), 300)}`);
	return names.map(String);
}

const {prompt, root} = readHookInput();
const skills = process.env.SKILLWATCH_CLASSIFYING || explicitReason(prompt) ? [] : describeSkills(root);
if (skills.length > 0) {
	const lookUp = indexNames(skills.map(({name}) => ({name, aliases: []})));
	const named = classify({skills, request: clip(prompt, longestRequest)});
	const unknown = named.filter((name) => lookUp(name).length !== 1);
	if (unknown.length > 0)
		writeSync(2, `llm-eval: dropped names that are no skills: ${clip(unknown.join(', '), 300)}\n`);
	const chosen = [...new Set(named.filter((name) => !unknown.includes(name)).flatMap(lookUp))];
	if (chosen.length > 0)
		writeSync(
			1,
			`A first reading of this prompt found skills that apply. Before you answer, call the Skill tool for each:\n${chosen.map((name) => `- ${name}\n`).join('')}`,
		);
}
