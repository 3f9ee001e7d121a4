import {spawnSync} from 'node:child_process';
import {existsSync, realpathSync, writeSync} from 'node:fs';
import {basename, delimiter, dirname, join} from 'node:path';
import {explicitReason} from '../core/case.ts';
import {classifierInstruction, costPrefix, type ClassifierQuestion} from '../core/llm-eval-prompt.ts';
import {indexNames} from '../core/names.ts';
import {clip, oneLine, parseJson} from '../core/text.ts';
import {findEntry} from '../project/skills/frontmatter.ts';
import {fail, field, readHookInput, readText, textField} from './hook-input.ts';
import {candidateSkills} from './loaded-skills.ts';

type Variables = Readonly<Record<string, string | undefined>>;

function programOf(pid: string, platform: NodeJS.Platform): string | undefined {
	if (platform === 'linux') return existsSync(`/proc/${pid}/exe`) ? realpathSync(`/proc/${pid}/exe`) : undefined;
	// `ps` would give only the name that it was started by. The first mapped file is the program.
	const env = {PATH: '/usr/sbin:/usr/bin'};
	const {stdout} = spawnSync('lsof', ['-a', '-p', pid, '-d', 'txt', '-Fn'], {env, encoding: 'utf8', timeout: 2000});
	return /^n(\/.*)/m.exec(stdout ?? '')?.[1];
}

// Node cannot start npm's claude.cmd without cmd.exe, which would cut an argument at its first line break.
function behindShim(folder: string): string[] {
	const inPackages = join('@anthropic-ai', 'claude-code', 'bin', 'claude.exe');
	return [join(folder, 'claude.exe'), join(folder, 'node_modules', inPackages), join(folder, '..', inPackages)];
}

/** The program that runs this hook, which need not be on PATH. */
export function findClaude(env: Variables = process.env, platform = process.platform): string {
	const given = env.SKILLWATCH_CLAUDE;
	if (platform === 'win32' && (given === undefined || /\.(?:cmd|bat)$/i.test(given))) {
		const folders = given === undefined ? (env.PATH ?? '').split(delimiter).filter(Boolean) : [dirname(given)];
		return folders.flatMap(behindShim).find((path) => existsSync(path)) ?? given ?? 'claude';
	}
	if (given !== undefined) return given;
	const running = env.CLAUDE_PID === undefined ? undefined : programOf(env.CLAUDE_PID, platform);
	return running !== undefined && !/^(?:node|bun)/.test(basename(running)) ? running : 'claude';
}

// Bundled into hooks/llm-eval/llm-eval.cjs. It asks through `claude`, so that a login is enough.
// Shorter than the hook's own timeout, so that the reason can still be printed.
const timeoutMs = 25_000;
const longestRequest = 20_000;

function describeSkills(root: string): ClassifierQuestion['skills'] {
	return candidateSkills(root).flatMap(({name, path}) => {
		const text = readText(path);
		const meant = (key: string): string => findEntry(text, key)?.meant ?? '';
		// Claude cannot call these skills, so they must not be suggested.
		if (
			meant('description') === '' ||
			/^(?:true|yes|on|1)$/i.test(meant('disable-model-invocation')) ||
			meant('paths') !== ''
		)
			return [];
		return [{name, description: oneLine(`${meant('description')} ${meant('when_to_use')}`)}];
	});
}

function classify(question: ClassifierQuestion): string[] {
	// A sandbox passes its own settings. Elsewhere the user's settings have the credentials.
	const staged = process.env.SKILLWATCH_SETTINGS;
	const settings =
		staged === undefined ? ['--settings', '{"disableAllHooks":true}'] : ['--setting-sources', '', '--settings', staged];
	const dummyKey = textField(field(parseJson(staged ?? ''), 'env'), 'ANTHROPIC_API_KEY');
	const flags =
		'-p --model haiku --output-format json --max-turns 1 --no-session-persistence --strict-mcp-config --disable-slash-commands'.split(
			' ',
		);
	const {stdout, stderr, error} = spawnSync(
		findClaude(),
		[...flags, '--tools', '', '--system-prompt', classifierInstruction, ...settings],
		{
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
		},
	);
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
